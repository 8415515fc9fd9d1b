//! Records which files in an outbox are fatship's, so that the next release deletes no others.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use fatship_packaging::atomic;
use fatship_packaging::folder::{children, name_of};
use walkdir::WalkDir;

use super::store::remove_empty_folders;
use super::{strata, support_page};
use crate::keys::SIGNATURE_SUFFIX;
use crate::{Pointer, PublishProblem, Result};

/// The file that marks a folder as an outbox. It names each file before that is written.
const MARKER: &str = ".fatship-outbox";
/// The marker's first line. An earlier fatship left the marker empty.
const HEADER: &str = "# fatship outbox 1\n";

/// Makes `dir` an empty outbox. It refuses, and deletes nothing, if that would cost another file.
pub(super) fn clear(dir: &Path) -> Result<()> {
    let refusal = |file: PathBuf| PublishProblem::NotAnOutbox { dir: dir.to_owned(), file }.into();
    let marker = dir.join(MARKER);
    if marker.exists() {
        let listed = listed(dir)?;
        let all = files_under(dir)?;
        let is_own = |file: &String| match &listed {
            Some(listed) => listed.contains(file),
            None => is_named_like_release_file(file, &all),
        };
        let mut own = Vec::new();
        for file in &all {
            let path = dir.join(file);
            if is_own(file) || atomic::is_temporary(&path) {
                own.push(path);
            } else if !is_hidden(file) {
                return Err(refusal(path));
            }
        }
        remove(dir, own)?;
    } else if let Some(path) = children(dir).into_iter().find(|path| !atomic::is_temporary(path)) {
        return Err(refusal(path));
    }
    Ok(atomic::write_unsynced(&marker, HEADER.as_bytes())?)
}

/// The files to publish, as paths inside the outbox. A hidden one counts only if it was staged.
pub(super) fn to_publish(dir: &Path) -> io::Result<Vec<String>> {
    let listed = listed(dir)?.unwrap_or_default();
    let mut files = files_under(dir)?;
    files.retain(|file| !is_hidden(file) || listed.contains(file));
    Ok(files.into_iter().collect())
}

/// Notes that `file` is about to be written into the outbox `dir`.
pub(super) fn record(dir: &Path, file: &str) -> io::Result<()> {
    let mut marker = fs_err::OpenOptions::new().append(true).open(dir.join(MARKER))?;
    marker.write_all(format!("{file}\n").as_bytes())
}

/// The files that the marker names, unless it is empty or did not travel with the outbox.
fn listed(dir: &Path) -> io::Result<Option<BTreeSet<String>>> {
    match fs_err::read_to_string(dir.join(MARKER)) {
        Ok(text) if text.is_empty() => Ok(None),
        Ok(text) => Ok(Some(text.lines().map(str::to_owned).collect())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// The files and links at any depth, as paths inside `dir`. A hidden folder counts as one file.
fn files_under(dir: &Path) -> io::Result<BTreeSet<String>> {
    let mut files = BTreeSet::new();
    let mut walk = WalkDir::new(dir).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry?;
        let path = entry.path().strip_prefix(dir).unwrap_or(entry.path());
        let file = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        if entry.file_type().is_dir() {
            if !is_hidden(&file) {
                continue;
            }
            walk.skip_current_dir();
        }
        files.insert(file);
    }
    Ok(files)
}

fn is_hidden(file: &str) -> bool {
    name_of(file.as_ref()).starts_with('.')
}

/// Recognises the files of an outbox whose marker lists none. Most of them are signed.
fn is_named_like_release_file(file: &str, all: &BTreeSet<String>) -> bool {
    let is_signed = all.contains(&format!("{file}{SIGNATURE_SUFFIX}"));
    is_signed
        || file.ends_with(SIGNATURE_SUFFIX)
        || file == Pointer::FILE
        || support_page::is_name(file)
        || strata::is_own_file(file)
}

/// Deletes these files of the outbox `dir`, and the folders that they leave empty.
fn remove(dir: &Path, mut files: Vec<PathBuf>) -> io::Result<()> {
    // The pointer goes first, so that a half-deleted release is never taken for a complete one.
    let pointer = dir.join(Pointer::FILE);
    files.sort_by_key(|file| *file != pointer);
    for file in &files {
        if file.is_dir() {
            fs_err::remove_dir_all(file)?;
        } else {
            fs_err::remove_file(file)?;
        }
        remove_empty_folders(file, dir);
    }
    Ok(())
}
