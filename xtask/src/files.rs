//! Files: patterns, locks, and fatship's folders.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use fatship_packaging::atomic::{temporary, write, write_unsynced};
pub use fatship_packaging::folder::children;
pub use fatship_packaging::text::read as read_text;

use crate::problem::Problem;
use crate::ui;

/// Opens a file that serves only to be locked.
pub fn lock_file(path: &Path) -> Result<File> {
    fs_err::create_dir_all(path.with_file_name(""))?;
    Ok(fs_err::File::options().append(true).read(true).create(true).open(path)?.into_file())
}

/// Waits for the lock file at `path`. The system frees it when the result is dropped or we die.
pub fn lock(path: &Path, what: &str) -> Result<File> {
    let cannot = || format!("cannot lock {}", path.display());
    let file = lock_file(path).with_context(cannot)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            ui::step("Waiting", format_args!("for another fatship that is using {what}"));
            file.lock().with_context(cannot)?;
        }
        Err(TryLockError::Error(error)) => return Err(error).with_context(cannot),
    }
    Ok(file)
}

/// Locks a file or folder of the user's without leaving a lock file beside it.
pub fn lock_elsewhere(path: &Path) -> Result<File> {
    let name = fatship_packaging::Digest::of(path.as_os_str().as_encoded_bytes()).to_string();
    lock(&cache_dir()?.join("locks").join(name), &path.display().to_string())
}

/// Writes a shell script, unless it is there already.
pub fn write_script(path: &Path, text: &str) -> Result<()> {
    if std::fs::read(path).ok().as_deref() != Some(text.as_bytes()) {
        write(path, text.as_bytes())?;
    }
    #[cfg(unix)]
    fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

/// The compile cache.
pub fn cache_dir() -> Result<PathBuf> {
    own_dir("FATSHIP_CACHE", "cache")
}

/// A folder in the cache for work in progress, which goes when it is dropped.
pub fn scratch() -> Result<tempfile::TempDir> {
    let dir = cache_dir()?.join("scratch");
    fs_err::create_dir_all(&dir)?;
    Ok(tempfile::tempdir_in(dir)?)
}

/// The installed toolchains.
pub fn toolchains_dir() -> Result<PathBuf> {
    own_dir("FATSHIP_TOOLCHAINS", "toolchains")
}

fn own_dir(variable: &str, name: &str) -> Result<PathBuf> {
    let chosen = std::env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let dir = chosen.or_else(|| Some(dirs::cache_dir()?.join("fatship").join(name)));
    let dir = dir.ok_or_else(|| {
        Problem::new("this user has no cache folder").help(format!("set {variable} to a folder"))
    })?;
    Ok(std::path::absolute(dir)?)
}

/// The files and folders that a pattern matches from `dir`, in order.
pub fn matching(dir: &Path, pattern: &str) -> Result<Vec<PathBuf>, Problem> {
    if dir.join(pattern).exists() {
        return Ok(vec![dir.join(pattern)]);
    }
    let base = dir
        .to_str()
        .ok_or_else(|| Problem::new(format!("the path {} is not Unicode", dir.display())))?;
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(
        &Path::new(&glob::Pattern::escape(base)).join(pattern).to_string_lossy(),
        options,
    );
    let paths = paths
        .map_err(|error| Problem::new(format!("`{pattern}` is not a pattern: {}", error.msg)))?;
    paths.collect::<Result<_, _>>().map_err(|error| Problem::new(error.to_string()))
}

/// A path's last part as text.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
