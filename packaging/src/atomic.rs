//! Writes that are never half done: a reader, or a rerun after a kill, sees the old file or the new.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tempfile::NamedTempFile;

/// How the names of unfinished files start.
pub const PREFIX: &str = ".fatship-tmp";

/// A temporary file in `dir`, with the permissions that any new file would have.
pub fn temporary(dir: &Path) -> io::Result<NamedTempFile> {
    fs_err::create_dir_all(dir)?;
    let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    tempfile::Builder::new().prefix(PREFIX).make_in(dir, create).map_err(|error| at(dir, &error))
}

/// Replaces a file in one step, once its content is on the disk.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    filled(path, content, true)?.persist(path).map(drop).map_err(|failed| at(path, &failed.error))
}

/// [`write()`] for a cache, whose readers check what they read: it does not wait for the disk.
pub fn write_unsynced(path: &Path, content: &[u8]) -> io::Result<()> {
    filled(path, content, false)?.persist(path).map(drop).map_err(|failed| at(path, &failed.error))
}

/// Makes a file in one step, unless it exists. Says whether it did.
pub fn create(path: &Path, content: impl Read) -> io::Result<bool> {
    match filled(path, content, true)?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(at(path, &failed.error)),
    }
}

fn filled(path: &Path, mut content: impl Read, sync: bool) -> io::Result<NamedTempFile> {
    let mut file = temporary(&std::path::absolute(path)?.with_file_name(""))?;
    io::copy(&mut content, file.as_file_mut()).map_err(|error| at(path, &error))?;
    if sync {
        file.as_file().sync_all().map_err(|error| at(path, &error))?;
    }
    Ok(file)
}

fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}
