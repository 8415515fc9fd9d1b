//! `fatship ci matrix` and `fatship ci generate`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fatship_gpu::Platform;
use serde_json::json;

use super::options::{Global, VersionArgs};
use crate::ci::jobs::{Jobs, MAX_JOBS};
use crate::ci::{generate, planning};
use crate::project::{Project, Selectors};
use crate::term;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the jobs that build the matrix, and those that test it on GPUs
    #[command(
        after_help = "Examples:\n  fatship ci matrix\n  fatship ci matrix --arch gfx1032 --json"
    )]
    Matrix(MatrixArgs),
    /// Write the workflows into .github
    #[command(after_help = "Examples:\n  fatship ci generate\n  fatship ci generate --check")]
    Generate {
        /// Write nothing, and fail if a file is missing or stale
        #[arg(long)]
        check: bool,
    },
}

#[derive(clap::Args)]
pub struct MatrixArgs {
    /// Packages of just these archs or cards
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    arch: Vec<String>,
    /// Only these variants; with --arch, the one whose settings to use
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    variant: Vec<String>,
    /// Only these platforms; with --arch, in place of this PC's
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    platform: Vec<Platform>,
    /// Every variant, which is also the default
    #[arg(long, conflicts_with_all = ["arch", "variant"])]
    all: bool,
    /// Join small jobs until there are no more than this
    #[arg(long, value_name = "N", default_value_t = MAX_JOBS as u16, value_parser = clap::value_parser!(u16).range(1..=MAX_JOBS as i64))]
    max_jobs: u16,
    /// Refuse if there is nothing to build
    #[arg(long)]
    release: bool,
    /// Refuse unless this tag is `v` and the matrix's version
    #[arg(long)]
    tag: Option<String>,
    /// Plan a nightly: the version comes from git, and there are no jobs if the nightly feed at this address has it
    #[arg(long, value_name = "DIR|URL|github:OWNER/REPO", conflicts_with_all = ["tag", "arch"])]
    nightly: Option<String>,
    #[command(flatten)]
    version: VersionArgs,
    /// Append `jobs`, `shards`, `smoke`, `args` and `add` to this file, which is $GITHUB_OUTPUT in a workflow
    #[arg(long, value_name = "FILE")]
    outputs: Option<PathBuf>,
}

pub fn run(global: &Global, command: &Command) -> Result<ExitCode> {
    match command {
        Command::Matrix(args) => matrix(global, args)?,
        Command::Generate { check } => {
            let project = Project::open(global.matrix(), &Selectors::default())?;
            let generated = generate::run(&project, *check)?;
            if global.json {
                term::json(&generated)?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn matrix(global: &Global, args: &MatrixArgs) -> Result<()> {
    let selectors = Selectors {
        archs: args.arch.clone(),
        variants: args.variant.clone(),
        platforms: args.platform.clone(),
        version: args.version.set_version.clone(),
        source_rev: args.version.source_rev.clone(),
        ..Selectors::default()
    };
    let options = planning::Options {
        max_jobs: args.max_jobs.into(),
        is_release: args.release,
        tag: args.tag.as_deref(),
        nightly_feed: args.nightly.as_deref(),
    };
    let jobs = planning::run(global.matrix(), selectors, &options)?;
    if let Some(path) = &args.outputs {
        write_outputs(path, &jobs, !args.arch.is_empty())?;
    }
    global.print(&jobs, || table(&jobs))
}

fn write_outputs(path: &Path, jobs: &Jobs, add: bool) -> Result<()> {
    let builds = json!(jobs.jobs);
    let smoke = json!(jobs.smoke);
    let shards = json!(jobs.shards);
    let args = &jobs.args;
    let text = format!("jobs={builds}\nsmoke={smoke}\nargs={args}\nadd={add}\nshards={shards}\n");
    let mut file = fs_err::OpenOptions::new().append(true).create(true).open(path)?;
    Ok(file.write_all(text.as_bytes())?)
}

fn table(jobs: &Jobs) -> String {
    if jobs.jobs.is_empty() {
        return "no jobs".into();
    }
    let shards = jobs.shards.iter().map(|job| ("compile", &job.name, &job.runner, &job.packages));
    let builds = jobs.jobs.iter().map(|job| ("build", &job.name, &job.runner, &job.packages));
    let tests = jobs.smoke.iter().map(|job| ("smoke", &job.name, &job.runner, &job.packages));
    let mut rows = vec![["job", "runner", "packages"].map(String::from).to_vec()];
    rows.extend(shards.chain(builds).chain(tests).map(|(kind, name, runner, packages)| {
        vec![format!("{kind} {name}"), runner.join(", "), packages.join(" ")]
    }));
    term::table("", &rows)
}
