//! A fetched source's folder in the cache, with its locks and the record of what it holds.

use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use fatship_packaging::Digest;

use crate::cache::{Layout, usage};
use crate::util::files;

/// Shared locks, which keep sources from being pruned or changed until this program ends.
static IN_USE: Mutex<Vec<File>> = Mutex::new(Vec::new());

/// No other process fetches into the folder while this lives.
pub struct Slot {
    pub dir: PathBuf,
    _fetching: File,
}

impl Slot {
    pub fn open(key: Digest, name: &str) -> Result<Self> {
        // Short, for Windows' limit on paths. The file beside it has the whole hash.
        let dir = Layout::find()?.sources().join(key.short());
        Ok(Self { _fetching: files::lock(&dir.with_extension("fetching"), name)?, dir })
    }

    /// The hash of what the folder holds. It is empty unless that is whole.
    pub fn content(&self) -> String {
        let recorded = std::fs::read_to_string(self.dir.with_extension("sha256")).ok();
        recorded.filter(|_| self.dir.is_dir()).unwrap_or_default()
    }

    pub fn set_content(&self, hash: &str) -> Result<()> {
        Ok(files::write(&self.dir.with_extension("sha256"), hash.as_bytes())?)
    }

    /// Waits until no build uses the folder. None starts to while the result lives.
    pub fn wait_until_unused(&self, name: &str) -> Result<File> {
        files::lock(&self.dir.with_extension(usage::IN_USE), name)
    }

    /// Keeps the folder as it is until this program ends.
    pub fn keep(&self) -> Result<()> {
        let in_use = files::lock_file(&self.dir.with_extension(usage::IN_USE))?;
        in_use.lock_shared()?;
        usage::touch(&in_use);
        IN_USE.lock().unwrap_or_else(PoisonError::into_inner).push(in_use);
        Ok(())
    }
}
