//! `fatship release`, and its steps on their own: `sign`, `feed` and `publish`.

mod changes;
mod checks;
mod destination;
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
use crate::github::limits;
use crate::matrix::Matrix;
use crate::problem::Problem;
use crate::{files, matrix, ui};
use changes::Changes;
use destination::{Sending, Sent, To};
use keys::Keys;
use stage::Stager;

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
    #[command(flatten)]
    to: To,
    #[command(flatten)]
    sending: Sending,
}

#[derive(clap::Args)]
pub struct Release {
    /// Release these archives, or folders of them, and build nothing; with selectors, each selected package must be among them
    #[arg(value_name = "PATH")]
    archives: Vec<PathBuf>,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    sending: Sending,
    #[command(flatten, next_help_heading = "Build")]
    build: Build,
}

/// The matrix's folder, or on a machine that only signs, this one.
fn project_dir(cli: &Cli) -> Result<PathBuf> {
    Ok(cli.matrix.clone().or(matrix::find()?).unwrap_or_default().with_file_name(""))
}

/// Built archives can be released with no matrix, or with a broken one that has no say on evidence.
fn optional_matrix(cli: &Cli) -> Result<Option<Matrix>> {
    Matrix::load_if_any(cli.matrix.as_deref()).or_else(|error| {
        let text = cli
            .matrix
            .clone()
            .or(matrix::find()?)
            .and_then(|path| files::read_text(&path, 1 << 20).ok());
        if text.is_some_and(|text| text.to_lowercase().contains("evidence")) {
            return Err(error);
        }
        ui::warn(format_args!("the matrix is ignored: {error:#}"));
        Ok(None)
    })
}

fn dist(cli: &Cli) -> Result<PathBuf> {
    Ok(project_dir(cli)?.join("dist"))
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
    let _bar = ui::busy("Reading", ui::count(archives.len(), "package"));
    Ok(Built::open_all(archives)?)
}

/// Refuses files that the destination would, before it is asked anything.
fn check_limits(to: &To, archives: &[PathBuf], others: &[PathBuf]) -> Result<()> {
    to.repository()?.map_or(Ok(()), |_| limits::check(archives, others))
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
        let signed: Vec<_> = archives.iter().map(|path| path.to_string_lossy()).collect();
        ui::json(&json!({ "signed": signed, "sums": sums.to_string_lossy() }))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn feed(cli: &Cli, args: &Feed) -> Result<ExitCode> {
    let default = [dist(cli)?];
    let paths = if args.archives.is_empty() && !args.changes.needs_no_packages() {
        &default[..]
    } else {
        &args.archives
    };
    let outbox = args.outbox.clone().unwrap_or_else(|| default[0].join(OUTBOX));
    let archives = archives(paths)?;
    check_limits(&args.changes.to, &archives, &args.changes.attach)?;
    let matrix = optional_matrix(cli)?;
    let stager = Stager::new(&args.changes, &project_dir(cli)?, matrix.as_ref())?;
    let staged = stager.stage(&open(&archives)?, false, &outbox)?;
    if staged.changed {
        let words = args.outbox.iter().map(PathBuf::as_path).chain(["--to".as_ref()]);
        let words: Vec<_> =
            words.chain([args.changes.to.text()]).map(Path::to_string_lossy).collect();
        let rest = shlex::try_join(words.iter().map(AsRef::as_ref))?;
        let (sequence, outbox) = (staged.sequence, outbox.display());
        ui::step(
            "Staged",
            format_args!("feed {sequence} in {outbox}; `fatship publish {rest}` makes it live"),
        );
    }
    if cli.json {
        ui::json(&staged)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn publish(cli: &Cli, args: &Publish) -> Result<ExitCode> {
    let outbox = args.outbox.clone().unwrap_or(dist(cli)?.join(OUTBOX));
    let staged: Vec<PathBuf> =
        files::children(&outbox).iter().flat_map(|dir| files::children(dir)).collect();
    check_limits(&args.to, &[], &staged)?;
    // The release is signed already, and the matrix only names cards for its notes.
    let matrix = Matrix::load_if_any(cli.matrix.as_deref()).ok().flatten();
    let notes = args.sending.notes(&project_dir(cli)?, matrix.as_ref())?;
    let destination = args.to.open(false)?;
    let _guard = destination.lock()?;
    let sent = destination.publish(&outbox, &notes, args.sending.dry_run)?;
    if cli.json {
        ui::json(&sent)?;
    } else {
        sent.print();
    }
    Ok(ExitCode::SUCCESS)
}

pub fn run(cli: &Cli, args: &Release) -> Result<ExitCode> {
    let (changes, dry_run) = (&args.changes, args.sending.dry_run);
    let mut archives = archives(&args.archives)?;
    let Selectors { arch, variant, platform, all, .. } = &args.build.selectors;
    let selected = *all || !arch.is_empty() || !variant.is_empty() || !platform.is_empty();
    let builds = archives.is_empty() && (selected || !changes.needs_no_packages());

    // A wrong key, token or version is found now, and not after an hour of compiling.
    check_limits(&changes.to, &archives, &changes.attach)?;
    let project =
        (builds || selected).then(|| Project::open(cli, &args.build.selectors)).transpose()?;
    let other = if project.is_none() { optional_matrix(cli)? } else { None };
    let matrix = project.as_ref().map(|project| &project.matrix).or(other.as_ref());
    let notes = args.sending.notes(&project_dir(cli)?, matrix)?;
    let mut stager = Stager::new(changes, &project_dir(cli)?, matrix)?;
    let plan = project.as_ref().map(Project::plan).transpose()?;
    let mut counts = None;
    if let Some(project) = project.as_ref().filter(|_| builds) {
        stager.check_ahead(&project.matrix.product, &super::build::names(project, &args.build)?)?;
        let report = super::build::build(project, &args.build)?;
        counts = Some((report.compiled, report.cached));
        archives = report.packages.into_iter().map(|package| package.archive).collect();
        check_limits(&changes.to, &archives, &[])?;
        stager.refresh()?;
    }
    let packages = open(&archives)?;
    if let Some(plan) = plan.filter(|_| !builds || stager.destination.is_github()) {
        checks::complete(&plan, &packages)?;
    }
    if let Some(first) = archives.first().filter(|_| builds && !dry_run) {
        release::sign_archives(&first.with_file_name(""), &archives, &stager.keys)?;
    }

    let (scratch, destination) = (files::scratch()?, &stager.destination);
    let _guard = destination.lock()?;
    let staged = stager.stage(&packages, builds, scratch.path())?;
    let sent = match staged.changed {
        true => destination.publish(scratch.path(), &notes, dry_run)?,
        false if dry_run => Sent::default(),
        false => destination.confirm(&staged.feed, None).map(|()| Sent::default())?,
    };
    if cli.json {
        #[derive(serde::Serialize)]
        struct Report {
            #[serde(flatten)]
            staged: stage::Staged,
            #[serde(flatten)]
            sent: Sent,
            compiled: Option<usize>,
            cached: Option<usize>,
        }
        let (compiled, cached) = counts.unzip();
        ui::json(&Report { staged, sent, compiled, cached })?;
    } else {
        sent.print();
    }
    Ok(ExitCode::SUCCESS)
}
