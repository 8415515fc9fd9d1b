//! The compile cache. Every file is replaced in one step and checked when read, so no lock is needed.
//!
//! `units/<key>` lists what a recipe gave under each set of headers; `objects/<hash>` holds the
//! code; `last/<name>` holds each unit's latest recipe, for `--explain`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use fatship_packaging::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::hashes::Hashes;
use super::recipe::{Inputs, Recipe, Unit};
use crate::files;

/// How many states of its headers a recipe is remembered for.
const STATES: usize = 8;
/// A scratch folder this old belongs to a build that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Inputs,
    object: Digest,
}

pub struct Cache {
    dir: PathBuf,
}

/// A folder in the cache for work in progress, which goes when it is dropped.
pub fn scratch() -> Result<tempfile::TempDir> {
    let dir = files::cache_dir()?.join("scratch");
    fs_err::create_dir_all(&dir)?;
    Ok(tempfile::tempdir_in(dir)?)
}

impl Cache {
    pub fn open(root: &Path) -> Result<Self> {
        for old in files::children(&root.join("scratch")) {
            if fs_err::metadata(&old)
                .and_then(|m| m.modified())
                .is_ok_and(|t| t.elapsed().is_ok_and(|age| age > ABANDONED))
            {
                let _ = std::fs::remove_dir_all(&old).or_else(|_| std::fs::remove_file(&old));
            }
        }
        // The number is the format's version.
        let dir = root.join("compile-1");
        fs_err::create_dir_all(&dir)?;
        Ok(Self { dir })
    }

    /// The unit's code, if it was compiled from exactly these inputs and is intact.
    pub fn find(&self, unit: &Unit, hashes: &Hashes) -> Option<Vec<u8>> {
        let entry = self
            .entries(unit.key)
            .into_iter()
            .find(|entry| entry.inputs.changes(unit, hashes).next().is_none())?;
        let code = std::fs::read(self.path("objects", entry.object))
            .ok()
            .filter(|code| Digest::of(code) == entry.object)?;
        // A read-only cache still serves; it only explains less.
        let _ = self.remember(unit, &entry.inputs);
        Some(code)
    }

    pub fn store(&self, unit: &Unit, inputs: Inputs, code: &[u8]) -> Result<()> {
        let object = Digest::of(code);
        files::write_unsynced(&self.path("objects", object), code)?;
        self.remember(unit, &inputs)?;
        let mut entries = self.entries(unit.key);
        entries.retain(|entry| entry.inputs != inputs);
        entries.insert(0, Entry { inputs, object });
        entries.truncate(STATES);
        Ok(files::write_unsynced(&self.path("units", unit.key), &seal(&entries)?)?)
    }

    /// Why a unit that was not found has to be compiled.
    pub fn explain(&self, unit: &Unit, hashes: &Hashes) -> String {
        const SHOWN: usize = 4;
        let Some((recipe, inputs)) = unseal::<(Recipe, Inputs)>(&self.last(unit)) else {
            return "not compiled for this arch before".into();
        };
        let mut changes = unit.recipe.changes(&recipe, unit.source);
        changes.extend(inputs.changes(unit, hashes));
        match changes.len() {
            0 => "its cache entry is missing or damaged".into(),
            1..=SHOWN => changes.join(", "),
            n => format!("{}, and {} more", changes[..SHOWN].join(", "), n - SHOWN),
        }
    }

    fn remember(&self, unit: &Unit, inputs: &Inputs) -> Result<()> {
        let (path, bytes) = (self.last(unit), seal(&(&unit.recipe, inputs))?);
        if std::fs::read(&path).is_ok_and(|old| old == bytes) {
            Ok(())
        } else {
            Ok(files::write_unsynced(&path, &bytes)?)
        }
    }

    fn entries(&self, key: Digest) -> Vec<Entry> {
        unseal(&self.path("units", key)).unwrap_or_default()
    }

    fn last(&self, unit: &Unit) -> PathBuf {
        self.path(
            "last",
            Digest::of(format!("{} {} {unit}", unit.dir.display(), unit.toolchain).as_bytes()),
        )
    }

    fn path(&self, kind: &str, name: Digest) -> PathBuf {
        self.dir.join(kind).join(name.to_string())
    }
}

/// JSON behind its own hash, so that damage which still parses is noticed.
fn seal(value: &impl Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_string(value)?;
    Ok(format!("{}\n{json}", Digest::of(json.as_bytes())).into_bytes())
}

fn unseal<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let text = std::fs::read_to_string(path).ok()?;
    let (digest, json) = text.split_once('\n')?;
    (digest.parse() == Ok(Digest::of(json.as_bytes()))).then(|| serde_json::from_str(json).ok())?
}
