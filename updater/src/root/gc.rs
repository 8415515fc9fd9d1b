//! Deletes old engines, and what killed runs have left in the install folder.
//!
//! Whatever the user or an engine has put there stays.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use fatship_packaging::folder::{children, name_of};
use fatship_packaging::{Digest, Manifest, atomic};
use walkdir::WalkDir;

use super::in_use::is_in_use;
use super::{DOWNLOADS, ENGINES, LAUNCH, LOCK, Root, SETTINGS, STATE, State};
use crate::{FolderProblem, Result};

impl Root {
    /// Deletes the updater's files that the state does not name, except for the download `keep`.
    ///
    /// An engine that is running, and any file that cannot be deleted, is left for a later run.
    pub(crate) fn remove_unused(&self, state: &State, keep: Option<&Path>) {
        for path in children(&self.dir.join(ENGINES)) {
            let name = name_of(&path);
            let is_named_by_state = state.slots().any(|slot| slot.folder == name);
            if atomic::is_temporary(&path) {
                let _ = fs::remove_dir_all(&path);
            } else if Digest::is_short(name.trim_end_matches('+'))
                && is_folder(&path)
                && !is_named_by_state
            {
                self.remove_engine(&path, state);
            }
        }
        for path in children(&self.dir.join(DOWNLOADS)) {
            let is_download = name_of(&path).strip_suffix(".part").is_some_and(Digest::is_short);
            if is_download && Some(path.as_path()) != keep {
                let _ = fs::remove_file(&path);
            }
        }
        atomic::remove_abandoned(&self.dir);
    }

    /// Deletes every engine and all that the updater remembers, unless an engine is running.
    ///
    /// The user's own files stay, and so do the folders that hold any.
    pub fn uninstall(&self) -> Result<()> {
        let lock = self.lock(&mut |_| {})?;
        for dir in children(&self.dir.join(ENGINES)).iter().filter(|dir| is_folder(dir)) {
            if is_in_use(dir, &contents(dir).0) {
                return Err(self.error(FolderProblem::EngineRunning));
            }
        }
        // A damaged state must not keep the folder from being removed.
        let mut state = self.state().unwrap_or_else(|_| State::new());
        state.current = None;
        state.previous = None;
        self.save(&state)?;
        self.link_current(&state);
        self.remove_unused(&state, None);
        for folder in [ENGINES, DOWNLOADS] {
            let _ = fs::remove_dir(self.dir.join(folder));
        }
        // The state lets a later install use a folder in which the user's files are left.
        let is_empty = [ENGINES, DOWNLOADS].iter().all(|folder| !self.dir.join(folder).exists());
        drop(lock);
        for file in [SETTINGS, LAUNCH, LOCK].into_iter().chain(is_empty.then_some(STATE)) {
            let _ = fs::remove_file(self.dir.join(file));
        }
        let _ = fs::remove_dir(&self.dir);
        Ok(())
    }

    /// Deletes the files that came with an engine, and the folders that this leaves empty.
    fn remove_engine(&self, dir: &Path, state: &State) {
        let (files, folders) = contents(dir);
        if is_in_use(dir, &files) {
            return;
        }
        let own = self.files_of_engine(dir, state);
        let mut is_all_removed = true;
        for file in files.iter().filter(|file| own.contains(*file)) {
            is_all_removed &= fs::remove_file(file).is_ok();
        }
        // The manifest goes last, so that a later run still knows what is left to delete.
        if is_all_removed {
            let _ = fs::remove_file(dir.join(Manifest::PATH));
        }
        for folder in folders {
            let _ = fs::remove_dir(folder);
        }
    }

    /// The files that an engine's manifest lists.
    ///
    /// For a damaged manifest, those of the installed engines stand in. For a missing one, only that
    /// of the same package does, which a repair has installed.
    fn files_of_engine(&self, dir: &Path, state: &State) -> HashSet<PathBuf> {
        let bytes = fs::read(dir.join(Manifest::PATH)).ok();
        let mut manifests: Vec<Manifest> = Vec::new();
        manifests.extend(bytes.as_ref().and_then(|bytes| serde_json::from_slice(bytes).ok()));
        if manifests.is_empty() {
            for slot in state.slots() {
                let is_same_package = name_of(dir).starts_with(&slot.manifest_sha256.short());
                if bytes.is_some() || is_same_package {
                    manifests.extend(self.open(slot).map(|engine| engine.manifest));
                }
            }
        }
        let files = manifests.iter().flat_map(|manifest| &manifest.files);
        files.map(|file| dir.join(&file.path)).collect()
    }
}

/// The files in a folder, and the folders, each after those within it. Links are left out.
fn contents(dir: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let mut files = Vec::new();
    let mut folders = Vec::new();
    for entry in WalkDir::new(dir).contents_first(true).into_iter().flatten() {
        if entry.file_type().is_dir() {
            folders.push(entry.into_path());
        } else if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    (files, folders)
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}
