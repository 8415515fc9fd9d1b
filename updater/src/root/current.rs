//! The link `current`, which leads to the current engine's folder whatever that is called.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{CURRENT, ENGINES, Root, State};

impl Root {
    /// A path to the current engine's folder that stays the same across updates.
    ///
    /// It is `None` until an update has made it, and on a file system that has no links.
    pub fn stable_path(&self) -> Option<PathBuf> {
        Some(self.dir.join(CURRENT)).filter(|link| link.is_symlink() && link.is_dir())
    }

    /// Makes the link follow the state. The state alone says which engine is current, so a failure
    /// here fails no update.
    pub(crate) fn link_current(&self, state: &State) {
        let link = self.dir.join(CURRENT);
        let is_users_own = link.symlink_metadata().is_ok_and(|found| !found.is_symlink());
        if is_users_own {
            return;
        }
        let _ = match &state.current {
            Some(slot) => replace_link(&link, &Path::new(ENGINES).join(&slot.folder)),
            None if cfg!(windows) => fs::remove_dir(link),
            None => fs::remove_file(link),
        };
    }
}

#[cfg(unix)]
fn replace_link(link: &Path, target: &Path) -> io::Result<()> {
    if fs::read_link(link).is_ok_and(|old| old == target) {
        return Ok(());
    }
    // The folder is locked, so one that is there was left by a killed run.
    let new = link.with_file_name(".fatship-current");
    let _ = fs::remove_file(&new);
    std::os::unix::fs::symlink(target, &new)?;
    fs::rename(new, link)
}

/// A junction needs no privilege, but cannot be replaced in one step.
#[cfg(windows)]
fn replace_link(link: &Path, target: &Path) -> io::Result<()> {
    let _ = fs::remove_dir(link);
    junction::create(link.with_file_name("").join(target), link).inspect_err(|_| {
        let _ = fs::remove_dir(link);
    })
}
