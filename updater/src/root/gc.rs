//! Deletes old engines, and what killed runs have left in the install folder.

use std::fs::{self, DirEntry};
use std::path::Path;

use fatship_packaging::atomic;

use super::{DOWNLOADS, ENGINES, Root, State};

/// The number of digits in the shortened hash that names an engine's folder or a download.
const HASH_DIGITS: usize = 12;

impl Root {
    /// Deletes the updater's files that the state does not name, except for `keep`.
    ///
    /// A file that cannot be deleted, such as a running engine's, is left for a later run.
    pub(crate) fn remove_unused(&self, state: &State, keep: Option<&Path>) {
        let mut unused = Vec::new();
        for entry in entries(&self.dir.join(ENGINES)) {
            if !state.slots().any(|slot| entry.file_name() == slot.folder.as_str()) {
                unused.push(entry.path());
            }
        }
        for entry in entries(&self.dir) {
            if entry.file_name().to_string_lossy().starts_with(atomic::PREFIX) {
                unused.push(entry.path());
            }
        }
        unused.extend(entries(&self.dir.join(DOWNLOADS)).map(|entry| entry.path()));

        for path in unused {
            if Some(path.as_path()) != keep && is_named_by_updater(&path) {
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
            }
        }
    }
}

/// The entries of a folder that can be read. A missing folder has none.
fn entries(dir: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten()
}

/// Whether a file or folder has a name that the updater gives. The user's own are never deleted.
fn is_named_by_updater(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(".part").trim_end_matches('+');
    let is_hash = stem.len() == HASH_DIGITS && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash || name.starts_with(atomic::PREFIX)
}
