//! `fatship release`, and its steps on their own: `sign`, `feed` and `publish`.

mod options;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::options::{BuildArgs, Global, SelectorArgs};
use crate::matrix::{self, Matrix};
use crate::release::destination::Sent;
use crate::release::{self, Changes, Packages, Request, archives, keys};
use crate::term::{self, Problem};
use crate::util::files;
use options::{ChangeArgs, DestinationArgs, KeyArgs, SendArgs};

/// The outbox's name within the folder of the archives.
const OUTBOX: &str = "release";

#[derive(clap::Args)]
pub struct ReleaseArgs {
    /// Release these archives, or folders of them, and build nothing; with selectors, each selected package must be among them
    #[arg(value_name = "PATH")]
    archives: Vec<PathBuf>,
    #[command(flatten)]
    changes: ChangeArgs,
    /// Afterwards, remove all but the channel's newest N versions; with --renew, build nothing
    #[arg(long, value_name = "N", help_heading = "Pruning")]
    keep: Option<NonZeroUsize>,
    #[command(flatten)]
    sending: SendArgs,
    #[command(flatten, next_help_heading = "Build")]
    build: BuildArgs,
}

#[derive(clap::Args)]
pub struct SignArgs {
    /// Archives of one folder, or that folder [default: dist]
    #[arg(value_name = "PATH")]
    archives: Vec<PathBuf>,
    #[command(flatten)]
    keys: KeyArgs,
}

#[derive(clap::Args)]
pub struct FeedArgs {
    /// Archives, or folders of them [default: dist]
    #[arg(value_name = "PATH")]
    archives: Vec<PathBuf>,
    /// Where to stage the release [default: dist/release]
    #[arg(long, value_name = "DIR")]
    outbox: Option<PathBuf>,
    #[command(flatten)]
    changes: ChangeArgs,
}

#[derive(clap::Args)]
pub struct PublishArgs {
    /// The release that `feed` staged [default: dist/release]
    outbox: Option<PathBuf>,
    #[command(flatten)]
    to: DestinationArgs,
    #[command(flatten)]
    sending: SendArgs,
}

pub fn run(global: &Global, args: &ReleaseArgs) -> Result<ExitCode> {
    let destination = args.changes.to.destination()?;
    let changes = Changes { keep: args.keep.map(usize::from), ..args.changes.changes() };
    let archives = archives::find(&args.archives)?;
    destination.check_files(&archives, &changes.attach)?;

    let SelectorArgs { arch, variant, platform, all, .. } = &args.build.selectors;
    let has_selectors = *all || !arch.is_empty() || !variant.is_empty() || !platform.is_empty();
    if has_selectors && changes.promote.is_some() {
        let problem = Problem::new("--promote takes a whole version, and builds nothing");
        return Err(problem.help("leave out --arch, --variant, --platform and --all").into());
    }
    let builds = archives.is_empty() && (has_selectors || !changes.needs_no_packages());
    let mut project = None;
    let mut matrix_alone = None;
    if builds || has_selectors {
        project = Some(args.build.selectors.open_project(global)?);
    } else {
        matrix_alone = optional_matrix(global)?;
    }
    let matrix = project.as_ref().map(|project| &project.matrix).or(matrix_alone.as_ref());

    let project_dir = project_dir(global)?;
    let notes = args.sending.notes(&project_dir, matrix)?;
    let options = args.build.options();
    let packages = match &project {
        Some(project) if builds => Packages::Build(project, &options),
        project => Packages::Archives(archives, project.as_ref()),
    };
    let request = Request {
        changes: &changes,
        destination: &*destination,
        project_dir: &project_dir,
        matrix,
        network: options.network,
    };
    let released = release::run(&request, packages, &notes, args.sending.dry_run)?;
    if global.json {
        term::json(&released)?;
    } else {
        print_dry_run(&released.sent);
        for other in &released.other_channels {
            print_dry_run(&other.sent);
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn sign(global: &Global, args: &SignArgs) -> Result<ExitCode> {
    let keys = keys::load(&args.keys.key)?;
    let paths = if args.archives.is_empty() { vec![dist(global)?] } else { args.archives.clone() };
    let archives = archives::find(&paths)?;
    let sums = archives::sign(&archives, &keys)?;
    let count = term::count(archives.len(), "package");
    term::step("Signed", format_args!("{count} and {}", sums.display()));
    if global.json {
        let signed: Vec<_> = archives.iter().map(|path| path.to_string_lossy()).collect();
        term::json(&json!({ "signed": signed, "sums": sums.to_string_lossy() }))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn feed(global: &Global, args: &FeedArgs) -> Result<ExitCode> {
    let destination = args.changes.to.destination()?;
    let changes = args.changes.changes();
    let mut paths = args.archives.clone();
    if paths.is_empty() && !changes.needs_no_packages() {
        paths.push(dist(global)?);
    }
    let archives = archives::find(&paths)?;
    destination.check_files(&archives, &changes.attach)?;

    let matrix = optional_matrix(global)?;
    let project_dir = project_dir(global)?;
    let request = Request {
        changes: &changes,
        destination: &*destination,
        project_dir: &project_dir,
        matrix: matrix.as_ref(),
        network: Default::default(),
    };
    let outbox = outbox(global, args.outbox.as_deref())?;
    let staged = release::stage(&request, &archives, &outbox)?;
    if staged.changed {
        let command = publish_command(args)?;
        let place = format!("feed {} in {}", staged.sequence, outbox.display());
        term::step("Staged", format_args!("{place}; `{command}` makes it live"));
    }
    if global.json {
        term::json(&staged)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The command that publishes what `feed` has staged with these arguments.
fn publish_command(args: &FeedArgs) -> Result<String> {
    let mut words = vec!["fatship".into(), "publish".into()];
    words.extend(args.outbox.as_deref().map(Path::to_string_lossy));
    words.extend(["--to".into(), args.changes.to.to.to_string_lossy()]);
    Ok(shlex::try_join(words.iter().map(AsRef::as_ref))?)
}

pub fn publish(global: &Global, args: &PublishArgs) -> Result<ExitCode> {
    let destination = args.to.destination()?;
    let outbox = outbox(global, args.outbox.as_deref())?;
    // The release is signed already, and the matrix only names cards for its notes.
    let matrix = matrix::load_if_any(global.matrix()).ok().flatten();
    let notes = args.sending.notes(&project_dir(global)?, matrix.as_ref())?;
    let sent = release::publish(&*destination, &outbox, &notes, args.sending.dry_run)?;
    if global.json {
        term::json(&sent)?;
    } else {
        print_dry_run(&sent);
    }
    Ok(ExitCode::SUCCESS)
}

fn print_dry_run(sent: &Sent) {
    for action in sent.actions.iter().flatten() {
        term::out(format_args!("would {action}"));
    }
    if let Some(notes) = &sent.notes {
        term::out(format_args!("with these notes:\n\n{}", notes.trim_end()));
    }
}

/// The matrix's folder, or on a machine that only signs, the current one.
fn project_dir(global: &Global) -> Result<PathBuf> {
    Ok(matrix::find(global.matrix())?.unwrap_or_default().with_file_name(""))
}

fn dist(global: &Global) -> Result<PathBuf> {
    Ok(project_dir(global)?.join("dist"))
}

fn outbox(global: &Global, named: Option<&Path>) -> Result<PathBuf> {
    match named {
        Some(dir) => Ok(dir.to_owned()),
        None => Ok(dist(global)?.join(OUTBOX)),
    }
}

/// The matrix, for a release of archives that are built already and so needs none.
///
/// A broken matrix is ignored with a warning, unless it may set rules for evidence, or an installer.
fn optional_matrix(global: &Global) -> Result<Option<Matrix>> {
    let error = match matrix::load_if_any(global.matrix()) {
        Ok(matrix) => return Ok(matrix),
        Err(error) => error,
    };
    let path = matrix::find(global.matrix())?;
    let text = path.and_then(|path| files::read_text(&path, matrix::MAX_BYTES).ok());
    let text = text.unwrap_or_default().to_lowercase();
    if text.contains("evidence") || text.contains("installer") {
        return Err(error);
    }
    term::warn(format_args!("the matrix is ignored: {error:#}"));
    Ok(None)
}
