//! `fatship support`: the support page, without a release.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fatship_feed_gen::Pointer;
use fatship_packaging::text;
use serde_json::json;

use super::options::{FeedArgs, Global, ReportsArgs};
use crate::evidence::{FeedAddress, History, reports, support};
use crate::matrix::{self, Matrix};
use crate::term::Problem;
use crate::util::files;

#[derive(clap::Args)]
pub struct Args {
    /// Where support.html and support.md go
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    #[command(flatten)]
    published: FeedArgs,
    #[command(flatten)]
    reports: ReportsArgs,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let matrix = matrix::load_if_any(global.matrix())?;
    let catalog = Matrix::catalog_or_builtin(matrix.as_ref());
    let published = args.published.address().or_else(|| FeedAddress::of(matrix.as_ref()?));
    let Some(published) = published else {
        let help = "pass --feed and --key, or set `evidence.feed` and `evidence.key` in the matrix";
        return Err(Problem::new("no feed is named").help(help).into());
    };
    let feed = History::fetch(&published)?.newest.feed;
    let project = matrix.as_ref().map_or(Path::new("."), |matrix| &matrix.dir);
    let reports = reports::read(args.reports.reports.as_deref(), project, catalog)?;
    reports::check_none_is_lost(&feed, &reports)?;
    let on_vulkan = reports::read_vulkan(args.reports.reports.as_deref(), project)?;
    let page =
        support::render(&feed, &reports, &on_vulkan, &link_base(&published.address), catalog)?;

    let html = args.out.join("support.html");
    let markdown = args.out.join("support.md");
    if std::fs::read_to_string(&html).is_ok_and(|text| support::is_forwarder(&text)) {
        let message =
            format!("{} leads to the newest release's page, and is left alone", html.display());
        let help = "each release writes this site's page; name another folder with --out";
        return Err(Problem::new(message).help(help).into());
    }
    for path in [&html, &markdown] {
        if !text::is_replaceable(path, support::is_page) {
            let message = format!("{} is not a support page, and is left alone", path.display());
            return Err(Problem::new(message).help("name another folder with --out").into());
        }
    }
    files::update(&html, page.html.as_bytes())?;
    files::update(&markdown, page.markdown.as_bytes())?;
    let html = html.to_string_lossy();
    let markdown = markdown.to_string_lossy();
    let document = json!({ "html": html, "markdown": markdown });
    global.print(&document, || format!("{html}\n{markdown}"))?;
    Ok(ExitCode::SUCCESS)
}

/// What goes before each package's link: the feed's web address, unless that holds a password.
fn link_base(address: &str) -> String {
    let base = address.trim_end_matches(Pointer::FILE).trim_end_matches('/');
    if base.contains("://") && !base.contains('@') { format!("{base}/") } else { String::new() }
}
