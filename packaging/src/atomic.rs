//! Writes files atomically. A reader, or a rerun after a kill, sees either the old file or the new
//! one.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tempfile::NamedTempFile;

/// The prefix of the names of temporary files.
pub const PREFIX: &str = ".fatship-tmp";

/// A temporary file in `dir`, with the permissions that any new file would have.
pub fn temporary(dir: &Path) -> io::Result<NamedTempFile> {
    fs_err::create_dir_all(dir)?;
    let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    tempfile::Builder::new()
        .prefix(PREFIX)
        .make_in(dir, create)
        .map_err(|error| write_error(dir, &error))
}

/// Replaces a file in one step, once its content is on the disk.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, temporary_with(path, content, true)?)
}

/// Like [`write()`], without waiting for the disk. Use it for a cache whose readers check what they
/// read.
pub fn write_unsynced(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, temporary_with(path, content, false)?)
}

/// Creates a file in one step, unless it exists. Returns whether it was created.
pub fn create(path: &Path, content: impl Read) -> io::Result<bool> {
    match temporary_with(path, content, true)?.persist_noclobber(path) {
        Ok(_) => Ok(true),
        Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(write_error(path, &failed.error)),
    }
}

fn replace(path: &Path, file: NamedTempFile) -> io::Result<()> {
    file.persist(path).map_err(|failed| write_error(path, &failed.error))?;
    Ok(())
}

/// A temporary file beside `path` with this content. With `sync`, it waits for the disk.
fn temporary_with(path: &Path, mut content: impl Read, sync: bool) -> io::Result<NamedTempFile> {
    let mut file = temporary(&std::path::absolute(path)?.with_file_name(""))?;
    io::copy(&mut content, file.as_file_mut()).map_err(|error| write_error(path, &error))?;
    if sync {
        file.as_file().sync_all().map_err(|error| write_error(path, &error))?;
    }
    Ok(file)
}

fn write_error(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}
