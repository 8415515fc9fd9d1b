//! A project's lock in use: its pinned sources, and installing its sets of conda-forge packages.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use fatship_gpu::Platform;

use super::conda;
use super::lock::{self, Environment, Lock, PinnedSource};
use super::request::Request;
use crate::cache::ToolchainsLayout;
use crate::term::{self, Problems};
use crate::util::files;

/// A file that is written last, so that an interrupted install is never used.
pub const COMPLETE: &str = ".fatship-complete";

/// What the command line allows to be downloaded and used.
#[derive(Clone, Copy, Default)]
pub struct Network {
    /// Nothing may be downloaded.
    pub offline: bool,
    /// Only the builds in the lock may be used.
    pub locked: bool,
}

/// A project's lock file, and what the command line allows.
pub struct Environments {
    path: PathBuf,
    lock: Mutex<Lock>,
    pub offline: bool,
    pub locked: bool,
    /// The kind of host whose entries are used. Nothing can be installed for another than this one.
    pub host: Option<Platform>,
}

impl Environments {
    pub fn open(project: &Path, network: Network) -> Result<Self> {
        let Network { offline, locked } = network;
        let path = project.join(lock::NAME);
        Ok(Self { lock: Lock::read(&path)?.into(), path, offline, locked, host: Platform::host() })
    }

    /// Writes new entries into a copy of the lock file in `dir`, and no longer into the project's.
    pub fn record_in(&mut self, dir: &Path) -> Result<()> {
        self.path = lock::copy_into(&self.path, dir)?;
        Ok(())
    }

    /// What is locked under a name for this kind of host.
    pub fn entry(&self, name: &str) -> Option<Environment> {
        self.lock().find(name, conda::subdir(self.host).ok()?).cloned()
    }

    fn lock(&self) -> MutexGuard<'_, Lock> {
        self.lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What is pinned for a `rev` of a git repository.
    pub fn source(&self, git: &str, rev: &str) -> Option<PinnedSource> {
        self.lock().sources.iter().find(|source| source.git == git && source.rev == rev).cloned()
    }

    pub fn record_source(&self, new: PinnedSource) -> Result<()> {
        *self.lock() = Lock::change(&self.path, |lock| {
            lock.sources.retain(|old| (&old.git, &old.rev) != (&new.git, &new.rev));
            lock.sources.push(new);
        })?;
        Ok(())
    }

    /// Removes the pins of the sources that the matrix no longer has.
    pub fn retain_sources(&self, is_used: impl Fn(&PinnedSource) -> bool) -> Result<()> {
        if !self.lock().sources.iter().all(&is_used) {
            *self.lock() = Lock::change(&self.path, |lock| lock.sources.retain(is_used))?;
        }
        Ok(())
    }

    /// The entry for a request, unless the request has changed so that the entry does not meet it.
    fn entry_for(&self, request: &Request) -> Option<Environment> {
        self.entry(&request.name).filter(|entry| entry.unmet(&request.specs).is_none())
    }

    /// Whether the lock has an entry that meets a request.
    pub fn has(&self, request: &Request) -> bool {
        self.entry_for(request).is_some()
    }

    /// Writes entries into the lock, and removes this host's whose names are outdated.
    pub fn record(
        &self,
        entries: &[Environment],
        is_outdated: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let replaces = |new: &Environment, old: &Environment| {
            old.host == new.host && (old.name == new.name || is_outdated(&old.name))
        };
        *self.lock() = Lock::change(&self.path, |lock| {
            lock.environments.retain(|old| !entries.iter().any(|new| replaces(new, old)));
            lock.environments.extend_from_slice(entries);
        })?;
        Ok(())
    }

    /// The folder of the locked build, if it is installed.
    pub fn installed(&self, request: &Request) -> Option<PathBuf> {
        let prefix = ToolchainsLayout::find().ok()?.root.join(self.entry_for(request)?.folder());
        prefix.join(COMPLETE).exists().then_some(prefix)
    }

    /// Fails if `--offline` or `--locked` forbids installing this request.
    pub fn may_install(&self, request: &Request) -> Result<()> {
        let unmet = self.entry(&request.name).and_then(|entry| entry.unmet(&request.specs));
        match unmet {
            Some(spec) => self.allows(false, &format!("{} with `{spec}`", request.name)),
            None => self.allows(self.has(request), &request.name),
        }
    }

    /// Fails if the command line forbids installing `name`. `in_lock` says whether the lock has it.
    pub fn allows(&self, in_lock: bool, name: &str) -> Result<()> {
        if self.locked && !in_lock {
            bail!("{} has no {name} for this kind of host", lock::NAME);
        }
        if self.offline {
            bail!("{name} is not installed, and --offline was given");
        }
        Ok(())
    }

    /// Locks a request if it is not locked, or with `update`, afresh.
    pub fn pin(&self, request: &Request, update: bool) -> Result<Environment> {
        if !update && let Some(entry) = self.entry_for(request) {
            return Ok(entry);
        }
        term::step("Locking", format_args!("{} in {}", request.name, lock::NAME));
        let packages = conda::solve(&Request { host: self.host, ..request.clone() })
            .with_context(|| format!("cannot get {} from conda-forge", request.name))?;
        let entry = Environment {
            name: request.name.clone(),
            host: conda::subdir(self.host)?.to_string(),
            packages,
        };
        self.record(std::slice::from_ref(&entry), |_| false)?;
        Ok(entry)
    }

    /// The folder of the locked build, after locking and installing it as needed.
    pub fn install(&self, request: &Request) -> Result<PathBuf> {
        if let Some(prefix) = self.installed(request) {
            return Ok(prefix);
        }
        self.may_install(request)?;
        let entry = self.pin(request, false)?;
        let root = ToolchainsLayout::find()?.root;
        let prefix = root.join(entry.folder());
        let _guard = files::lock(&root.join(format!("{}.lock", entry.folder())), &request.name)?;
        if !prefix.join(COMPLETE).exists() {
            // Packages have their folder written into them, so they cannot be installed aside and moved.
            files::remove_folder(&prefix)?;
            let size = term::size(entry.packages.iter().map(|package| package.size).sum());
            let name = &request.name;
            let place = prefix.display();
            term::step("Installing", format_args!("{name} from conda-forge ({size}) into {place}"));
            conda::install(&entry.packages, &prefix)
                .with_context(|| format!("cannot install {}", request.name))?;
            files::write(&prefix.join(COMPLETE), b"")?;
        }
        Ok(prefix)
    }

    /// Installs the locked build. Unless `--locked`, a failure only warns that `instead` is used.
    pub fn install_or_warn(&self, request: &Request, instead: &str) -> Result<Option<PathBuf>> {
        match self.install(request) {
            Err(error) if !self.locked => {
                warn_unlocked(instead, &error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

pub fn warn_unlocked(instead: &str, error: &anyhow::Error) {
    let why = Problems::of(error);
    term::warn(format_args!("using {instead}. The locked build is not used: {why}"));
}

/// Every environment that is installed, whichever project locked it.
pub fn all_installed() -> Vec<PathBuf> {
    let folders =
        ToolchainsLayout::find().map(|layout| files::children(&layout.root)).unwrap_or_default();
    folders.into_iter().filter(|prefix| prefix.join(COMPLETE).exists()).collect()
}
