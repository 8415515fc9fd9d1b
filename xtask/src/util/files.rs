//! Files: patterns, locks and scripts.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use fatship_packaging::atomic::{write, write_unsynced};
pub use fatship_packaging::folder::{children, name_of};
pub use fatship_packaging::text::read as read_text;

use crate::term;
use crate::term::Problem;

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
            term::step("Waiting", format_args!("for another fatship that is using {what}"));
            file.lock().with_context(cannot)?;
        }
        Err(TryLockError::Error(error)) => return Err(error).with_context(cannot),
    }
    Ok(file)
}

/// Replaces a file that fatship has written before. If `path` is a link to it, the link stays.
pub fn update(path: &Path, content: &[u8]) -> Result<()> {
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if target.is_symlink() {
        let problem = Problem::new(format!("{} is a broken link", path.display()));
        return Err(problem.help("restore the file that it leads to, or delete it").into());
    }
    Ok(write(&target, content)?)
}

/// Whether `path` is `other` or lies within it, once links are followed. Neither need exist.
pub fn is_within(path: &Path, other: &Path) -> bool {
    resolved(path).starts_with(resolved(other))
}

/// The absolute path, with the links followed in as much of it as exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for start in path.ancestors() {
        if let Ok(real) = dunce::canonicalize(start)
            && let Ok(rest) = path.strip_prefix(start)
        {
            return real.join(rest);
        }
    }
    path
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

/// The files and folders that a pattern matches from `dir`, in order.
pub fn matching(dir: &Path, pattern: &str) -> Result<Vec<PathBuf>, Problem> {
    if dir.join(pattern).exists() {
        return Ok(vec![dir.join(pattern)]);
    }
    let Some(base) = dir.to_str() else {
        return Err(Problem::new(format!("the path {} is not Unicode", dir.display())));
    };
    let whole = Path::new(&glob::Pattern::escape(base)).join(pattern);
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let paths = glob::glob_with(&whole.to_string_lossy(), options)
        .map_err(|error| Problem::new(format!("`{pattern}` is not a pattern: {}", error.msg)))?;
    paths.collect::<Result<_, _>>().map_err(|error| Problem::new(error.to_string()))
}

/// Removes a folder, if it is there.
pub fn remove_folder(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs_err::remove_dir_all(dir)?;
    }
    Ok(())
}

/// Makes `at` a link to `target`, in one step, and returns it. On Windows, it returns `target`.
pub fn link(target: &Path, at: PathBuf) -> Result<PathBuf> {
    #[cfg(unix)]
    if std::fs::read_link(&at).ok().as_deref() != Some(target) {
        let dir = at.with_file_name("");
        fs_err::create_dir_all(&dir)?;
        let made = tempfile::Builder::new()
            .make_in(dir, |path| std::os::unix::fs::symlink(target, path))?;
        made.persist(&at)
            .map_err(|failed| failed.error)
            .with_context(|| format!("cannot write {}", at.display()))?;
    }
    Ok(if cfg!(unix) { at } else { target.to_owned() })
}
