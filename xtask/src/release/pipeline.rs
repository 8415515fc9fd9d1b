//! A whole release, and its two halves: staging, which needs the keys, and publishing, which does not.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::release::{self, SecretKey};
use fatship_feed_gen::{Error as FeedError, PublishProblem};
use serde::Serialize;

use super::changes::Changes;
use super::destination::{Connection, Destination, Sent};
use super::notes::Notes;
use super::stage::{Staged, Stager};
use super::{archives, checks};
use crate::matrix::Matrix;
use crate::project::Project;
use crate::term::{self, Problem};
use crate::toolchain::install::Network;
use crate::util::files;
use crate::{build, cache};

/// What to change, and where.
pub struct Request<'a> {
    pub changes: &'a Changes,
    pub destination: &'a dyn Destination,
    /// The matrix's folder, which may be known although the matrix is not needed.
    pub project_dir: &'a Path,
    pub matrix: Option<&'a Matrix>,
    /// What building the installer's updater may download.
    pub network: Network,
}

/// Where a release's packages come from.
pub enum Packages<'a> {
    /// They are built now.
    Build(&'a Project, &'a build::Options),
    /// They are built already. With a project, each package that it selects must be among them.
    Archives(Vec<PathBuf>, Option<&'a Project>),
}

/// The result of a whole release, as `--json` prints it.
#[derive(Serialize)]
pub struct Released {
    #[serde(flatten)]
    staged: Staged,
    #[serde(flatten)]
    pub sent: Sent,
    /// How many units the build compiled, if there was a build.
    compiled: Option<usize>,
    /// How many units it took from the cache.
    cached: Option<usize>,
    /// How many it derived from a sibling's code.
    derived: Option<usize>,
}

impl<'a> Request<'a> {
    /// Opens the keys and connects first, so that a wrong key, token or file fails before a long build.
    fn open(&self) -> Result<Stager<'a>> {
        let mut stager =
            Stager::new(self.changes, self.destination, self.project_dir, self.matrix)?;
        stager.network = self.network;
        Ok(stager)
    }
}

/// Builds if need be, signs and publishes.
pub fn run(
    request: &Request,
    packages: Packages,
    notes: &Notes,
    dry_run: bool,
) -> Result<Released> {
    let mut stager = request.open()?;
    stager.is_dry_run = dry_run;
    let dry_run_dist = cache::scratch()?;
    let (archives, project, built) = match packages {
        Packages::Archives(archives, project) => (archives, project, None),
        Packages::Build(project, options) => {
            stager.check_ahead(&project.matrix.product, &build::names(project, options)?)?;
            let built = if dry_run {
                build::dry_run(project, options, dry_run_dist.path())?
            } else {
                build::run(project, options)?
            };
            let archives: Vec<PathBuf> =
                built.packages.iter().map(|package| package.archive.clone()).collect();
            request.destination.check_files(&archives, &[])?;
            stager.reconnect()?;
            (archives, Some(project), Some(built))
        }
    };
    let was_built = built.is_some();
    let packages = archives::open(&archives)?;
    // A build may skip what this machine cannot make, which `--add` can bring later.
    let must_be_complete = !was_built || request.destination.is_tagged();
    if must_be_complete && let Some(project) = project {
        checks::complete(&project.plan()?, &packages)?;
    }
    if was_built && !dry_run && !stager.keys.is_empty() {
        sign_in_place(&archives, &stager.keys)?;
    }

    let outbox = cache::scratch()?;
    let connection = &*stager.connection;
    let _guard = if dry_run { None } else { connection.lock()? };
    let staged = stager.stage(&packages, was_built, outbox.path())?;
    let mut sent = Sent::default();
    if staged.changed {
        sent = send(connection, outbox.path(), notes, dry_run)?;
    } else if !dry_run {
        connection.confirm(&staged.feed)?;
    }
    let compiled = built.as_ref().map(|built| built.units.compiled);
    let cached = built.as_ref().map(|built| built.units.cached);
    let derived = built.as_ref().map(|built| built.units.derived);
    Ok(Released { staged, sent, compiled, cached, derived })
}

/// Signs new archives in the output folder too. The release has signatures of its own, and so
/// goes on if a file of the user's is in the way.
fn sign_in_place(archives: &[PathBuf], keys: &[SecretKey]) -> Result<()> {
    let Some(first) = archives.first() else { return Ok(()) };
    match release::sign_archives(&first.with_file_name(""), archives, keys) {
        Err(error @ FeedError::Publish(PublishProblem::OtherChecksums { .. })) => {
            term::warn(format_args!("the archives are signed only in the release: {error}"));
        }
        result => drop(result?),
    }
    Ok(())
}

/// Refuses an outbox that holds the destination or an input, since staging empties it.
fn check_outbox(request: &Request, archives: &[PathBuf], outbox: &Path) -> Result<()> {
    let inputs = archives.iter().chain(&request.changes.attach).map(PathBuf::as_path);
    let mut paths = inputs.chain(request.destination.folder());
    let Some(path) = paths.find(|path| files::is_within(path, outbox)) else { return Ok(()) };
    let message =
        format!("staging empties {}, and {} would be lost", outbox.display(), path.display());
    Err(Problem::new(message).help("name another folder with --outbox").into())
}

/// Signs the next feed for these archives into an outbox.
pub fn stage(request: &Request, archives: &[PathBuf], outbox: &Path) -> Result<Staged> {
    check_outbox(request, archives, outbox)?;
    request.open()?.stage(&archives::open(archives)?, false, outbox)
}

/// Makes the release in an outbox live.
pub fn publish(
    destination: &dyn Destination,
    outbox: &Path,
    notes: &Notes,
    dry_run: bool,
) -> Result<Sent> {
    let folders = files::children(outbox);
    let staged: Vec<PathBuf> = folders.iter().flat_map(|dir| files::children(dir)).collect();
    destination.check_files(&[], &staged)?;
    let connection = destination.connect(false)?;
    let _guard = if dry_run { None } else { connection.lock()? };
    send(&*connection, outbox, notes, dry_run)
}

fn send(connection: &dyn Connection, outbox: &Path, notes: &Notes, dry_run: bool) -> Result<Sent> {
    if dry_run { connection.dry_run(outbox, notes) } else { connection.publish(outbox, notes) }
}
