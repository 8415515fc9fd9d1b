//! Records which files in an outbox are fatship's, so that the next release deletes no others.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fatship_packaging::{atomic, folder};

use crate::keys::SIGNATURE_SUFFIX;
use crate::{Pointer, PublishProblem, Result};

/// The file that marks a folder as an outbox. It names each file before that is written.
const MARKER: &str = ".fatship-outbox";
/// The marker's first line. An earlier fatship left the marker empty.
const HEADER: &str = "# fatship outbox 1\n";

/// Makes `dir` an empty outbox. It refuses, and deletes nothing, if that would cost another file.
pub(super) fn clear(dir: &Path) -> Result<()> {
    let not_an_outbox = || PublishProblem::NotAnOutbox { dir: dir.to_owned() }.into();
    let marker = dir.join(MARKER);
    if marker.exists() {
        let listing = fs_err::read_to_string(&marker)?;
        let listed: BTreeSet<PathBuf> = listing.lines().map(|file| dir.join(file)).collect();
        let is_own = |path: &PathBuf| {
            atomic::is_temporary(path)
                || listed.contains(path)
                || (listing.is_empty() && is_named_like_release_file(path))
        };
        let files = files_under(dir);
        if !files.iter().all(is_own) {
            return Err(not_an_outbox());
        }
        remove(dir, &files)?;
    } else if !folder::children(dir).iter().all(|path| atomic::is_temporary(path)) {
        return Err(not_an_outbox());
    }
    Ok(atomic::write_unsynced(&marker, HEADER.as_bytes())?)
}

/// Notes that `file` is about to be written into the outbox `dir`.
pub(super) fn record(dir: &Path, file: &str) -> io::Result<()> {
    let mut marker = fs_err::OpenOptions::new().append(true).open(dir.join(MARKER))?;
    marker.write_all(format!("{file}\n").as_bytes())
}

/// The files and links at any depth, and the temporary folders. Other hidden names are left out.
fn files_under(dir: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in folder::children(dir) {
        if atomic::is_temporary(&path) {
            files.push(path);
        } else if name_of(&path).starts_with('.') {
            continue;
        } else if path.is_dir() && !path.is_symlink() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files
}

/// Recognises the files of an outbox whose marker lists none. Most of them are signed.
fn is_named_like_release_file(path: &Path) -> bool {
    let name = name_of(path);
    let is_signed = path.with_file_name(format!("{name}{SIGNATURE_SUFFIX}")).exists();
    let starts = [Pointer::FILE, "feed-", "support.", "support-", "strata-feed", "strata-engine-"];
    is_signed
        || name.ends_with(SIGNATURE_SUFFIX)
        || starts.iter().any(|start| name.starts_with(start))
}

/// Deletes these files of the outbox `dir`, and the folders that they leave empty.
fn remove(dir: &Path, files: &[PathBuf]) -> io::Result<()> {
    // The pointer goes first, so that a half-deleted release is never taken for a complete one.
    let pointer = dir.join(Pointer::FILE);
    let mut files = files.to_vec();
    files.sort_by_key(|file| *file != pointer);
    for file in &files {
        if file.is_dir() {
            fs_err::remove_dir_all(file)?;
        } else {
            fs_err::remove_file(file)?;
        }
        for folder in file.ancestors().skip(1).take_while(|folder| *folder != dir) {
            let _ = std::fs::remove_dir(folder);
        }
    }
    Ok(())
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
