//! The install folder. `state.json` says which engine is current, and replacing it is the switch.
//!
//! Engines are under `engines/`, each in a folder of its own that never changes; partial archives
//! are under `downloads/`. Whatever `state.json` does not name is rubbish from a killed run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use fatship_feed_gen::{Trust, Withdrawal};
use fatship_gpu::probe::EnvChange;
use fatship_packaging::{Digest, Manifest, atomic, library_path, member, text};
use serde::{Deserialize, Serialize};

use crate::{Error, Event, FolderProblem, Pc, Result, pick};

const STATE: &str = "state.json";
const SCHEMA: u32 = 1;
const ENGINES: &str = "engines";
const DOWNLOADS: &str = "downloads";
/// The characters that are kept of a withdrawal's reason, since the state has a limit.
const MAX_REASON: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    schema: u32,
    pub current: Option<Slot>,
    pub previous: Option<Slot>,
    /// The manifest that the user went back from, which is not installed again unasked.
    pub rolled_back: Option<Digest>,
    pub trust: Trust,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Slot {
    /// Its folder under `engines/`.
    pub folder: String,
    pub manifest_sha256: Digest,
    /// `None` for a package that came from a file.
    pub revision: Option<u32>,
    /// Why its version was withdrawn. It is kept here, since `rollback` and `status` read no feed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawn: Option<String>,
}

/// An engine that is installed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Installed {
    /// Its folder.
    pub path: PathBuf,
    /// Its manifest.
    pub manifest: Manifest,
    /// Its revision in the feed; `None` if it is self-built.
    pub revision: Option<u32>,
    /// Why its version was withdrawn, if an update has seen that it was.
    pub withdrawn: Option<String>,
}

impl Installed {
    /// Whether it came from a file and not from the feed, so that no signature vouches for it.
    pub fn is_self_built(&self) -> bool {
        self.revision.is_none()
    }

    /// Its program, if it has one.
    pub fn program(&self) -> Option<PathBuf> {
        self.manifest.engine.as_ref().map(|engine| self.path.join(&engine.path))
    }

    /// A command that starts it on the best GPU that it covers, with the others hidden.
    pub fn command(&self, pc: &Pc) -> Result<Command> {
        let program = self.program().ok_or_else(|| Error::Folder {
            path: self.path.clone(),
            problem: FolderProblem::NoProgram,
        })?;
        let mut command = Command::new(program);
        self.env(pc)?.apply(&mut command);
        Ok(command)
    }

    /// The variables that [`Self::command`] changes, for starting another of its programs.
    pub fn env(&self, pc: &Pc) -> Result<EnvChange> {
        Ok(self.with_library_path(self.gpu_env(pc)?))
    }

    /// Its folders that must be on `PATH` for it to start. [`Self::env`] puts them there.
    pub fn library_path(&self) -> Vec<PathBuf> {
        self.manifest.library_folders(&self.path)
    }

    /// The variables that put it on the best GPU that it covers.
    pub(crate) fn gpu_env(&self, pc: &Pc) -> Result<EnvChange> {
        if self.manifest.backend.vendor().is_none() {
            return Ok(EnvChange::default());
        }
        let choice = pick::choose(&pc.machine, &self.manifest);
        Ok(choice
            .map_err(|refusal| Error::NothingFits(vec![crate::advice::refusal(&refusal)]))?
            .env)
    }

    /// Puts its own folders first on Windows' `PATH`, where an SDK on this PC cannot displace them.
    pub(crate) fn with_library_path(&self, mut env: EnvChange) -> EnvChange {
        let folders = self.library_path();
        if folders.is_empty() {
            return env;
        }
        let mut entries: Vec<String> =
            folders.iter().map(|folder| library_path::entry(folder)).collect();
        if cfg!(windows) {
            entries
                .extend(std::env::var_os("PATH").map(|path| path.to_string_lossy().into_owned()));
        }
        env.set.insert("PATH".to_owned(), entries.join(";"));
        env
    }

    /// The line that tells its user of a withdrawal.
    pub(crate) fn withdrawal(&self) -> Option<String> {
        let (version, reason) = (&self.manifest.product.version, self.withdrawn.as_ref()?);
        Some(format!("Version {version} has been withdrawn: {reason}"))
    }

    /// Whether every file still has its hash, and every program its execute bit.
    pub(crate) fn is_intact(&self) -> bool {
        self.manifest.files.iter().all(|file| {
            let path = self.path.join(&file.path);
            #[cfg(unix)]
            if file.executable
                && path
                    .metadata()
                    .is_ok_and(|m| std::os::unix::fs::MetadataExt::mode(&m) & 0o100 == 0)
            {
                return false;
            }
            Digest::of_file(&path).is_ok_and(|hash| hash == file.sha256)
        })
    }
}

/// A folder that engines are installed in. Reading it needs no network, no key and no lock.
#[derive(Debug, Clone)]
pub struct Root {
    dir: PathBuf,
}

impl Root {
    /// The install folder at `dir`, which need not exist yet.
    pub fn new(dir: impl AsRef<Path>) -> Self {
        Self { dir: std::path::absolute(&dir).unwrap_or_else(|_| dir.as_ref().to_owned()) }
    }

    /// The engine to run.
    pub fn current(&self) -> Result<Option<Installed>> {
        self.state()?.current.map(|slot| self.open(&slot)).transpose()
    }

    /// The engine that [`Self::rollback`] would go back to.
    pub fn previous(&self) -> Result<Option<Installed>> {
        self.state()?.previous.map(|slot| self.open(&slot)).transpose()
    }

    /// Swaps the current engine and the previous one, even if that is [withdrawn](Installed::withdrawn).
    pub fn rollback(&self) -> Result<Installed> {
        let none = || self.problem(FolderProblem::NoPreviousEngine);
        self.state()?.previous.ok_or_else(none)?;
        let _lock = self.lock(&mut |_| {})?;
        let mut state = self.state()?;
        let engine = self.open(state.previous.as_ref().ok_or_else(none)?)?;
        if !engine.is_intact() {
            return Err(self.problem(FolderProblem::PreviousEngineChanged));
        }
        std::mem::swap(&mut state.current, &mut state.previous);
        state.rolled_back = state.previous.as_ref().map(|slot| slot.manifest_sha256);
        self.save(&state)?;
        Ok(engine)
    }

    fn problem(&self, problem: FolderProblem) -> Error {
        Error::Folder { path: self.dir.clone(), problem }
    }

    pub(crate) fn state(&self) -> Result<State> {
        let text = match text::read(&self.dir.join(STATE), 1 << 20) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(State { schema: SCHEMA, ..State::default() });
            }
            text => text?,
        };
        let damaged = |why: &dyn std::fmt::Display| {
            self.problem(FolderProblem::DamagedState { reason: why.to_string() })
        };
        let value: serde_json::Value =
            serde_json::from_str(&text).map_err(|error| damaged(&error))?;
        if value["schema"].as_u64().is_some_and(|schema| schema > SCHEMA.into()) {
            return Err(self.problem(FolderProblem::NewerState));
        }
        let state = State::deserialize(value).map_err(|error| damaged(&error))?;
        let odd = state
            .current
            .iter()
            .chain(&state.previous)
            .find_map(|slot| member::problem(&slot.folder));
        odd.map_or(Ok(state.clone()), |why| Err(damaged(&why)))
    }

    pub(crate) fn save(&self, state: &State) -> Result<()> {
        Ok(atomic::write(
            &self.dir.join(STATE),
            &serde_json::to_vec_pretty(state).map_err(std::io::Error::from)?,
        )?)
    }

    pub(crate) fn open(&self, slot: &Slot) -> Result<Installed> {
        let path = self.dir.join(ENGINES).join(&slot.folder);
        let bytes = std::fs::read(path.join(Manifest::PATH))
            .ok()
            .filter(|bytes| Digest::of(bytes) == slot.manifest_sha256);
        let manifest = bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let manifest = manifest.ok_or_else(|| {
            self.problem(FolderProblem::DamagedEngine { folder: slot.folder.clone() })
        })?;
        Ok(Installed { path, manifest, revision: slot.revision, withdrawn: slot.withdrawn.clone() })
    }

    /// Notes which of the installed engines are withdrawn, and says whether that is news.
    pub(crate) fn mark(&self, state: &mut State, withdrawals: &[Withdrawal]) -> bool {
        let mut is_news = false;
        for slot in state.current.iter_mut().chain(&mut state.previous) {
            let engine = self.open(slot).ok().filter(|engine| !engine.is_self_built());
            let version = engine.map(|engine| engine.manifest.product.version);
            let found = withdrawals.iter().find(|bad| Some(&bad.version) == version.as_ref());
            if let Some(bad) = found.filter(|_| slot.withdrawn.is_none()) {
                slot.withdrawn = Some(bad.reason.chars().take(MAX_REASON).collect());
                is_news = true;
            }
        }
        is_news
    }

    /// Waits until no other updater is at work here. The system frees the lock if this one dies.
    pub(crate) fn lock(&self, events: &mut dyn FnMut(Event)) -> Result<fs_err::File> {
        // Sweeping deletes what the state does not name, so a folder that is someone else's is not taken over.
        let used = |name| {
            std::fs::read_dir(self.dir.join(name)).is_ok_and(|mut entries| entries.next().is_some())
        };
        if [ENGINES, DOWNLOADS].into_iter().any(used) && !self.dir.join(STATE).exists() {
            return Err(self.problem(FolderProblem::NotAnInstallFolder));
        }
        fs_err::create_dir_all(&self.dir)?;
        let file = fs_err::OpenOptions::new()
            .create(true)
            .append(true)
            .read(true)
            .open(self.dir.join("lock"))?;
        if file.file().try_lock().is_err() {
            events(Event::Waiting);
            file.file().lock()?;
        }
        if !self.dir.join(STATE).exists() {
            self.save(&self.state()?)?;
        }
        Ok(file)
    }

    /// A slot for a new engine, in a folder that does not exist.
    pub(crate) fn new_slot(
        &self,
        manifest_sha256: Digest,
        revision: Option<u32>,
    ) -> (Slot, PathBuf) {
        let mut folder = manifest_sha256.short();
        while self.dir.join(ENGINES).join(&folder).exists() {
            folder.push('+');
        }
        let path = self.dir.join(ENGINES).join(&folder);
        (Slot { folder, manifest_sha256, revision, withdrawn: None }, path)
    }

    pub(crate) fn partial_archive(&self, sha256: Digest) -> PathBuf {
        self.dir.join(DOWNLOADS).join(format!("{}.part", sha256.short()))
    }

    /// The installed engines' files, by hash.
    pub(crate) fn files(&self, state: &State) -> HashMap<Digest, PathBuf> {
        let engines =
            state.previous.iter().chain(&state.current).filter_map(|slot| self.open(slot).ok());
        engines
            .flat_map(|Installed { path, manifest, .. }| {
                manifest.files.into_iter().map(move |file| (file.sha256, path.join(file.path)))
            })
            .collect()
    }

    /// Removes all that the state does not name, but for `keep`. What is in use goes on a later run.
    pub(crate) fn sweep(&self, state: &State, keep: Option<&Path>) {
        let list = |dir: &Path| std::fs::read_dir(dir).into_iter().flatten().flatten();
        let named = |name: &std::ffi::OsStr| {
            state.current.iter().chain(&state.previous).any(|slot| *slot.folder == *name)
        };
        let engines = list(&self.dir.join(ENGINES)).filter(|entry| !named(&entry.file_name()));
        let unfinished = list(&self.dir)
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(atomic::PREFIX));
        for path in engines
            .chain(unfinished)
            .chain(list(&self.dir.join(DOWNLOADS)))
            .map(|entry| entry.path())
        {
            if Some(path.as_path()) != keep && is_ours(&path) {
                let _ = std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_file(&path));
            }
        }
    }
}

/// Whether a file or folder has a name that the updater gives. The user's own are never swept.
fn is_ours(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let hash = name.trim_end_matches(".part").trim_end_matches('+');
    name.starts_with(atomic::PREFIX)
        || (hash.len() == 12 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
