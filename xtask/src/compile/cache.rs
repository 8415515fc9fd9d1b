//! The compile cache. Every file is replaced in one step and checked when read, so no lock is needed.
//!
//! `units/<key>` lists what a recipe gave under each set of headers; `objects/<hash>` holds the
//! code and those sets; `joined/<key>` holds fatbins; `last/<name>` holds each unit's latest recipe,
//! for `--explain`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use fatship_packaging::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::hashes::Hashes;
use super::inputs::{Inputs, Scope};
use super::recipe::{Recipe, Unit};
use crate::{files, upkeep};

/// How many states of its headers a recipe is remembered for.
const STATES: usize = 8;

#[derive(Serialize, Deserialize)]
struct Entry {
    inputs: Digest,
    object: Digest,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    said: String,
    /// The one folder that it serves, if its code or its words name that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    only_in: Option<PathBuf>,
}

/// What a compile gave.
pub struct Hit {
    pub code: Vec<u8>,
    /// The compiler's warnings.
    pub said: String,
    pub inputs: Arc<Inputs>,
    digest: Digest,
}

/// A record of inputs, and the folders that were searched for their namesakes.
type Question = (Digest, Vec<PathBuf>);

pub struct Cache {
    dir: PathBuf,
    /// Most units read the same headers, which are then checked once. `None` if they have changed.
    verdicts: Mutex<HashMap<Question, Option<Arc<Inputs>>>>,
}

impl Cache {
    pub fn open(root: &Path) -> Result<Self> {
        // The number is the format's version.
        let dir = root.join("compile-2");
        fs_err::create_dir_all(&dir)?;
        Ok(Self { dir, verdicts: Mutex::default() })
    }

    /// The unit's code, if it was compiled from exactly these inputs and is intact.
    pub fn find(&self, unit: &Unit, hashes: &Hashes) -> Option<Vec<u8>> {
        let hit = self.get(unit.key, &unit.scope(), hashes)?;
        // A read-only cache still serves; it only explains less.
        let _ = self.remember(unit, hit.digest);
        Some(hit.code)
    }

    pub fn store(&self, unit: &Unit, inputs: &Inputs, code: &[u8]) -> Result<()> {
        self.remember(unit, self.put(unit.key, inputs, code, "", None)?)
    }

    /// The result for a key whose inputs are still as they were.
    pub fn get(&self, key: Digest, scope: &Scope, hashes: &Hashes) -> Option<Hit> {
        let folders: Vec<PathBuf> = scope
            .searched()
            .into_iter()
            .chain(scope.source.parent())
            .chain([scope.dir])
            .map(Path::to_owned)
            .collect();
        let mut entries = self
            .entries(key)
            .into_iter()
            .filter(|entry| entry.only_in.as_ref().is_none_or(|dir| dir == scope.dir));
        entries.find_map(|entry| {
            let check = || {
                self.inputs(entry.inputs)
                    .filter(|inputs| inputs.changes(scope, hashes).next().is_none())
                    .map(Arc::new)
            };
            let mut verdicts = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
            let inputs =
                verdicts.entry((entry.inputs, folders.clone())).or_insert_with(check).clone()?;
            Some(Hit {
                code: self.object(entry.object)?,
                said: entry.said,
                inputs,
                digest: entry.inputs,
            })
        })
    }

    /// Gives the hash of the inputs' record.
    pub fn put(
        &self,
        key: Digest,
        inputs: &Inputs,
        code: &[u8],
        said: &str,
        only_in: Option<&Path>,
    ) -> Result<Digest> {
        let (inputs, object) = (self.keep(&serde_json::to_vec(inputs)?)?, self.keep(code)?);
        let mut entries = self.entries(key);
        entries.retain(|old| (old.inputs, old.only_in.as_deref()) != (inputs, only_in));
        entries.insert(
            0,
            Entry { inputs, object, said: said.to_owned(), only_in: only_in.map(Path::to_owned) },
        );
        entries.truncate(STATES);
        files::write_unsynced(&self.path("units", key), &seal(&entries)?)?;
        Ok(inputs)
    }

    /// What `join` gave for this key before, or else gives now.
    pub fn joined(&self, key: Digest, join: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let path = self.path("joined", key);
        if let Some(bytes) = unseal(&path).and_then(|digest| self.object(digest)) {
            return Ok(bytes);
        }
        let bytes = join()?;
        let _ =
            self.keep(&bytes).and_then(|digest| Ok(files::write_unsynced(&path, &seal(&digest)?)?));
        Ok(bytes)
    }

    fn keep(&self, bytes: &[u8]) -> Result<Digest> {
        let digest = Digest::of(bytes);
        files::write_unsynced(&self.path("objects", digest), bytes)?;
        Ok(digest)
    }

    fn object(&self, digest: Digest) -> Option<Vec<u8>> {
        upkeep::read(&self.path("objects", digest)).filter(|bytes| Digest::of(bytes) == digest)
    }

    fn inputs(&self, digest: Digest) -> Option<Inputs> {
        serde_json::from_slice(&self.object(digest)?).ok()
    }

    /// Why a unit that was not found has to be compiled.
    pub fn explain(&self, unit: &Unit, hashes: &Hashes) -> String {
        const SHOWN: usize = 4;
        let Some((recipe, inputs)) = unseal::<(Recipe, Digest)>(&self.last(unit)) else {
            return "not compiled for this arch before".into();
        };
        let mut changes = unit.recipe.changes(&recipe, unit.source);
        if let Some(inputs) = self.inputs(inputs) {
            changes.extend(inputs.changes(&unit.scope(), hashes));
        }
        match changes.len() {
            0 => "its cache entry is missing or damaged".into(),
            1..=SHOWN => changes.join(", "),
            n => format!("{}, and {} more", changes[..SHOWN].join(", "), n - SHOWN),
        }
    }

    fn remember(&self, unit: &Unit, inputs: Digest) -> Result<()> {
        let (path, bytes) = (self.last(unit), seal(&(&unit.recipe, inputs))?);
        if upkeep::read(&path).is_some_and(|old| old == bytes) {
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
    let text = String::from_utf8(upkeep::read(path)?).ok()?;
    let (digest, json) = text.split_once('\n')?;
    (digest.parse() == Ok(Digest::of(json.as_bytes()))).then(|| serde_json::from_str(json).ok())?
}
