//! The list of results that is stored under a compile's key, here or in a shared cache.

use std::collections::BTreeMap;

use anyhow::Result;
use fatship_packaging::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::roots::Roots;

/// How many states of its headers a compile is remembered for.
const MAX_STATES: usize = 8;

/// Names a file by its content.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob {
    pub hash: Digest,
    pub size: u64,
}

impl Blob {
    pub fn of(bytes: &[u8]) -> Self {
        Self { hash: Digest::of(bytes), size: bytes.len() as u64 }
    }
}

/// What a compile gave under one state of its headers.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredResult {
    /// The record of its inputs.
    pub inputs: Blob,
    pub object: Blob,
    pub diagnostics: String,
    /// By their numbers, the roots that must be just these folders for the result to be right.
    pub bound: BTreeMap<usize, String>,
    /// If it was derived from a sibling's code, the name of the note that would revoke it.
    pub revoked_by: Option<Digest>,
}

impl StoredResult {
    pub fn holds_for(&self, roots: &Roots) -> bool {
        self.bound.iter().all(|(number, folder)| roots.get(*number) == Some(folder))
    }

    /// Puts this first in a list, in place of any result for the same inputs.
    pub fn add_to(&self, results: &mut Vec<Self>) {
        results.retain(|old| old.inputs != self.inputs || old.bound != self.bound);
        results.insert(0, self.clone());
        results.truncate(MAX_STATES);
    }
}

/// JSON after a line with its checksum, so that damage which still parses is noticed.
///
/// The checksum covers the key, so that a file under the wrong name is noticed too.
pub fn encode(key: Digest, value: &impl Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_string(value)?;
    Ok(format!("{}\n{json}", checksum(key, &json)).into_bytes())
}

/// Reads what [`encode`] wrote, unless it is damaged.
pub fn decode<T: DeserializeOwned>(key: Digest, bytes: &[u8]) -> Option<T> {
    let (written, json) = str::from_utf8(bytes).ok()?.split_once('\n')?;
    if written.parse() != Ok(checksum(key, json)) {
        return None;
    }
    serde_json::from_str(json).ok()
}

fn checksum(key: Digest, json: &str) -> Digest {
    Digest::of(&[&key.0, json.as_bytes()].concat())
}
