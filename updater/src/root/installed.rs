//! An installed engine, and how to start it.

use std::path::{Path, PathBuf};
use std::process::Command;

use fatship_gpu::printable;
use fatship_gpu::probe::EnvChange;
use fatship_packaging::smoke::VulkanChoice;
use fatship_packaging::{Digest, Manifest, library_path};

use super::launch::launch_env;
use crate::{Error, FolderProblem, Pc, Result, advice, pick};

/// An engine that is installed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Installed {
    /// The engine's folder.
    pub path: PathBuf,
    /// Its package's manifest.
    pub manifest: Manifest,
    /// Its revision in the feed, or `None` if it is self-built.
    pub revision: Option<u32>,
    /// Why its version was withdrawn, if an update has seen that it was.
    pub withdrawn: Option<String>,
}

impl Installed {
    /// Whether it came from a file and not from the feed, so that no signature vouches for it.
    pub fn is_self_built(&self) -> bool {
        self.revision.is_none()
    }

    /// The path of its main program, if it has one.
    pub fn program(&self) -> Option<PathBuf> {
        self.manifest.engine.as_ref().map(|engine| self.path.join(&engine.path))
    }

    /// A command that starts it on the best GPU that it covers, with the other GPUs hidden.
    pub fn command(&self, pc: &Pc) -> Result<Command> {
        let Some(program) = self.program() else {
            let path = self.path.clone();
            return Err(Error::Folder { path, problem: FolderProblem::NoProgram });
        };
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

    /// The variables that make it use the best GPU that it covers.
    pub(crate) fn gpu_env(&self, pc: &Pc) -> Result<EnvChange> {
        if self.manifest.backend.vendor().is_none() {
            let vulkan = VulkanChoice::best(&self.manifest, &pc.machine).filter(|_| pc.probed);
            return Ok(vulkan.map(|vulkan| vulkan.env).unwrap_or_default());
        }
        match pick::choose_gpu(&pc.machine, &self.manifest) {
            Ok(choice) => Ok(launch_env(choice, &pc.machine, &self.manifest)),
            Err(refusal) => Err(Error::NothingFits(vec![advice::explain_refusal(
                &self.manifest.product.name,
                &refusal,
            )])),
        }
    }

    /// Puts its own folders first on Windows' `PATH`, so that an SDK on this PC cannot shadow them.
    pub(crate) fn with_library_path(&self, mut env: EnvChange) -> EnvChange {
        let folders = self.library_path();
        if folders.is_empty() {
            return env;
        }
        let mut entries: Vec<String> =
            folders.iter().map(|folder| library_path::entry(folder)).collect();
        if cfg!(windows)
            && let Some(path) = env.set.get("PATH").map(Into::into).or(std::env::var_os("PATH"))
        {
            entries.push(path.to_string_lossy().into_owned());
        }
        env.set.insert("PATH".to_owned(), entries.join(";"));
        env
    }

    /// The line that tells the user that its version is withdrawn, if it is.
    pub(crate) fn withdrawal_notice(&self) -> Option<String> {
        let reason = printable::line(self.withdrawn.as_ref()?);
        Some(format!("Version {} has been withdrawn: {reason}", self.manifest.product.version))
    }

    pub(crate) fn is_running(&self) -> bool {
        let files: Vec<PathBuf> =
            self.manifest.files.iter().map(|file| self.path.join(&file.path)).collect();
        super::in_use::is_in_use(&self.path, &files)
    }

    /// Whether every file still has its hash, and every program its execute bit.
    pub(crate) fn is_intact(&self) -> bool {
        self.manifest.files.iter().all(|file| {
            let path = self.path.join(&file.path);
            if file.executable && lacks_execute_bit(&path) {
                return false;
            }
            Digest::of_file(&path).is_ok_and(|hash| hash == file.sha256)
        })
    }
}

#[cfg(unix)]
fn lacks_execute_bit(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    const OWNER_MAY_EXECUTE: u32 = 0o100;
    path.metadata().is_ok_and(|metadata| metadata.mode() & OWNER_MAY_EXECUTE == 0)
}

#[cfg(not(unix))]
fn lacks_execute_bit(_: &Path) -> bool {
    false
}
