//! `fatship support`: the support page, without a release.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fatship_gpu::Catalog;
use serde_json::json;

use crate::cli::Cli;
use crate::matrix::Matrix;
use crate::problem::Problem;
use crate::{files, reports, support, ui};

#[derive(clap::Args)]
pub struct Args {
    /// Where support.html and support.md go
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    #[command(flatten)]
    published: reports::Published,
    #[command(flatten)]
    reports: reports::Folder,
}

pub fn run(cli: &Cli, args: &Args) -> Result<ExitCode> {
    let matrix = Matrix::load_if_any(cli.matrix.as_deref())?;
    let catalog = matrix.as_ref().map_or(Catalog::builtin(), |matrix| &matrix.catalog);
    let (address, key) = args.published.address(matrix.as_ref()).ok_or_else(|| {
        Problem::new("no feed is named")
            .help("pass --feed and --key, or set `evidence.feed` and `evidence.key` in the matrix")
    })?;
    let feed = reports::History::fetch(&address, &key)?.newest.feed;
    let project = matrix.as_ref().map_or(".".as_ref(), |matrix| matrix.dir.as_path());
    let reports = args.reports.read(project, catalog)?;
    reports::check_none_is_lost(&feed, &reports)?;
    let base = address.trim_end_matches(fatship_feed_gen::Pointer::FILE).trim_end_matches('/');
    let base = if base.contains("://") && !base.contains('@') {
        format!("{base}/")
    } else {
        String::new()
    };
    let page = support::render(&feed, &reports, &base, catalog)?;

    let [html, markdown] = ["support.html", "support.md"].map(|name| args.out.join(name));
    files::write(&html, page.html.as_bytes())?;
    files::write(&markdown, page.markdown.as_bytes())?;
    if cli.json {
        ui::json(
            &json!({ "html": html.to_string_lossy(), "markdown": markdown.to_string_lossy() }),
        )?;
    } else {
        ui::out(format_args!("{}\n{}", html.display(), markdown.display()));
    }
    Ok(ExitCode::SUCCESS)
}
