//! Notes when a file of the cache was used, so that pruning can remove the oldest first.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// The name of a tree's lock file, and the extension of a source's. It is locked while a build uses
/// the tree or the source, and is as old as the last use.
pub const IN_USE: &str = "lock";

/// A use is not noted again within this time, which is close enough to order the files.
const PRECISION: Duration = Duration::from_secs(60);

/// The time since a file was last written or noted as used.
pub fn age(metadata: io::Result<Metadata>) -> Option<Duration> {
    metadata.ok()?.modified().ok()?.elapsed().ok()
}

/// Notes that a file was used.
pub fn touch(file: &File) {
    if age(file.metadata()).is_some_and(|age| age > PRECISION) {
        let _ = file.set_modified(SystemTime::now());
    }
}

/// Reads a file, which counts as a use.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    // Windows sets times only through a handle that may write. A read-only cache still serves.
    let opened = File::options().read(true).write(cfg!(windows)).open(path);
    let mut file = opened.or_else(|_| File::open(path)).ok()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    touch(&file);
    Some(bytes)
}
