//! `fatship report`, for a card's owner, and `fatship report add`, for the maintainer.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Subcommand;
use fatship_feed_gen::Repository;
use fatship_gpu::Backend;
use fatship_gpu::probe::Gpu;
use fatship_packaging::Package;
use fatship_packaging::text::markdown;
use fatship_updater::Pc;
use fatship_updater::cli::progress_lines;
use fatship_updater::report::ReportArgs;
use serde_json::json;

use super::options::{FeedArgs, Global, NetworkArgs, ReportsArgs};
use super::updater;
use crate::build::{self, Skippable};
use crate::cache;
use crate::evidence::accept::{self, Accepted};
use crate::project::{Project, Selectors};
use crate::term::{self, Problem, Problems};
use crate::util::files;
use crate::util::git::git;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Build for these archs or cards [default: native]
    #[arg(long, value_name = "LIST", conflicts_with = "source", help_heading = "Build")]
    arch: Vec<String>,
    /// The variant whose settings to use
    #[arg(long, value_name = "NAME", conflicts_with = "source", help_heading = "Build")]
    variant: Option<String>,
    /// Compile with another toolchain of the matrix, or with an install
    #[arg(
        long,
        value_name = "NAME|PATH|NAME=PATH",
        conflicts_with = "source",
        help_heading = "Build"
    )]
    toolchain: Vec<PathBuf>,
    /// The product's version, in place of the matrix's
    #[arg(long, value_name = "VERSION", conflicts_with = "source", help_heading = "Build")]
    set_version: Option<String>,
    /// The most compiles at once; memory may allow fewer [default: the cores]
    #[arg(long, short, value_name = "N", conflicts_with = "source", help_heading = "Build")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Check an owner's report, and file it under reports/
    #[command(after_help = "Example:\n  fatship report add issue.md")]
    Add(AddArgs),
}

#[derive(clap::Args)]
struct AddArgs {
    /// report.json, or the body of the issue that holds it
    file: PathBuf,
    /// Do not build this checkout to compare a self-build with
    #[arg(long)]
    no_build: bool,
    /// Also write the outcome as Markdown, for a pull request or a comment
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    published: FeedArgs,
    #[command(flatten)]
    reports: ReportsArgs,
    #[command(flatten)]
    network: NetworkArgs,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    match &args.action {
        Some(Action::Add(args)) => add(global, args),
        None if args.report.names_package() => {
            updater::show(global, &args.report.run(&mut progress_lines(term::err)))
        }
        None => build_and_report(global, args),
    }
}

/// Builds for this PC's card, and hands the package to the updater's `report`.
fn build_and_report(global: &Global, args: &Args) -> Result<ExitCode> {
    let pc = Pc::probe();
    args.report.check(&pc)?;
    let mut selectors = Selectors {
        archs: args.arch.clone(),
        variants: Vec::from_iter(args.variant.clone()),
        toolchains: args.toolchain.clone(),
        version: args.set_version.clone(),
        ..Selectors::default()
    };
    if let Some(variant) = vulkan_variant(global, args, &pc)? {
        selectors.variants = vec![variant];
        selectors.platforms.extend(pc.platform);
    } else if args.arch.is_empty() {
        selectors.archs.push("native".into());
    }
    let project = Project::open(global.matrix(), &selectors)?;
    // The archive gets no smoke test, so it must not reach `dist/`.
    let scratch = cache::scratch()?;
    let mut options =
        build::Options::into_folder(scratch.path(), args.network.into(), Skippable::CrossBuilds);
    options.jobs = args.jobs;
    options.smoke.skip_reason = Some("the report tests it next");
    let built = build::run(&project, &options)?.packages;

    let for_a_card = built.iter().find(|package| covers_a_card(&package.archive, &pc));
    let archive = &for_a_card.or(built.first()).context("nothing was built")?.archive;
    if pc.machine.gpus.iter().filter(|gpu| gpu.visible && !gpu.integrated).count() > 1 {
        term::warn("a report is about one card; for another, run this again with --arch and --out");
    }
    let repository = source_repository(&project.matrix.dir);
    let result = args.report.run_built(&pc, archive, repository, &mut progress_lines(term::err));
    updater::show(global, &result)
}

/// The Vulkan variant to report on: the one that is named, or any if no other can serve this PC.
fn vulkan_variant(global: &Global, args: &Args, pc: &Pc) -> Result<Option<String>> {
    let matrix = Project::open(global.matrix(), &Selectors::default())?.matrix;
    let has_own = |gpu: &Gpu| {
        !gpu.is_too_old(&matrix.catalog)
            && matrix.variants.iter().any(|variant| variant.backend == gpu.vendor.backend())
    };
    let mut variants = matrix.variants.iter().filter(|variant| variant.backend == Backend::Vulkan);
    let chosen = variants.find(|variant| match &args.variant {
        Some(name) => name.trim().eq_ignore_ascii_case(&variant.name),
        None => args.arch.is_empty() && !pc.machine.gpus.iter().any(has_own),
    });
    Ok(chosen.map(|variant| variant.name.clone()))
}

fn covers_a_card(archive: &Path, pc: &Pc) -> bool {
    let Ok(package) = Package::open(archive) else { return false };
    let manifest = package.manifest();
    pc.machine.choose(&manifest.catalog(), manifest.backend, &manifest.images).is_ok()
}

/// The GitHub repository that the source came from. In a fork, that is `upstream`.
fn source_repository(dir: &Path) -> Option<Repository> {
    ["upstream", "origin"].into_iter().find_map(|name| {
        let url = git(dir).args(["remote", "get-url", name]).read().ok()?;
        Repository::at(&url)
    })
}

fn add(global: &Global, args: &AddArgs) -> Result<ExitCode> {
    if args.summary.as_ref().is_some_and(|summary| files::is_within(summary, &args.file)) {
        let message = format!("--summary would overwrite the report {}", args.file.display());
        return Err(Problem::new(message).help("name another file").into());
    }
    let options = accept::Options {
        matrix_file: global.matrix(),
        reports: args.reports.reports.as_deref(),
        feed: args.published.address(),
        may_build: !args.no_build,
        network: args.network.into(),
    };
    let outcome = accept::add(&args.file, &options);
    if let Some(path) = &args.summary {
        files::write(path, summary(&outcome).as_bytes())?;
    }
    let Accepted { path, report, acceptance, arch, notes, matrix_change } = outcome?;
    let document = json!({
        "file": path,
        "id": acceptance.id,
        "arch": arch,
        "platform": report.package.platform,
        "passed": report.passed,
        "origin": acceptance.origin,
        "counts": acceptance.origin.is_ours(),
        "matrix_change": matrix_change,
        "notes": notes,
    });
    let lines: Vec<String> = notes.iter().map(|note| note.replace(char::is_control, " ")).collect();
    global.print(&document, || lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

/// The outcome as Markdown.
fn summary(outcome: &Result<Accepted>) -> String {
    let (title, lines) = match outcome {
        Ok(accepted) => ("The report has been checked.", accepted.notes.clone()),
        Err(error) => ("The report cannot be accepted.", vec![Problems::of(error).in_one_line()]),
    };
    let items: String = lines.iter().map(|line| format!("- {}\n", markdown(line))).collect();
    format!("{title}\n\n{items}")
}
