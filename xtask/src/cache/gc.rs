//! The cache's size: what it holds, and removing what was used longest ago once it is over its limit.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use bytesize::ByteSize;
use fatship_packaging::atomic;
use walkdir::WalkDir;

use super::layout::Layout;
use super::names;
use super::usage::{IN_USE, age};
use crate::term::{self, Problem};
use crate::util::files;

pub const VARIABLE: &str = "FATSHIP_CACHE_SIZE";
const DEFAULT_LIMIT: ByteSize = ByteSize::gb(20);
/// A build launches thousands of compilers, and measuring the cache after each would slow it down.
const INTERVAL: Duration = Duration::from_secs(60);
/// No build keeps a scratch folder this long.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

/// What the limit covers. Nothing else in the cache's folder is ever removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    Compiled,
    Tree,
    Source,
    Failed,
}

impl ItemKind {
    pub const ALL: [Self; 4] = [Self::Compiled, Self::Tree, Self::Source, Self::Failed];

    pub fn json_name(self) -> &'static str {
        match self {
            Self::Compiled => "compiled",
            Self::Tree => "trees",
            Self::Source => "sources",
            Self::Failed => "failed",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Compiled => "compiled code",
            Self::Tree => "CMake's build trees",
            Self::Source => "fetched sources",
            Self::Failed => "archives that failed their test",
        }
    }
}

/// A file or folder that stays or goes as a whole.
pub struct Item {
    pub kind: ItemKind,
    pub bytes: u64,
    path: PathBuf,
    used: SystemTime,
}

/// The most that the cache may hold.
pub fn limit() -> Result<ByteSize> {
    let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_LIMIT);
    };
    let text = text.to_string_lossy();
    parse_size(&text)
        .map_err(|help| Problem::new(format!("{VARIABLE} is `{text}`")).help(help).into())
}

/// Reads a size. A bare number is refused, since whoever writes 20 does not mean bytes.
pub fn parse_size(text: &str) -> Result<ByteSize, &'static str> {
    let text = text.trim();
    let size = text.parse().ok().filter(|_| text == "0" || text.ends_with(char::is_alphabetic));
    size.ok_or("write a size with its unit, such as 20GB or 500MB")
}

/// The files at and under a path. Links are not followed.
fn files_in(path: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    let entries =
        WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    entries.filter_map(|entry| entry.metadata().ok().map(|data| (entry.into_path(), data)))
}

/// The size of a folder. A file with several hard links, as toolchains have, counts once.
pub fn bytes_in(path: &Path) -> u64 {
    #[cfg(unix)]
    let links = |metadata: &Metadata| std::os::unix::fs::MetadataExt::nlink(metadata).max(1);
    #[cfg(not(unix))]
    let links = |_: &Metadata| 1;
    files_in(path).map(|(_, metadata)| metadata.len() / links(&metadata)).sum()
}

/// Everything that the limit covers.
pub fn items(cache: &Layout) -> Vec<Item> {
    let mut items = Vec::new();
    for folder in cache.all_stores().iter().flat_map(|store| files::children(store)) {
        items.extend(each_file(ItemKind::Compiled, &folder, names::is_stored_file));
    }
    for (path, metadata) in files_in(&cache.ccache()).filter(|(path, _)| names::is_of_ccache(path))
    {
        let used = modified(&metadata);
        items.push(Item { kind: ItemKind::Compiled, bytes: metadata.len(), path, used });
    }
    items.extend(each_folder(ItemKind::Tree, &cache.trees(), names::is_tree));
    items.extend(each_folder(ItemKind::Source, &cache.sources(), names::is_source));
    items.extend(each_file(ItemKind::Failed, &cache.failed(), names::is_built_archive));
    items
}

fn each_file(kind: ItemKind, dir: &Path, is_own: fn(&Path) -> bool) -> Vec<Item> {
    let mut items = Vec::new();
    for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
        let path = entry.path();
        if let Ok(metadata) = entry.metadata()
            && metadata.is_file()
            && is_own(&path)
        {
            items.push(Item { kind, bytes: metadata.len(), path, used: modified(&metadata) });
        }
    }
    items
}

fn each_folder(kind: ItemKind, dir: &Path, is_own: fn(&Path) -> bool) -> Vec<Item> {
    let mut items = Vec::new();
    for path in files::children(dir) {
        if path.is_symlink() || !path.is_dir() || !is_own(&path) {
            continue;
        }
        if let Some(lock) = lock_of(kind, &path).and_then(|lock| lock.metadata().ok()) {
            let bytes = parts_of(kind, &path).iter().map(|part| bytes_in(part)).sum();
            items.push(Item { kind, bytes, path, used: modified(&lock) });
        }
    }
    items
}

/// The files and folders that go when the item at `path` is removed.
fn parts_of(kind: ItemKind, path: &Path) -> Vec<PathBuf> {
    if kind != ItemKind::Tree {
        return vec![path.to_owned()];
    }
    let parts = names::TREE_PARTS.iter().map(|name| path.join(name));
    parts.filter(|part| part.exists()).collect()
}

fn modified(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}

fn lock_of(kind: ItemKind, path: &Path) -> Option<PathBuf> {
    match kind {
        ItemKind::Tree => Some(path.join(IN_USE)),
        ItemKind::Source => Some(path.with_extension(IN_USE)),
        ItemKind::Compiled | ItemKind::Failed => None,
    }
}

impl Item {
    /// Takes its lock, if it has one. Fails if a build is using the item.
    fn lock(&self) -> Result<Option<File>> {
        let Some(path) = lock_of(self.kind, &self.path) else { return Ok(None) };
        let guard = File::options().append(true).read(true).open(path)?;
        guard.try_lock()?;
        Ok(Some(guard))
    }

    /// Removes the item. Its lock file stays, since another build may be waiting on it.
    fn remove(&self, trash: &Path) -> Result<()> {
        let Some(_guard) = self.lock()? else {
            return Ok(std::fs::remove_file(&self.path)?);
        };
        // Each part is moved out in one step, so that a kill never leaves half a folder in use.
        let trash = atomic::temporary_folder(trash)?;
        for (index, part) in parts_of(self.kind, &self.path).iter().enumerate() {
            std::fs::rename(part, trash.path().join(index.to_string()))?;
        }
        Ok(())
    }
}

/// Removes the temporary files and folders that killed builds have left.
pub fn remove_abandoned(cache: &Layout) {
    for old in files::children(&cache.scratch()) {
        let is_old = age(old.symlink_metadata()).is_some_and(|age| age > ABANDONED);
        if is_old && atomic::is_temporary(&old) {
            let _ = std::fs::remove_dir_all(&old).or_else(|_| std::fs::remove_file(&old));
        }
    }
    atomic::remove_abandoned(&cache.failed());
}

/// If the cache holds more than `limit`, brings it a tenth below that. Returns the bytes removed.
///
/// What is in use does not count, or one large tree would cost all the compiled code.
pub fn prune(cache: &Layout, limit: ByteSize) -> Result<u64> {
    remove_abandoned(cache);
    let mut items = items(cache);
    let limit = limit.as_u64();
    let sum = |items: &[Item]| items.iter().map(|item| item.bytes).sum::<u64>();
    // Asking whether an item is in use takes its lock for a moment, so it is not done without need.
    if sum(&items) > limit {
        items.retain(|item| item.bytes > 0 && item.lock().is_ok());
    }
    let total = sum(&items);
    if total <= limit {
        return Ok(0);
    }
    let trash = cache.scratch();
    items.sort_by_key(|item| item.used);
    let mut removed = 0;
    for item in &items {
        if total - removed <= limit - limit / 10 {
            break;
        }
        if item.remove(&trash).is_ok() {
            removed += item.bytes;
        }
    }
    Ok(removed)
}

/// Prunes the cache, unless that was done within the last minute.
pub fn prune_if_due(cache: &Layout, limit: ByteSize) {
    let is_recent = age(cache.pruned_stamp().metadata()).is_some_and(|age| age < INTERVAL);
    if !is_recent {
        prune_after_work(cache, limit);
    }
}

/// Prunes the cache, and says so if anything went. No build fails because of it.
pub fn prune_after_work(cache: &Layout, limit: ByteSize) {
    let stamp = cache.pruned_stamp();
    // A stamp is empty, so anything else of that name is the user's.
    let is_users = stamp.symlink_metadata().is_ok_and(|old| !old.is_file() || old.len() > 0);
    if !is_users && files::write_unsynced(&stamp, b"").is_err() {
        return;
    }
    if let Ok(removed @ 1..) = prune(cache, limit) {
        let removed = term::size(removed);
        let limit = term::size(limit.as_u64());
        term::step("Pruned", format_args!("{removed} from the cache, whose {VARIABLE} is {limit}"));
    }
}
