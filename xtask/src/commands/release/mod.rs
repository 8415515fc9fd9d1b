//! `fatship release`, and its steps on their own: `sign`, `feed` and `publish`.

pub mod keys;
mod stage;
pub mod verify;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fatship_feed_gen::release::{self, Built};
use serde_json::json;

use super::project::Project;
use crate::cli::{Build, Cli, Selectors};
use crate::problem::Problem;
use crate::{files, matrix, ui};
use keys::Keys;
use stage::{Changes, Stager};

/// The outbox's name within the folder of the archives.
const OUTBOX: &str = "release";

#[derive(clap::Args)]
pub struct Sign {
    /// Archives of one folder, or that folder [default: dist]
    #[arg(value_name = "PATH")]
    archives: Vec<PathBuf>,
    #[command(flatten)]
    keys: Keys,
}

#[derive(clap::Args)]
pub struct Feed {
    /// Archives, or folders of them [default: dist]
    #[arg(value_name = "PATH")]
    archives: Vec<PathBuf>,
    /// Where to stage the release [default: dist/release]
    #[arg(long, value_name = "DIR")]
    outbox: Option<PathBuf>,
    #[command(flatten)]
    changes: Changes,
}

#[derive(clap::Args)]
pub struct Publish {
    /// The release that `feed` staged [default: dist/release]
    outbox: Option<PathBuf>,
    /// The folder that is served
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
}

#[derive(clap::Args)]
pub struct Release {
    /// Release these archives, or folders of them, and build nothing
    #[arg(value_name = "PATH")]
    archives: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten, next_help_heading = "Build")]
    build: Build,
}

/// `dist` beside the matrix, or on a machine that only signs, in this folder.
fn dist(cli: &Cli) -> Result<PathBuf> {
    Ok(cli.matrix.clone().or(matrix::find()?).unwrap_or_default().with_file_name("dist"))
}

fn archives(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    for path in paths {
        let zips = files::children(path)
            .into_iter()
            .filter(|file| file.extension().is_some_and(|e| e == "zip"));
        let found: Vec<PathBuf> = if path.is_file() { vec![path.clone()] } else { zips.collect() };
        if found.is_empty() {
            return Err(Problem::new(format!("there are no packages at {}", path.display()))
                .help("run `fatship build` first")
                .into());
        }
        all.extend(found);
    }
    Ok(all)
}

fn open(archives: &[PathBuf]) -> Result<Vec<Built>> {
    Ok(archives.iter().map(|archive| Built::open(archive)).collect::<Result<_, _>>()?)
}

/// A folder to publish to.
fn site(to: &Path) -> Result<PathBuf> {
    let text = to.to_string_lossy();
    if text.starts_with("github:") || text.contains("://") {
        return Err(Problem::new(format!("cannot publish to {text}"))
            .help("name a folder, and have any static host serve it")
            .into());
    }
    Ok(dunce::canonicalize(to).or_else(|_| std::path::absolute(to))?)
}

pub fn sign(cli: &Cli, args: &Sign) -> Result<ExitCode> {
    let keys = args.keys.load()?;
    let archives =
        archives(&if args.archives.is_empty() { vec![dist(cli)?] } else { args.archives.clone() })?;
    let dir = archives[0].with_file_name("");
    anyhow::ensure!(
        archives.iter().all(|archive| archive.with_file_name("") == dir),
        "one SHA256SUMS is for one folder; sign each on its own"
    );
    open(&archives)?;
    let sums = release::sign_archives(&dir, &archives, &keys)?;
    ui::step(
        "Signed",
        format_args!("{} and {}", ui::count(archives.len(), "package"), sums.display()),
    );
    if cli.json {
        ui::json(&json!({ "signed": archives, "sums": sums }))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn feed(cli: &Cli, args: &Feed) -> Result<ExitCode> {
    let stager = Stager::new(&args.changes)?;
    let default = [dist(cli)?];
    let paths = if args.archives.is_empty() && !args.changes.needs_no_packages() {
        &default[..]
    } else {
        &args.archives
    };
    let outbox = args.outbox.clone().unwrap_or_else(|| default[0].join(OUTBOX));
    let staged = stager.stage(&open(&archives(paths)?)?, &outbox)?;
    if staged.changed {
        ui::step(
            "Staged",
            format_args!(
                "feed {} in {}; `fatship publish` makes it live",
                staged.sequence,
                outbox.display()
            ),
        );
    }
    if cli.json {
        ui::json(&staged)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn publish(cli: &Cli, args: &Publish) -> Result<ExitCode> {
    let (outbox, site) = (args.outbox.clone().unwrap_or(dist(cli)?.join(OUTBOX)), site(&args.to)?);
    let _guard = files::lock_elsewhere(&site)?;
    let copied = copy(&outbox, &site)?;
    if cli.json {
        ui::json(&json!({ "published": copied }))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn copy(outbox: &Path, site: &Path) -> Result<Vec<String>> {
    let copied = release::publish(outbox, site)?;
    ui::step(
        "Published",
        format_args!("{} to {}", ui::count(copied.len(), "file"), site.display()),
    );
    Ok(copied)
}

pub fn run(cli: &Cli, args: &Release) -> Result<ExitCode> {
    // A wrong key or version is found now, and not after an hour of compiling.
    let stager = Stager::new(&args.changes)?;
    let mut counts = None;
    let mut archives = archives(&args.archives)?;
    let Selectors { arch, variant, platform, all, .. } = &args.build.selectors;
    let selected = *all || !arch.is_empty() || !variant.is_empty() || !platform.is_empty();
    if archives.is_empty() && (selected || !args.changes.needs_no_packages()) {
        let project = Project::open(cli, &args.build.selectors)?;
        project.plan()?;
        stager.check_version(&project.matrix.product)?;
        let report = super::build::build(&project, &args.build)?;
        counts = Some((report.compiled, report.cached));
        archives = report.packages.into_iter().map(|package| package.archive).collect();
    }
    let packages = open(&archives)?;
    if let Some(first) = archives.first().filter(|_| counts.is_some()) {
        release::sign_archives(&first.with_file_name(""), &archives, &stager.keys)?;
    }

    let (scratch, site) = (crate::compile::scratch()?, site(&args.changes.to)?);
    let _guard = files::lock_elsewhere(&site)?;
    let staged = stager.stage(&packages, scratch.path())?;
    let published = if staged.changed { copy(scratch.path(), &site)? } else { Vec::new() };
    if cli.json {
        let mut report = json!(staged);
        (report["published"], report["compiled"], report["cached"]) =
            (json!(published), json!(counts.map(|c| c.0)), json!(counts.map(|c| c.1)));
        ui::json(&report)?;
    }
    Ok(ExitCode::SUCCESS)
}
