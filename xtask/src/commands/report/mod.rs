//! `fatship report`: builds for this PC's card, and hands the package to the updater's `report`.

mod add;
mod gap;
mod origin;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Subcommand;
use fatship_gpu::Catalog;
use fatship_packaging::Package;
use fatship_updater::Pc;
use fatship_updater::cli::progress_lines;
use fatship_updater::report::{ReportArgs, Repository};

use super::build;
use super::project::Project;
use super::smoke::Tester;
use crate::cli::{Build, Cli, Network, Selectors};
use crate::tool::Tool;
use crate::{files, ui};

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
    /// The most compiles at once; memory may allow fewer [default: the cores]
    #[arg(long, short, value_name = "N", conflicts_with = "source", help_heading = "Build")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    network: Network,
}

#[derive(Subcommand)]
enum Action {
    /// Check an owner's report, and file it under reports/
    #[command(after_help = "Example:\n  fatship report add issue.md")]
    Add(add::Args),
}

pub fn run(cli: &Cli, args: &Args) -> Result<ExitCode> {
    match &args.action {
        Some(Action::Add(args)) => add::run(cli, args),
        None => write(cli, args),
    }
}

fn write(cli: &Cli, args: &Args) -> Result<ExitCode> {
    let events = &mut progress_lines(ui::err);
    if args.report.names_package() {
        return super::show(cli, &args.report.run(events));
    }
    let pc = Pc::probe();
    args.report.check(&pc)?;
    // The archive has had no smoke test, so it must not reach `dist/`.
    let scratch = files::scratch()?;
    let selectors = Selectors {
        arch: if args.arch.is_empty() { vec!["native".into()] } else { args.arch.clone() },
        variant: Vec::from_iter(args.variant.clone()),
        toolchain: args.toolchain.clone(),
        ..Selectors::default()
    };
    let options =
        Build { jobs: args.jobs, ..Build::aside(scratch.path(), selectors, args.network) };
    let project = Project::open(cli, &options.selectors)?;
    let mut tester = Tester::new(&options.smoke)?;
    tester.excuse = Some("the report tests it next");
    let built = build::build_testing(&project, &options, &tester)?.packages;

    let covers_a_card = |archive: &&PathBuf| {
        Package::open(archive).is_ok_and(|package| {
            let manifest = package.manifest();
            pc.machine.choose(Catalog::builtin(), manifest.backend, &manifest.images).is_ok()
        })
    };
    let archives = || built.iter().map(|package| &package.archive);
    let archive =
        archives().find(covers_a_card).or(archives().next()).context("nothing was built")?;
    if pc.machine.gpus.iter().filter(|gpu| gpu.visible && !gpu.integrated).count() > 1 {
        ui::warn("a report is about one card; for another, run this again with --arch and --out");
    }
    super::show(cli, &args.report.run_built(&pc, archive, remote(&project.matrix.dir), events))
}

/// The GitHub repository that the source came from. In a fork, that is `upstream`.
fn remote(dir: &Path) -> Option<Repository> {
    ["upstream", "origin"].into_iter().find_map(|name| {
        Repository::at(&Tool::new("git").dir(dir).args(["remote", "get-url", name]).read().ok()?)
    })
}
