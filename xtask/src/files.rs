//! Files: text as editors save it, writes that are never half done, locks, and fatship's folders.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::problem::Problem;
use crate::ui;

/// Reads a text file of at most `limit` bytes, in UTF-8, UTF-16 or Windows-1252, with any line ends.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    fs_err::File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let message = format!("{} is over the limit of {} KiB", path.display(), limit / 1024);
        return Err(Problem::new(message).help("check that it is the right file").into());
    }
    let encoding = match (Encoding::for_bom(&bytes), bytes.as_slice()) {
        (Some((encoding, _)), _) => encoding,
        (_, [1..=255, 0, ..]) => UTF_16LE,
        (_, [0, 1..=255, ..]) => UTF_16BE,
        _ if std::str::from_utf8(&bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (text, _, damaged) = encoding.decode(&bytes);
    if damaged || text.contains('\0') {
        let message = format!("{} is not a text file", path.display());
        return Err(Problem::new(message).help("save it as UTF-8").into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A temporary file in `dir` with the permissions that a new file would have.
pub fn temporary(dir: &Path) -> Result<tempfile::NamedTempFile> {
    fs_err::create_dir_all(dir)?;
    let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    let file = tempfile::Builder::new().prefix(TEMPORARY).make_in(dir, create);
    file.with_context(|| format!("cannot write in {}", dir.display()))
}

/// How the names of unfinished files start.
pub const TEMPORARY: &str = ".fatship-tmp";

/// Replaces a file in one step, so that a reader sees the old content or the new.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let cannot = || format!("cannot write {}", path.display());
    let mut file = temporary(path.parent().with_context(cannot)?)?;
    file.as_file_mut().write_all(bytes).with_context(cannot)?;
    file.persist(path).with_context(cannot)?;
    Ok(())
}

/// Waits for the lock file at `path`. The system frees it when the result is dropped or we die.
pub fn lock(path: &Path, what: &str) -> Result<File> {
    let cannot = || format!("cannot lock {}", path.display());
    fs_err::create_dir_all(path.parent().with_context(cannot)?)?;
    let file =
        File::options().append(true).read(true).create(true).open(path).with_context(cannot)?;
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

/// The compile cache.
pub fn cache_dir() -> Result<PathBuf> {
    own_dir("FATSHIP_CACHE", "cache")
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

/// The entries of a folder in order of name; none if it cannot be read.
pub fn children(dir: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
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
