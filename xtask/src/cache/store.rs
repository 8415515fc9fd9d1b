//! The store of compiled code, which `build` and `launch` share.
//!
//! Every file is replaced in one step and checked when it is read, so no lock is needed.
//!
//! - `units/<key>` lists what a compile gave under each state of its headers.
//! - `objects/<hash>` holds the code, and the records of those headers.
//! - `joined/<key>` names a fatbin that was made from several objects.
//! - `last/<name>` holds a unit's latest recipe, for `--explain`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::Result;
use fatship_packaging::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::hashes::{Hashes, changed_since};
use super::inputs::{Inputs, Scope};
use super::layout::Layout;
use super::usage;
use crate::util::files;

/// How many states of its headers a compile is remembered for.
const MAX_STATES: usize = 8;

/// A compile whose result can be stored.
pub trait Compile {
    /// How the compiler refuses.
    type Failure;

    /// The hash of all that is known of the compile before it runs.
    fn key(&self) -> Digest;

    fn scope(&self) -> Scope<'_>;

    /// Runs the compiler.
    fn run(&self) -> Result<Result<Compiled, Self::Failure>>;

    /// Whether what went into the key is still as it was at `start`.
    fn is_key_current(&self, start: SystemTime) -> Result<bool>;

    /// Whether the result is right only in the folder where it was made.
    fn is_bound_to_folder(&self, _compiled: &Compiled) -> bool {
        false
    }

    /// Whether the compiler's warnings are stored with the code.
    fn stores_diagnostics(&self) -> bool {
        true
    }
}

/// What a compiler has just made.
pub struct Compiled {
    pub code: Vec<u8>,
    /// Its warnings.
    pub diagnostics: String,
    /// The files that it read.
    pub read: Vec<PathBuf>,
}

/// A compile that has run, and what came of storing it.
pub struct Fresh {
    pub compiled: Compiled,
    /// The hash of its inputs' record, or `None` if it was not safe to store.
    pub stored: Result<Option<Digest>>,
}

/// A stored result whose inputs are unchanged.
pub struct Hit {
    pub code: Vec<u8>,
    pub diagnostics: String,
    pub inputs: Arc<Inputs>,
    /// The hash of the inputs' record.
    pub inputs_hash: Digest,
}

/// What a compile gave under one state of its headers.
#[derive(Serialize, Deserialize)]
struct StoredResult {
    inputs: Digest,
    object: Digest,
    #[serde(default, rename = "said", skip_serializing_if = "String::is_empty")]
    diagnostics: String,
    /// The one folder that it serves, if its code or its warnings name that folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    only_in: Option<PathBuf>,
}

/// The hash of a record of inputs, and the folders in which they are looked for.
type InputsInFolders = (Digest, Vec<PathBuf>);

pub struct Store {
    dir: PathBuf,
    /// Most units read the same headers, which are then checked once. `None` if they have changed.
    checked: Mutex<HashMap<InputsInFolders, Option<Arc<Inputs>>>>,
}

impl Store {
    pub fn open(cache: &Layout) -> Result<Self> {
        let dir = cache.store();
        fs_err::create_dir_all(&dir)?;
        Ok(Self { dir, checked: Mutex::default() })
    }

    /// The stored result, if it is intact and all its inputs are as they were.
    pub fn get(&self, compile: &impl Compile, hashes: &Hashes) -> Option<Hit> {
        let scope = compile.scope();
        for result in self.results(compile.key()) {
            if result.only_in.as_ref().is_some_and(|dir| dir != scope.dir) {
                continue;
            }
            if let Some(inputs) = self.unchanged_inputs(result.inputs, &scope, hashes)
                && let Some(code) = self.object(result.object)
            {
                let StoredResult { diagnostics, inputs: inputs_hash, .. } = result;
                return Some(Hit { code, diagnostics, inputs, inputs_hash });
            }
        }
        None
    }

    fn unchanged_inputs(
        &self,
        hash: Digest,
        scope: &Scope,
        hashes: &Hashes,
    ) -> Option<Arc<Inputs>> {
        let folders = scope.searched().into_iter().chain(scope.source.parent()).chain([scope.dir]);
        let folders = folders.map(Path::to_owned).collect();
        let check = || {
            let inputs = self.inputs(hash)?;
            let is_unchanged = inputs.changes(scope, hashes).next().is_none();
            is_unchanged.then(|| Arc::new(inputs))
        };
        let mut checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        checked.entry((hash, folders)).or_insert_with(check).clone()
    }

    /// Runs a compile, checks that its inputs held still meanwhile, and stores the result.
    pub fn compile<C: Compile>(
        &self,
        compile: &C,
        hashes: &Hashes,
    ) -> Result<Result<Fresh, C::Failure>> {
        let start = SystemTime::now();
        Ok(compile.run()?.map(|compiled| {
            let stored = self.put_if_steady(compile, &compiled, start, hashes);
            Fresh { compiled, stored }
        }))
    }

    /// Stores a result, and returns the hash of its inputs' record.
    ///
    /// Nothing is stored if a file was edited during the compile, since it is then unknown which
    /// content was compiled.
    fn put_if_steady(
        &self,
        compile: &impl Compile,
        compiled: &Compiled,
        start: SystemTime,
        hashes: &Hashes,
    ) -> Result<Option<Digest>> {
        let scope = compile.scope();
        // The files are hashed first, so that the checks below also cover the time that this takes.
        let inputs = Inputs::new(&scope, &compiled.read, hashes);
        let was_edited = |file: &PathBuf| changed_since(&scope.dir.join(file), start);
        if compiled.read.iter().any(was_edited) || !compile.is_key_current(start)? {
            return Ok(None);
        }
        let Some(inputs) = inputs?.filter(|inputs| !inputs.is_contested(scope.dir, start)) else {
            return Ok(None);
        };

        let mut result = StoredResult {
            inputs: self.put_object(&serde_json::to_vec(&inputs)?)?,
            object: self.put_object(&compiled.code)?,
            diagnostics: String::new(),
            only_in: compile.is_bound_to_folder(compiled).then(|| scope.dir.to_owned()),
        };
        if compile.stores_diagnostics() {
            result.diagnostics.clone_from(&compiled.diagnostics);
        }
        let inputs_hash = result.inputs;
        let mut results = self.results(compile.key());
        results.retain(|old| old.inputs != result.inputs || old.only_in != result.only_in);
        results.insert(0, result);
        results.truncate(MAX_STATES);
        files::write_unsynced(&self.path("units", compile.key()), &with_checksum(&results)?)?;
        Ok(Some(inputs_hash))
    }

    /// Returns what `join` gave for this key before, or else runs it.
    pub fn joined(&self, key: Digest, join: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let path = self.path("joined", key);
        if let Some(bytes) = read_checked(&path).and_then(|hash| self.object(hash)) {
            return Ok(bytes);
        }
        let bytes = join()?;
        // A cache that is full or read-only costs only time.
        if let Ok(hash) = self.put_object(&bytes) {
            let _ = files::write_unsynced(&path, &with_checksum(&hash)?);
        }
        Ok(bytes)
    }

    /// The record of inputs that has this hash.
    pub fn inputs(&self, hash: Digest) -> Option<Inputs> {
        serde_json::from_slice(&self.object(hash)?).ok()
    }

    /// What was last noted under a name.
    pub fn last<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        read_checked(&self.path("last", Digest::of(name.as_bytes())))
    }

    pub fn set_last(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.path("last", Digest::of(name.as_bytes()));
        let bytes = with_checksum(value)?;
        if usage::read(&path).as_ref() != Some(&bytes) {
            files::write_unsynced(&path, &bytes)?;
        }
        Ok(())
    }

    fn put_object(&self, bytes: &[u8]) -> Result<Digest> {
        let hash = Digest::of(bytes);
        files::write_unsynced(&self.path("objects", hash), bytes)?;
        Ok(hash)
    }

    fn object(&self, hash: Digest) -> Option<Vec<u8>> {
        usage::read(&self.path("objects", hash)).filter(|bytes| Digest::of(bytes) == hash)
    }

    fn results(&self, key: Digest) -> Vec<StoredResult> {
        read_checked(&self.path("units", key)).unwrap_or_default()
    }

    fn path(&self, folder: &str, name: Digest) -> PathBuf {
        self.dir.join(folder).join(name.to_string())
    }
}

/// JSON after a line with its own hash, so that damage which still parses is noticed.
fn with_checksum(value: &impl Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_string(value)?;
    Ok(format!("{}\n{json}", Digest::of(json.as_bytes())).into_bytes())
}

/// Reads what [`with_checksum`] wrote, unless it is damaged.
fn read_checked<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let text = String::from_utf8(usage::read(path)?).ok()?;
    let (checksum, json) = text.split_once('\n')?;
    if checksum.parse() != Ok(Digest::of(json.as_bytes())) {
        return None;
    }
    serde_json::from_str(json).ok()
}
