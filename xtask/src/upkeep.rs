//! The cache's size: what it holds, and removing what was used longest ago once it is over its limit.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use bytesize::ByteSize;
use walkdir::WalkDir;

use crate::problem::Problem;
use crate::{files, ui};

pub const VARIABLE: &str = "FATSHIP_CACHE_SIZE";
const DEFAULT_LIMIT: ByteSize = ByteSize::gb(20);
/// A build launches thousands of compilers, and measuring the cache after each would show.
const INTERVAL: Duration = Duration::from_secs(60);
/// No build keeps a scratch folder this long.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);
/// In a tree or beside a source: locked while a build uses it, and as old as its last use.
pub const IN_USE: &str = "lock";

/// What the limit covers. Nothing else in the cache's folder is ever removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Compiled,
    Tree,
    Source,
    Failed,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Compiled, Self::Tree, Self::Source, Self::Failed];

    /// Its name in JSON, and in words.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Compiled => ("compiled", "compiled code"),
            Self::Tree => ("trees", "CMake's build trees"),
            Self::Source => ("sources", "fetched sources"),
            Self::Failed => ("failed", "archives that failed their test"),
        }
    }
}

/// A file or folder that stays or goes as a whole.
pub struct Item {
    pub kind: Kind,
    pub bytes: u64,
    path: PathBuf,
    used: SystemTime,
}

pub fn limit() -> Result<ByteSize> {
    let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_LIMIT);
    };
    let text = text.to_string_lossy();
    size(&text).map_err(|help| Problem::new(format!("{VARIABLE} is `{text}`")).help(help).into())
}

/// A bare number is refused: whoever writes 20 hardly means bytes.
pub fn size(text: &str) -> Result<ByteSize, &'static str> {
    let text = text.trim();
    let size = text.parse().ok().filter(|_| text == "0" || text.ends_with(char::is_alphabetic));
    size.ok_or("write a size with its unit, such as 20GB or 500MB")
}

pub fn show(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

/// The files at and under a path. Links are not followed.
fn files_in(path: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> + use<> {
    let entries = WalkDir::new(path).into_iter().flatten().filter(|e| e.file_type().is_file());
    entries.filter_map(|entry| entry.metadata().ok().map(|data| (entry.into_path(), data)))
}

/// A file with several names, as toolchains have, counts once.
pub fn bytes_in(path: &Path) -> u64 {
    #[cfg(unix)]
    let names = |data: &Metadata| std::os::unix::fs::MetadataExt::nlink(data).max(1);
    #[cfg(not(unix))]
    let names = |_: &Metadata| 1;
    files_in(path).map(|(_, data)| data.len() / names(&data)).sum()
}

pub fn items(root: &Path) -> Vec<Item> {
    let time = |data: &Metadata| data.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    let each_file = |kind, dir: &Path| {
        files_in(dir).map(move |(path, data)| Item {
            kind,
            bytes: data.len(),
            path,
            used: time(&data),
        })
    };
    let each_folder = |kind, name: &str| {
        files::children(&root.join(name)).into_iter().filter_map(move |path| {
            let used = time(&std::fs::metadata(lock_of(kind, &path)?).ok()?);
            Some(Item { kind, bytes: bytes_in(&path), path, used })
        })
    };
    // Earlier formats are never read, so they are the first to go.
    let is_format = |dir: &PathBuf| {
        let name = files::name_of(dir);
        name.strip_prefix("compile-").is_some_and(|version| version.parse::<u32>().is_ok())
    };
    let formats = files::children(root).into_iter().filter(is_format);
    (formats.flat_map(|dir| each_file(Kind::Compiled, &dir)))
        .chain(each_folder(Kind::Tree, "cmake"))
        .chain(each_folder(Kind::Source, "sources").filter(|item| item.path.is_dir()))
        .chain(each_file(Kind::Failed, &root.join("failed")))
        .collect()
}

fn lock_of(kind: Kind, path: &Path) -> Option<PathBuf> {
    match kind {
        Kind::Tree => Some(path.join(IN_USE)),
        Kind::Source => Some(path.with_extension(IN_USE)),
        Kind::Compiled | Kind::Failed => None,
    }
}

impl Item {
    /// Fails if a build is using it.
    fn lock(&self) -> Result<Option<File>> {
        let Some(path) = lock_of(self.kind, &self.path) else { return Ok(None) };
        let guard = File::options().append(true).read(true).open(path)?;
        guard.try_lock()?;
        Ok(Some(guard))
    }

    /// Its lock file stays, since another build may be waiting on it.
    fn remove(&self, bin: &Path) -> Result<()> {
        let Some(_guard) = self.lock()? else {
            return Ok(std::fs::remove_file(&self.path)?);
        };
        let lock = self.path.join(IN_USE);
        let parts = match self.kind {
            Kind::Tree => files::children(&self.path),
            _ => vec![self.path.clone()],
        };
        // Moved out in one step each, so that no kill leaves half a folder to be taken for whole.
        let bin = tempfile::tempdir_in(bin)?;
        for (index, part) in parts.iter().filter(|part| **part != lock).enumerate() {
            std::fs::rename(part, bin.path().join(index.to_string()))?;
        }
        Ok(())
    }
}

fn age(metadata: std::io::Result<Metadata>) -> Option<Duration> {
    metadata.ok()?.modified().ok()?.elapsed().ok()
}

/// Removes what killed builds left in the scratch folder.
pub fn sweep(root: &Path) {
    for old in files::children(&root.join("scratch")) {
        if age(old.metadata()).is_some_and(|age| age > ABANDONED) {
            let _ = std::fs::remove_dir_all(&old).or_else(|_| std::fs::remove_file(&old));
        }
    }
}

/// If the cache holds more than `limit`, brings it a tenth below that. Gives the bytes removed.
///
/// What is in use does not count, or one large tree would cost all the compiled code.
pub fn prune(root: &Path, limit: ByteSize) -> Result<u64> {
    sweep(root);
    let (mut items, limit) = (items(root), limit.as_u64());
    let sum = |items: &[Item]| items.iter().map(|item| item.bytes).sum::<u64>();
    // Only then, since asking takes each lock for a moment.
    if sum(&items) > limit {
        items.retain(|item| item.bytes > 0 && item.lock().is_ok());
    }
    let total = sum(&items);
    if total <= limit {
        return Ok(0);
    }
    let bin = root.join("scratch");
    fs_err::create_dir_all(&bin)?;
    items.sort_by_key(|item| item.used);
    let mut removed = 0;
    for item in &items {
        if total - removed <= limit - limit / 10 {
            break;
        }
        removed += item.remove(&bin).map_or(0, |()| item.bytes);
    }
    Ok(removed)
}

/// Prunes after work, if that is `urgent` or was not done lately. No build fails for it.
pub fn tidy(root: &Path, limit: ByteSize, urgent: bool) {
    let stamp = root.join("pruned");
    let is_recent = age(stamp.metadata()).is_some_and(|age| age < INTERVAL);
    if (is_recent && !urgent) || files::write_unsynced(&stamp, b"").is_err() {
        return;
    }
    if let Ok(removed @ 1..) = prune(root, limit) {
        let (removed, limit) = (show(removed), show(limit.as_u64()));
        ui::step("Pruned", format_args!("{removed} from the cache, whose {VARIABLE} is {limit}"));
    }
}

/// Notes that a file of the cache was used. Once in a while is enough to order them.
pub fn touch(file: &File) {
    if age(file.metadata()).is_some_and(|age| age > INTERVAL) {
        let _ = file.set_modified(SystemTime::now());
    }
}

/// Reads a file of the cache, which counts as a use.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    // Windows sets times only through a handle that may write. A read-only cache still serves.
    let opened = File::options().read(true).write(cfg!(windows)).open(path);
    let (mut file, mut bytes) = (opened.or_else(|_| File::open(path)).ok()?, Vec::new());
    std::io::Read::read_to_end(&mut file, &mut bytes).ok()?;
    touch(&file);
    Some(bytes)
}
