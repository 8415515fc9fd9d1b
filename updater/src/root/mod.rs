//! The install folder.
//!
//! Each engine is in a folder of its own under `engines/`, which never changes. Partial archives
//! are under `downloads/`. `state.json` names the current engine, so replacing that one file
//! switches engines. An engine that it does not name is deleted once nothing runs from it.
//! The link `current` follows the state, and the other files say how to update and start the engine.

mod current;
mod failures;
mod gc;
mod in_use;
mod installed;
mod launch;
mod settings;
mod start;
mod state;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fatship_feed_gen::Withdrawal;
use fatship_packaging::{Digest, Manifest};

pub(crate) use failures::Failure;
pub use installed::Installed;
pub(crate) use settings::Settings;
pub use start::Start;
pub(crate) use state::{Slot, State};

use crate::{Error, Event, FolderProblem, Result};

const STATE: &str = "state.json";
const SETTINGS: &str = "fatship-settings.json";
const LAUNCH: &str = "fatship-launch.json";
const CURRENT: &str = "current";
const ENGINES: &str = "engines";
const DOWNLOADS: &str = "downloads";
const LOCK: &str = "lock";
/// How many characters of a withdrawal's reason are stored, since the state's size is limited.
const MAX_REASON: usize = 2000;

/// A folder that engines are installed in. Reading it needs no network, no key and no lock.
#[derive(Debug, Clone)]
pub struct Root {
    dir: PathBuf,
}

impl Root {
    /// The install folder at `dir`, which need not exist yet.
    pub fn new(dir: impl AsRef<Path>) -> Self {
        let dir = dir.as_ref();
        Self { dir: std::path::absolute(dir).unwrap_or_else(|_| dir.to_owned()) }
    }

    /// The engine to run, if one is installed.
    pub fn current(&self) -> Result<Option<Installed>> {
        self.state()?.current.map(|slot| self.open(&slot)).transpose()
    }

    /// The engine that [`Self::rollback`] would go back to.
    pub fn previous(&self) -> Result<Option<Installed>> {
        self.state()?.previous.map(|slot| self.open(&slot)).transpose()
    }

    /// Swaps the current engine and the previous one, and returns the one that is now current.
    ///
    /// This is done even if the previous engine's version is [withdrawn](Installed::withdrawn).
    pub fn rollback(&self) -> Result<Installed> {
        // This is checked before locking too, since locking would create the folder.
        if self.state()?.previous.is_none() {
            return Err(self.error(FolderProblem::NoPreviousEngine));
        }
        let _lock = self.lock(&mut |_| {})?;
        let mut state = self.state()?;
        let Some(previous) = &state.previous else {
            return Err(self.error(FolderProblem::NoPreviousEngine));
        };
        let engine = self.open(previous)?;
        if !engine.is_intact() {
            return Err(self.error(FolderProblem::PreviousEngineChanged));
        }
        let before = state.clone();
        state.rolled_back = state.current.as_ref().map(|slot| slot.manifest_sha256);
        std::mem::swap(&mut state.current, &mut state.previous);
        // Saving comes last, since a rerun after that would go forward again.
        self.link_current(&state);
        self.save(&state).inspect_err(|_| self.link_current(&before))?;
        Ok(engine)
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.dir
    }

    /// A folder for work in progress, which the next update removes if this one is killed.
    pub(crate) fn scratch(&self) -> Result<tempfile::TempDir> {
        Ok(fatship_packaging::atomic::temporary_folder(&self.dir.join(ENGINES))?)
    }

    pub(crate) fn error(&self, problem: FolderProblem) -> Error {
        Error::Folder { path: self.dir.clone(), problem }
    }

    fn engine_dir(&self, folder: &str) -> PathBuf {
        self.dir.join(ENGINES).join(folder)
    }

    /// Reads an installed engine's manifest, and checks it against the hash in the state.
    pub(crate) fn open(&self, slot: &Slot) -> Result<Installed> {
        let damaged = || self.error(FolderProblem::DamagedEngine { folder: slot.folder.clone() });
        let path = self.engine_dir(&slot.folder);
        let bytes = std::fs::read(path.join(Manifest::PATH)).map_err(|_| damaged())?;
        if Digest::of(&bytes) != slot.manifest_sha256 {
            return Err(damaged());
        }
        let manifest = serde_json::from_slice(&bytes).map_err(|_| damaged())?;
        Ok(Installed { path, manifest, revision: slot.revision, withdrawn: slot.withdrawn.clone() })
    }

    /// Records in `state` which installed engines are withdrawn. Returns whether that changed it.
    pub(crate) fn record_withdrawals(&self, state: &mut State, withdrawals: &[Withdrawal]) -> bool {
        let mut changed = false;
        for slot in state.current.iter_mut().chain(&mut state.previous) {
            let Ok(engine) = self.open(slot) else { continue };
            if engine.is_self_built() || engine.withdrawn.is_some() {
                continue;
            }
            let version = &engine.manifest.product.version;
            if let Some(withdrawal) = withdrawals.iter().find(|each| each.version == *version) {
                slot.withdrawn = Some(withdrawal.reason.chars().take(MAX_REASON).collect());
                changed = true;
            }
        }
        changed
    }

    /// Creates the folder if need be, and waits until no other updater is at work in it.
    ///
    /// The lock lasts until the returned file is dropped, or until this process dies.
    pub(crate) fn lock(&self, events: &mut dyn FnMut(Event)) -> Result<fs_err::File> {
        // Files that the state does not name get deleted, so another program's folder is refused.
        let has_content = [ENGINES, DOWNLOADS].iter().any(|name| has_files(&self.dir.join(name)));
        if has_content && !self.dir.join(STATE).exists() {
            return Err(self.error(FolderProblem::NotAnInstallFolder));
        }
        fs_err::create_dir_all(&self.dir)?;
        let path = self.dir.join(LOCK);
        let lock = fs_err::OpenOptions::new().create(true).append(true).read(true).open(path)?;
        if lock.file().try_lock().is_err() {
            events(Event::Waiting);
            lock.file().lock()?;
        }
        // The state marks the folder as the updater's, so it is written before anything else.
        if !self.dir.join(STATE).exists() {
            self.save(&self.state()?)?;
        }
        Ok(lock)
    }

    /// Chooses a folder that does not exist yet for a new engine. Returns its slot and its path.
    pub(crate) fn new_slot(
        &self,
        manifest_sha256: Digest,
        revision: Option<u32>,
    ) -> (Slot, PathBuf) {
        let mut folder = manifest_sha256.short();
        while self.engine_dir(&folder).exists() {
            folder.push('+');
        }
        let path = self.engine_dir(&folder);
        (Slot { folder, manifest_sha256, revision, withdrawn: None }, path)
    }

    /// The file in which the archive with this hash is kept while it is being downloaded.
    pub(crate) fn partial_archive(&self, sha256: Digest) -> PathBuf {
        self.dir.join(DOWNLOADS).join(format!("{}.part", sha256.short()))
    }

    #[cfg(feature = "cli")]
    pub(crate) fn has_partial_archive(&self) -> bool {
        has_files(&self.dir.join(DOWNLOADS))
    }

    /// The installed engines' files, which an update need not download again.
    pub(crate) fn files_by_hash(&self, state: &State) -> HashMap<Digest, PathBuf> {
        let mut files = HashMap::new();
        // The current engine comes last, so that its copy of a file is the one that is used.
        for slot in state.previous.iter().chain(&state.current) {
            let Ok(engine) = self.open(slot) else { continue };
            for file in engine.manifest.files {
                files.insert(file.sha256, engine.path.join(file.path));
            }
        }
        files
    }
}

fn has_files(dir: &Path) -> bool {
    std::fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some())
}
