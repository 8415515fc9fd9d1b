//! `fatship report add`: checks a stranger's report, and files it.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fatship_feed_gen::Feed;
use fatship_feed_gen::release::Ledger;
use fatship_feed_gen::report::{Filed, Origin, Report};
use fatship_packaging::text::markdown;
use serde_json::json;

use super::gap;
use super::origin::origin;
use crate::cli::{Cli, Network, Selectors};
use crate::commands::project::Project;
use crate::matrix::Matrix;
use crate::problem::{Problem, Problems};
use crate::reports::History;
use crate::{files, reports, ui};

#[derive(clap::Args)]
pub struct Args {
    /// report.json, or the body of the issue that holds it
    file: PathBuf,
    /// Do not build this checkout to compare a self-build with
    #[arg(long)]
    pub no_build: bool,
    /// Also write the outcome as Markdown, for a pull request or a comment
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    published: reports::Published,
    #[command(flatten)]
    reports: reports::Folder,
    #[command(flatten)]
    pub network: Network,
}

pub fn run(cli: &Cli, args: &Args) -> Result<ExitCode> {
    let outcome = add(cli, args);
    if let Some(path) = &args.summary {
        let (title, lines) = match &outcome {
            Ok((_, lines, _)) => ("The report has been checked.", lines.clone()),
            Err(error) => ("The report cannot be accepted.", vec![Problems::of(error).to_string()]),
        };
        let items: String = lines.iter().map(|line| format!("- {}\n", markdown(line))).collect();
        files::write(path, format!("{title}\n\n{items}").as_bytes())?;
    }
    let (filed, lines, change) = outcome?;
    if cli.json {
        let (origin, report) = (filed.accepted.origin, &filed.report);
        ui::json(&json!({
            "file": filed.path, "id": filed.accepted.id, "arch": filed.arch, "platform": report.package.platform,
            "passed": report.passed, "origin": origin, "counts": origin.is_ours(), "matrix_change": change, "notes": lines,
        }))?;
    } else {
        lines.iter().for_each(|line| ui::out(line.replace(char::is_control, " ")));
    }
    Ok(ExitCode::SUCCESS)
}

/// The filed report, what is to be said of it, and the change to the matrix that it calls for.
fn add(cli: &Cli, args: &Args) -> Result<(Filed, Vec<String>, Option<String>)> {
    let report =
        Report::read(&files::name_of(&args.file), &files::read_text(&args.file, Report::LIMIT)?)?;
    let project = Project::open(cli, &Selectors::default())?;
    let (matrix, plan) = (&project.matrix, project.plan()?);
    if report.package.product.name != matrix.product.name {
        let other: String = report.package.product.name.escape_debug().take(60).collect();
        return Err(Problem::new(format!(
            "this report is about `{other}`, not `{}`",
            matrix.product.name
        ))
        .into());
    }
    let dir = args.reports.path(&matrix.dir);
    let mut filed = Filed::new(report, Origin::Unmatched, &dir, &matrix.catalog)?;
    let mut all = if dir.exists() { Filed::read_all(&dir, &matrix.catalog)? } else { Vec::new() };
    // Adding it again may find its code, but neither counts it twice nor moves it past a failure.
    let known = all.iter().position(|old| old.accepted.id == filed.accepted.id);
    if let Some(index) = known {
        filed = all[index].clone();
    }

    let history = published(args, matrix)?;
    let feed = history.as_ref().map(|history| &history.newest.feed);
    let entries = feed.map(Feed::entries).unwrap_or_default();
    let verdict = match filed.accepted.origin.is_ours() {
        true => "Its code was found to be ours when it was first added.".to_owned(),
        false => {
            let (origin, verdict) = origin(cli, args, matrix, &filed, history.as_ref())?;
            filed.accepted.origin = origin;
            verdict
        }
    };
    filed.save()?;
    match known {
        Some(index) => all[index] = filed.clone(),
        None => all.push(filed.clone()),
    }

    let (report, arch, platform) = (&filed.report, &filed.arch, filed.report.package.platform);
    let card = report.gpu.as_ref().map_or("", |gpu| &gpu.name);
    let shown = filed.path.strip_prefix(&matrix.dir).unwrap_or(&filed.path).display();
    let mut lines = vec![
        format!(
            "A {} report for {arch} on {platform}, from the card \"{card}\": {}",
            if report.passed { "passing" } else { "FAILING" },
            report.summary
        ),
        verdict,
        format!(
            "It {} {shown}. The next `fatship release` publishes it, and `--renew` will do.",
            if known.is_some() { "was already in" } else { "is filed as" }
        ),
    ];
    if let Some((_, needed)) =
        matrix.evidence.experimental.iter().find(|(listed, _)| listed == arch)
    {
        let ledger = Ledger::new(
            &all,
            &entries,
            feed.and_then(|feed| feed.reports.as_ref()),
            &matrix.catalog,
        );
        let passed = ledger.streak(platform, arch);
        lines.push(format!("{arch} is experimental. On {platform} it has {passed} of the {needed} passing reports that promote it."));
    }
    let change = gap::change(matrix, &plan, arch, platform);
    lines.extend(change.iter().map(|change| format!("No package covers this card. {change}")));
    Ok((filed, lines, change))
}

fn published(args: &Args, matrix: &Matrix) -> Result<Option<History>> {
    let Some((address, key)) = args.published.address(Some(matrix)) else { return Ok(None) };
    if args.network.offline && !std::path::Path::new(&address).is_dir() {
        ui::warn("no published code is compared, since --offline was given");
        return Ok(None);
    }
    match History::fetch(&address, &key) {
        Err(missing @ fatship_feed_gen::Error::Missing { .. }) => {
            ui::warn(format_args!("no published code is compared: {missing}"));
            Ok(None)
        }
        fetched => Ok(Some(fetched?)),
    }
}
