//! Hashes of files' content. A file's times never enter a key: they only tell when to hash it again.

use std::collections::HashMap;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use crate::util::files;

/// Files from this size on, compilers mostly, are remembered from one run to the next.
const LARGE: u64 = 1 << 20;
/// A file this fresh could change again within one tick of a coarse file system clock.
const SETTLED: Duration = Duration::from_secs(2);

/// The metadata of a file that changes when its content does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    modified: SystemTime,
    /// On Unix, the inode and its change time, which no program can set back.
    node: (u64, i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> io::Result<Self> {
        #[cfg(unix)]
        let node = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let node = (0, 0, 0);
        Ok(Self { size: metadata.len(), modified: metadata.modified()?, node })
    }
}

type Known = HashMap<PathBuf, (Stamp, Digest)>;

/// Hashes files, and reads each one again only if its stamp has changed.
pub struct Hashes {
    /// The file in which hashes are kept between runs.
    path: PathBuf,
    /// What that file held when it was opened.
    saved: Known,
    known: Mutex<Known>,
}

impl Hashes {
    pub fn open(cache: &Layout) -> Self {
        let path = cache.hashes_file();
        let saved: Known = std::fs::read(&path)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default();
        Self { path, known: Mutex::new(saved.clone()), saved }
    }

    pub fn of(&self, path: &Path) -> io::Result<Digest> {
        let stamp = Stamp::of(&fs_err::metadata(path)?)?;
        let known = self.known.lock().ok().and_then(|known| known.get(path).copied());
        if let Some((_, digest)) = known.filter(|(old, _)| *old == stamp) {
            return Ok(digest);
        }
        let digest = Digest::of_file(path)?;
        if stamp.modified.elapsed().is_ok_and(|age| age > SETTLED)
            && let Ok(mut known) = self.known.lock()
        {
            known.insert(path.to_owned(), (stamp, digest));
        }
        Ok(digest)
    }

    /// Keeps the large files' hashes for the next run. Failing to costs only time.
    pub fn save(&self) {
        let mut known = self.known.lock().map(|known| known.clone()).unwrap_or_default();
        known.retain(|path, (stamp, _)| stamp.size >= LARGE && path.exists());
        if known != self.saved
            && let Ok(bytes) = serde_json::to_vec(&known)
        {
            let _ = files::write(&self.path, &bytes);
        }
    }
}
