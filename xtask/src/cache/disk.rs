//! The store's files on this machine.
//!
//! Every file is replaced in one step and checked when it is read, so no lock is needed.
//! A cache that is full or read-only costs only time, so a failure to write is ignored.

use std::path::PathBuf;

use anyhow::Result;
use fatship_packaging::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::entry::{self, Blob, StoredResult};
use super::layout::Layout;
use super::usage;
use crate::util::files;

/// Lists what a compile gave under each state of its headers.
const UNITS: &str = "units";
/// Holds the code, and the records of those headers.
const OBJECTS: &str = "objects";
/// Names the result of work that depends on its key alone.
const MEMOS: &str = "memos";
/// Holds small values under a name, such as a unit's latest recipe.
const NOTES: &str = "notes";

pub struct Disk {
    dir: PathBuf,
}

impl Disk {
    pub fn new(cache: &Layout) -> Self {
        Self { dir: cache.store() }
    }

    pub fn results(&self, key: Digest) -> Vec<StoredResult> {
        self.read(UNITS, key).unwrap_or_default()
    }

    pub fn add_result(&self, key: Digest, result: &StoredResult) {
        let mut results = self.results(key);
        result.add_to(&mut results);
        self.write(UNITS, key, &results);
    }

    pub fn object(&self, blob: Blob) -> Option<Vec<u8>> {
        usage::read(&self.path(OBJECTS, blob.hash)).filter(|bytes| Blob::of(bytes) == blob)
    }

    pub fn put_object(&self, bytes: &[u8]) -> Blob {
        let blob = Blob::of(bytes);
        let _ = files::write_unsynced(&self.path(OBJECTS, blob.hash), bytes);
        blob
    }

    /// Returns what `make` gave for this key before, or else runs it.
    pub fn memo(&self, key: Digest, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        if let Some(bytes) = self.read(MEMOS, key).and_then(|blob| self.object(blob)) {
            return Ok(bytes);
        }
        let bytes = make()?;
        self.write(MEMOS, key, &self.put_object(&bytes));
        Ok(bytes)
    }

    pub fn note<T: DeserializeOwned>(&self, name: Digest) -> Option<T> {
        self.read(NOTES, name)
    }

    pub fn set_note(&self, name: Digest, value: &impl Serialize) {
        self.write(NOTES, name, value);
    }

    fn read<T: DeserializeOwned>(&self, folder: &str, key: Digest) -> Option<T> {
        entry::decode(key, &usage::read(&self.path(folder, key))?)
    }

    fn write(&self, folder: &str, key: Digest, value: &impl Serialize) {
        let path = self.path(folder, key);
        if let Ok(bytes) = entry::encode(key, value)
            && usage::read(&path).as_ref() != Some(&bytes)
        {
            let _ = files::write_unsynced(&path, &bytes);
        }
    }

    fn path(&self, folder: &str, name: Digest) -> PathBuf {
        self.dir.join(folder).join(name.to_string())
    }
}
