//! Writes files atomically. A reader, or a rerun after a kill, sees either the old file or the new
//! one. The rerun also removes the temporary file that the killed run left.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::{NamedTempFile, TempDir};

use crate::folder::name_of;

/// The prefix of the names of temporary files.
pub const PREFIX: &str = ".fatship-tmp";
/// How many random letters and digits follow the prefix.
const RANDOM_LENGTH: usize = 6;

/// Who may read a new file.
#[derive(Clone, Copy, PartialEq)]
enum Readers {
    /// Whoever may read any new file.
    Usual,
    Owner,
}

/// Whether a file or folder has a name that this module gives.
pub fn is_temporary(path: &Path) -> bool {
    name_of(path).strip_prefix(PREFIX).is_some_and(|random| {
        random.len() == RANDOM_LENGTH && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// A temporary file in `dir`, with the permissions that any new file would have.
pub fn temporary(dir: &Path) -> io::Result<NamedTempFile> {
    temporary_for(dir, Readers::Usual)
}

/// A temporary folder in `dir`.
pub fn temporary_folder(dir: &Path) -> io::Result<TempDir> {
    fs_err::create_dir_all(dir)?;
    tempfile::Builder::new().prefix(PREFIX).rand_bytes(RANDOM_LENGTH).tempdir_in(dir)
}

fn temporary_for(dir: &Path, readers: Readers) -> io::Result<NamedTempFile> {
    fs_err::create_dir_all(dir)?;
    tempfile::Builder::new()
        .prefix(PREFIX)
        .rand_bytes(RANDOM_LENGTH)
        .make_in(dir, |path| create_in_use(path, readers))
        .map_err(|error| write_error(dir, &error))
}

/// Creates a file that [`remove_abandoned`] leaves alone for as long as it is open.
#[cfg(unix)]
fn create_in_use(path: &Path, readers: Readers) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;

    let mode = if readers == Readers::Owner { 0o600 } else { 0o666 };
    let file = File::options().read(true).write(true).create_new(true).mode(mode).open(path)?;
    // Where the file system has no locks, no other process can take one either.
    let _ = file.lock();
    if !path.exists() {
        // It was removed before it was locked. This error makes `tempfile` try another name.
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    Ok(file)
}

/// Windows itself knows that a file is open, and gives it the permissions of its folder.
#[cfg(not(unix))]
fn create_in_use(path: &Path, _: Readers) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).open(path)
}

/// Removes the temporary files in `dir` whose writers have died. One that resists is left.
pub fn remove_abandoned(dir: &Path) {
    for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        if is_temporary(&path) && entry.file_type().is_ok_and(|kind| kind.is_file()) {
            let _ = remove_unless_in_use(&path);
        }
    }
}

#[cfg(unix)]
fn remove_unless_in_use(path: &Path) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    file.try_lock()?;
    std::fs::remove_file(path)
}

#[cfg(windows)]
fn remove_unless_in_use(path: &Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;

    drop(File::options().write(true).share_mode(0).open(path)?);
    std::fs::remove_file(path)
}

/// Lists each folder only once in a run, since a release writes thousands of files into one.
fn remove_abandoned_once(dir: &Path) {
    static DONE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let is_first = DONE.lock().unwrap_or_else(PoisonError::into_inner).insert(dir.to_owned());
    if is_first {
        remove_abandoned(dir);
    }
}

/// Replaces a file in one step, once its content is on the disk.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    write_from(path, content)
}

/// Like [`write()`], for content that is too large to hold in memory.
pub fn write_from(path: &Path, content: impl Read) -> io::Result<()> {
    replace(path, synced_with(path, content, Readers::Usual)?)
}

/// Like [`write()`], without waiting for the disk. Use it for a cache whose readers check what they
/// read.
pub fn write_unsynced(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, temporary_with(path, content, Readers::Usual)?)
}

/// Creates a file in one step, unless it exists. Returns whether it was created.
pub fn create(path: &Path, content: impl Read) -> io::Result<bool> {
    place_unless_taken(path, synced_with(path, content, Readers::Usual)?)
}

/// Like [`create`], for a file that only its owner may read, from its first byte on.
pub fn create_secret(path: &Path, content: &[u8]) -> io::Result<bool> {
    place_unless_taken(path, synced_with(path, content, Readers::Owner)?)
}

/// Like [`write()`], for a file that only its owner may read.
pub fn write_secret(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, synced_with(path, content, Readers::Owner)?)
}

fn place_unless_taken(path: &Path, file: NamedTempFile) -> io::Result<bool> {
    match file.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(write_error(path, &failed.error)),
    }
}

fn replace(path: &Path, file: NamedTempFile) -> io::Result<()> {
    file.persist(path).map_err(|failed| write_error(path, &failed.error))?;
    Ok(())
}

/// A temporary file beside `path` with this content.
fn temporary_with(
    path: &Path,
    mut content: impl Read,
    readers: Readers,
) -> io::Result<NamedTempFile> {
    let mut file = temporary_for(&folder_of(path)?, readers)?;
    io::copy(&mut content, file.as_file_mut()).map_err(|error| write_error(path, &error))?;
    Ok(file)
}

/// Like [`temporary_with`], once the content is on the disk.
fn synced_with(path: &Path, content: impl Read, readers: Readers) -> io::Result<NamedTempFile> {
    remove_abandoned_once(&folder_of(path)?);
    let file = temporary_with(path, content, readers)?;
    file.as_file().sync_all().map_err(|error| write_error(path, &error))?;
    Ok(file)
}

fn folder_of(path: &Path) -> io::Result<PathBuf> {
    Ok(std::path::absolute(path)?.with_file_name(""))
}

fn write_error(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}
