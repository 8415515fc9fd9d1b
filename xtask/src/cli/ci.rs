//! `fatship ci matrix` and `fatship ci generate`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fatship_gpu::Platform;
use fatship_packaging::Digest;
use serde_json::json;

use super::options::{Global, VersionArgs};
use crate::ci::jobs::{self, Jobs, MAX_JOBS, Planner};
use crate::ci::{generate, nightly};
use crate::matrix::Matrix;
use crate::matrix::product::ProductVersion;
use crate::project::{Project, Selectors};
use crate::term::{self, Problem};
use crate::toolchain::install::{Environments, Network, lock};
use crate::util::git::version_in;
use crate::{source, version};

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
    let by_arch = !args.arch.is_empty();
    let selectors = Selectors {
        archs: args.arch.clone(),
        variants: args.variant.clone(),
        // Without --arch the platforms are filtered below instead. The planner would refuse a
        // platform that has no packages, which here only means no jobs.
        platforms: if by_arch { args.platform.clone() } else { Vec::new() },
        version: args.version.set_version.clone(),
        source_rev: args.version.source_rev.clone(),
        ..Selectors::default()
    };
    let mut project = Project::open(global.matrix(), &selectors)?;
    if args.nightly.is_some() && selectors.version.is_none() {
        project.matrix.product.version.value = ProductVersion::Git;
    }
    let matrix = &project.matrix;
    let mut packages = jobs::packages(&project)?;
    packages
        .retain(|package| args.platform.is_empty() || args.platform.contains(&package.platform));
    // Planning must not change the checkout, so what it pins goes into a copy of the lock.
    let scratch = crate::cache::scratch()?;
    let mut environments = Environments::open(&matrix.dir, Network::default())?;
    environments.record_in(scratch.path())?;
    let product = version::product(matrix, &environments)?;
    if let Some(tag) = &args.tag {
        check_tag(matrix, &product.version, tag)?;
    }
    let mut skip_reason = None;
    if let Some(feed) = &args.nightly {
        skip_reason = nightly::skip_reason(feed, &product.version)?;
    }
    if let Some(reason) = &skip_reason {
        term::step("Unchanged", reason);
        packages.clear();
    }

    let mut pinned = Vec::new();
    let is_typed = matches!(matrix.product.version.value, ProductVersion::Given(_));
    if !is_typed || selectors.version.is_some() {
        pinned.push(format!("--set-version={}", product.version));
    }
    if let Some(git) = matrix.git_source() {
        pinned.push(format!(
            "--source-rev={}",
            source::commit(matrix, git, &environments, false)?.hash
        ));
    }

    let planner = Planner {
        matrix,
        product: &product,
        pinned,
        by_arch: by_arch.then_some(&project.selection.variants),
        lock: Digest::of_file(&matrix.dir.join(lock::NAME)).ok(),
        max_jobs: args.max_jobs.into(),
    };
    let jobs = planner.jobs(&packages);
    for skipped in &jobs.skipped {
        term::warn(format_args!("no job builds {}: {}", skipped.name, skipped.reason));
    }
    if skip_reason.is_none() {
        check_counts(&jobs, args)?;
    }

    if let Some(path) = &args.outputs {
        write_outputs(path, &jobs, by_arch)?;
    }
    global.print(&jobs, || table(&jobs))
}

fn check_tag(matrix: &Matrix, version: &str, tag: &str) -> Result<(), Problem> {
    let file = &matrix.file.name;
    let prefix = matrix.product.tag_prefix.as_deref().unwrap_or("v");
    let named = version_in(tag, matrix.product.tag_prefix.as_deref());
    if named == Some(version) || tag.strip_prefix(prefix) == Some(version) {
        return Ok(());
    }
    let help = format!(
        "tag this commit {prefix}{version}, or change `product.version` and tag that commit"
    );
    Err(Problem::new(format!("the tag is {tag}, but {file} has version {version}")).help(help))
}

fn check_counts(jobs: &Jobs, args: &MatrixArgs) -> Result<(), Problem> {
    let builds = jobs.jobs.len();
    let shards = jobs.shards.len();
    let tests = jobs.smoke.len();
    if builds == 0 && args.release {
        Err(Problem::new("there is nothing to release")
            .help("select a package that a job can build"))
    } else if builds > args.max_jobs.into() {
        Err(Problem::new(format!("the packages need {builds} kinds of runner, each with a job"))
            .help(format!("pass --max-jobs {builds} or more")))
    } else if shards > MAX_JOBS {
        Err(Problem::new(format!("`ci.spread` gives {shards} jobs, and GitHub allows {MAX_JOBS}"))
            .help("remove some variants from it"))
    } else if tests > MAX_JOBS {
        Err(Problem::new(format!("there are {tests} GPU jobs, and GitHub allows {MAX_JOBS}"))
            .help("remove some runners from `ci.gpus`"))
    } else {
        Ok(())
    }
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
