//! `fatship report add`: checks a stranger's report, and files it.
//!
//! Of the report, only its parsed arch and platform ever reach a build, which is of the checkout as it stands.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fatship_feed_gen::release::Ledger;
use fatship_feed_gen::report::{Filed, Origin, Report};
use fatship_feed_gen::{Entry, Feed};
use fatship_gpu::join;
use fatship_packaging::text::markdown;
use fatship_packaging::{Code, Manifest, Package};
use serde_json::json;

use super::gap;
use crate::cli::{Build, Cli, Network, Selectors, SmokeOptions};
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
    no_build: bool,
    /// Also write the outcome as Markdown, for a pull request or a comment
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    published: reports::Published,
    #[command(flatten)]
    reports: reports::Folder,
    #[command(flatten)]
    network: Network,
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
    match History::fetch(&address, &key) {
        Err(missing @ fatship_feed_gen::Error::Missing { .. }) => {
            ui::warn(format_args!("no published code is compared: {missing}"));
            Ok(None)
        }
        fetched => Ok(Some(fetched?)),
    }
}

/// Whose code the report ran, and a sentence on it.
fn origin(
    cli: &Cli,
    args: &Args,
    matrix: &Matrix,
    filed: &Filed,
    history: Option<&History>,
) -> Result<(Origin, String)> {
    const KEPT: &str = "It is kept and shown, and counts once a published package has its code.";
    let (report, package) = (&filed.report, &filed.report.package);
    let has_it = |entry: &Entry| {
        entry.platform == package.platform && entry.code_for(&filed.arch) == report.code.digest()
    };
    if let Some(entry) =
        history.into_iter().flat_map(History::feeds).flat_map(|feed| feed.entries()).find(has_it)
    {
        return Ok((
            Origin::Published,
            format!(
                "It counts: its code is that of the published {} {}.",
                entry.name, entry.version
            ),
        ));
    }
    if args.no_build && history.is_none() {
        return Ok((
            Origin::Unmatched,
            format!(
                "Its code was compared with nothing, since there is no `evidence.feed` and no build. {KEPT}"
            ),
        ));
    }
    if args.no_build {
        return Ok((
            Origin::Unmatched,
            format!("Its code was not found in a published package. {KEPT}"),
        ));
    }
    let scratch = crate::compile::scratch()?;
    let archive = match own_build(cli, args, selectors(matrix, filed), scratch.path()) {
        Ok(archive) => archive,
        Err(error) => {
            let why = Problems::of(&error);
            return Ok((
                Origin::Unmatched,
                format!("There is no build of ours to compare its code with: {why}. {KEPT}"),
            ));
        }
    };
    let (ours, catalog) = (Package::open(&archive)?.manifest().clone(), &matrix.catalog);
    let code = Code::read(&archive, &ours, catalog)?.for_card(&filed.arch, catalog);
    if code.digest() == report.code.digest() {
        return Ok((
            Origin::OwnBuild,
            format!("It counts: its code is that of our own build for {}.", filed.arch),
        ));
    }

    let compilers = |list: &[fatship_packaging::Compiler]| {
        join(list.iter().map(|toolchain| &toolchain.compiler))
    };
    let (theirs, own) = (compilers(&package.toolchains), compilers(&ours.toolchains));
    let differing = join(
        code.0
            .iter()
            .filter(|(name, hash)| report.code.0.get(*name) != Some(hash))
            .map(|(name, _)| name),
    );
    let is_hash =
        |commit: &&String| commit.len() >= 40 && commit.bytes().all(|b| b.is_ascii_hexdigit());
    Ok(match package.commit.as_ref().filter(is_hash) {
        _ if theirs != own => (
            Origin::OtherCompiler,
            format!("It is from another compiler, {theirs}; ours is {own}. {KEPT}"),
        ),
        Some(commit) if ours.commit.as_ref() != Some(commit) && !package.dirty => (
            Origin::Unmatched,
            format!(
                "Its code is not this checkout's, and it names commit {commit}. If that is yours, check it out and add the report again. {KEPT}"
            ),
        ),
        _ => (
            Origin::Unmatched,
            format!("Its code differs from our own build's, in [{differing}]. {KEPT}"),
        ),
    })
}

/// The report's arch and platform, with the settings of the variants of ours that it was most likely built from.
fn selectors(matrix: &Matrix, filed: &Filed) -> Selectors {
    let (package, backend) = (&filed.report.package, filed.arch.vendor().backend());
    let own = || matrix.variants.iter().filter(|variant| variant.backend == backend);
    let named = own().find(|variant| {
        Manifest::package_name(package.platform, backend, &variant.name) == package.name
    });
    let alike = own().filter(|variant| {
        package.toolchains.iter().any(|used| Some(&used.name) == variant.toolchain.as_ref())
    });
    let variants = named.map_or_else(|| alike.collect(), |variant| vec![variant]);
    Selectors {
        arch: vec![filed.arch.to_string()],
        platform: vec![package.platform],
        variant: variants.iter().map(|variant| variant.name.clone()).collect(),
        ..Selectors::default()
    }
}

fn own_build(
    cli: &Cli,
    args: &Args,
    selectors: Selectors,
    out: &std::path::Path,
) -> Result<PathBuf> {
    ui::step(
        "Building",
        format_args!(
            "this checkout for {} on {}, to compare",
            join(&selectors.arch),
            join(&selectors.platform)
        ),
    );
    let build = Build {
        out: Some(out.to_owned()),
        explain: false,
        jobs: None,
        selectors,
        network: Network { offline: args.network.offline, locked: args.network.locked },
        smoke: SmokeOptions { require_gpu: false, timeout: 300 },
    };
    let built = crate::commands::build::build(&Project::open(cli, &build.selectors)?, &build)?;
    built
        .packages
        .into_iter()
        .next()
        .map(|package| package.archive)
        .ok_or_else(|| anyhow::anyhow!("nothing was built"))
}
