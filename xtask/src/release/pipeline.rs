//! A release on one channel, and its two halves: staging, which needs the keys, and publishing, which does not.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::release::{self, SecretKey, StagedRelease};
use fatship_feed_gen::{Error as FeedError, PublishProblem};
use serde::Serialize;

use super::changes::Changes;
use super::channels;
use super::destination::{Connection, Destination, Sent};
use super::keys::Keys;
use super::notes::Notes;
use super::place::Place;
use super::stage::{Staged, Stager};
use super::{archives, checks, prune};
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
    pub staged: Staged,
    #[serde(flatten)]
    pub sent: Sent,
    /// How many units the build compiled, if there was a build.
    compiled: Option<usize>,
    /// How many units it took from the cache.
    cached: Option<usize>,
    /// How many it derived from a sibling's code.
    derived: Option<usize>,
    /// The files, or on GitHub the releases, that `--keep` has removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    removed: Vec<String>,
    /// What a renewal or a change of keys did on the place's other channels.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_channels: Vec<Released>,
}

impl<'a> Request<'a> {
    /// Opens the keys. This comes first, so that a wrong key or file fails before a long build.
    pub fn keys(&self) -> Result<Keys> {
        if self.changes.strata_key.is_some() {
            self.destination.check_takes_strata()?;
        }
        if let Some(file) = self.changes.attach.iter().find(|file| !file.is_file()) {
            return Err(Problem::new(format!("--attach: {} is not a file", file.display())).into());
        }
        Keys::open(self.changes)
    }

    fn stager(&self, place: Place) -> Result<Stager<'a>> {
        let mut stager =
            Stager::new(self.changes, self.destination, place, self.project_dir, self.matrix)?;
        stager.network = self.network;
        Ok(stager)
    }
}

/// Builds if need be, signs, publishes and prunes.
pub fn run_on_channel(
    request: &Request,
    place: Place,
    packages: Packages,
    notes: &Notes,
    dry_run: bool,
) -> Result<Released> {
    let Request { changes, destination, .. } = *request;
    let mut stager = request.stager(place)?;
    stager.is_dry_run = dry_run;
    let dry_run_dist = cache::scratch()?;
    let (archives, project, built) = match packages {
        Packages::Archives(archives, project) => (archives, project, None),
        Packages::Build(project, options) => {
            let scratch = dry_run.then(|| dry_run_dist.path());
            let (product, planned) = build::forecast(project, options, scratch)?;
            stager.check_ahead(&product, &planned)?;
            if build::has_uncommitted_changes(&project.matrix.dir) {
                term::warn(
                    "the tree has uncommitted changes, so no commit will match this release",
                );
            }
            let built = match scratch {
                Some(scratch) => build::dry_run(project, options, scratch)?,
                None => build::run(project, options)?,
            };
            let archives: Vec<PathBuf> =
                built.packages.iter().map(|package| package.archive.clone()).collect();
            destination.check_files(&archives, &[])?;
            stager.place.reconnect(destination, changes)?;
            (archives, Some(project), Some(built))
        }
    };
    let was_built = built.is_some();
    let packages = archives::open(&archives)?;
    // A build may skip what this machine cannot make, which `--add` can bring later.
    let must_be_complete = !was_built || destination.is_tagged();
    if must_be_complete && let Some(project) = project {
        checks::complete(&project.plan()?, &packages)?;
    }
    if was_built && !dry_run && !stager.place.keys.signing.is_empty() {
        sign_in_place(&archives, &stager.place.keys.signing)?;
    }

    let outbox = cache::scratch()?;
    let connection = stager.place.connection();
    let _guard = if dry_run { None } else { connection.lock()? };
    let staged = stager.stage(&packages, was_built, outbox.path())?;
    let mut sent = Sent::default();
    if staged.changed {
        sent = send(connection, outbox.path(), notes, dry_run)?;
    } else if !dry_run {
        connection.confirm(&staged.feed)?;
    }
    let mut removed = Vec::new();
    if changes.keep.is_some() && dry_run {
        let unneeded = connection.unneeded(&staged.feed)?;
        sent.actions
            .get_or_insert_default()
            .extend(unneeded.iter().map(|name| format!("remove {name}")));
    } else if changes.keep.is_some() {
        // Others may have published or promoted while this release was sent.
        stager.place.reconnect(destination, changes)?;
        removed = prune::run(stager.place.connection(), &staged.feed)?;
    }
    let compiled = built.as_ref().map(|built| built.units.compiled);
    let cached = built.as_ref().map(|built| built.units.cached);
    let derived = built.as_ref().map(|built| built.units.derived);
    Ok(Released { staged, sent, compiled, cached, derived, removed, other_channels: Vec::new() })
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

pub fn stage_on_channel(
    request: &Request,
    keys: &Keys,
    archives: &[PathBuf],
    outbox: &Path,
) -> Result<Staged> {
    check_outbox(request, archives, outbox)?;
    let place = Place::open(request.destination, request.changes, keys)?;
    request.stager(place)?.stage(&archives::open(archives)?, false, outbox)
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
    let channel = StagedRelease::channel(outbox)?;
    let connection = channels::open(destination, Some(&channel), false)?.connection;
    let _guard = if dry_run { None } else { connection.lock()? };
    send(&*connection, outbox, notes, dry_run)
}

fn send(connection: &dyn Connection, outbox: &Path, notes: &Notes, dry_run: bool) -> Result<Sent> {
    if dry_run { connection.dry_run(outbox, notes) } else { connection.publish(outbox, notes) }
}
