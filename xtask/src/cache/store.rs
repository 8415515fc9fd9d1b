//! Looks up and stores the result of a compile, for `build` and `launch` alike.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::Result;
use fatship_packaging::Digest;

use super::disk::Disk;
use super::entry::{Blob, StoredResult};
use super::hashes::Hashes;
use super::inputs::Inputs;
use super::layout::Layout;
use super::remote::Remote;
use super::roots::Roots;
use super::scope::{Listing, Scope, folder_of};
use super::traces::Traces;
use super::watch::Watch;

/// A compile whose result can be stored.
pub trait Compile {
    /// How the compiler refuses.
    type Failure;

    /// The hash of all that is known of the compile before it runs.
    fn key(&self) -> Digest;

    fn scope(&self) -> Scope<'_>;

    /// Runs the compiler.
    fn run(&self) -> Result<Result<Compiled, Self::Failure>>;

    /// Whether what went into the key is still as it was when the watch began.
    fn is_key_current(&self, watch: &Watch) -> Result<bool>;

    /// The roots that the result may depend on, although no search finds their names in it.
    fn hidden_roots(&self, _compiled: &Compiled, _traces: &Traces) -> BTreeSet<usize> {
        BTreeSet::new()
    }
}

/// What a compiler has just made.
pub struct Compiled {
    pub code: Vec<u8>,
    /// Its warnings.
    pub diagnostics: String,
    pub listing: Listing,
}

/// A result with the content of its files.
pub struct Record {
    pub result: StoredResult,
    pub code: Vec<u8>,
    pub inputs: Arc<Inputs>,
}

/// Why a result is not stored.
#[derive(Debug, Clone, Copy)]
pub enum NotStored {
    Changed,
    Unwatchable,
}

impl std::fmt::Display for NotStored {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Changed => "one of its files changed during the compile",
            Self::Unwatchable => {
                "it has an input that cannot be watched, such as `__DATE__`, `.incbin` or `__has_include(MACRO)`"
            }
        })
    }
}

/// Values that are each made by the first thread that asks for them.
type Memo<K, V> = Mutex<HashMap<K, Arc<OnceLock<V>>>>;

/// The hash of a record of inputs, the roots that it is read with, and the source's folder.
type InputsInPlace = (Digest, Roots, String);

/// The hash of all that a scan of a compile's text depends on, and the roots that it looks for.
type TextsInPlace = (Digest, Roots);

pub struct Store<'a> {
    pub disk: Disk,
    pub hashes: Hashes,
    remote: Option<&'a Remote>,
    /// Most units read the same headers, which are then checked once. `None` if they have changed.
    checked: Memo<InputsInPlace, Option<Arc<Inputs>>>,
    /// Likewise, a source's files are scanned once for all its archs.
    scanned: Memo<TextsInPlace, Option<Arc<Traces>>>,
}

impl<'a> Store<'a> {
    pub fn open(cache: &Layout, remote: Option<&'a Remote>) -> Self {
        Self {
            disk: Disk::new(cache),
            hashes: Hashes::open(cache),
            remote,
            checked: Mutex::default(),
            scanned: Mutex::default(),
        }
    }

    pub fn has_remote(&self) -> bool {
        self.remote.is_some()
    }

    /// A stored result that is intact and acceptable, and whose inputs are all as they were.
    pub fn get(
        &self,
        key: Digest,
        scope: &Scope,
        is_acceptable: impl Fn(&StoredResult) -> bool,
    ) -> Option<Record> {
        let first_of = |results: Vec<StoredResult>, remote| {
            let mut results = results.into_iter().filter(&is_acceptable);
            results.find_map(|result| self.load(result, scope, remote))
        };
        if let Some(record) = first_of(self.disk.results(key), None) {
            if let Some(remote) = self.remote.filter(|remote| remote.lacks(key, &record.result)) {
                upload(remote, key, &record, scope);
            }
            return Some(record);
        }
        let record = first_of(self.remote?.results(key), self.remote)?;
        self.disk.add_result(key, &record.result);
        Some(record)
    }

    /// The result with its files, if it holds for this compile.
    pub fn load(
        &self,
        result: StoredResult,
        scope: &Scope,
        remote: Option<&Remote>,
    ) -> Option<Record> {
        if !result.holds_for(scope.roots) {
            return None;
        }
        let object = |blob: Blob| {
            self.disk.object(blob).or_else(|| {
                let bytes = remote?.object(blob)?;
                self.disk.put_object(&bytes);
                Some(bytes)
            })
        };
        let bytes = object(result.inputs)?;
        let folder = scope.dir.join(folder_of(scope.source)).display().to_string();
        let place = (result.inputs.hash, scope.roots.clone(), folder);
        let inputs = remembered(&self.checked, place, || {
            let inputs = Inputs::from_bytes(&bytes, scope.roots)?;
            let is_unchanged = inputs.changes(scope, &self.hashes).next().is_none();
            is_unchanged.then(|| Arc::new(inputs))
        })?;
        Some(Record { code: object(result.object)?, inputs, result })
    }

    /// Stores what a compiler has made since the watch began, if that is safe.
    pub fn put(
        &self,
        compile: &impl Compile,
        compiled: &Compiled,
        watch: &Watch,
    ) -> Result<Record, NotStored> {
        let scope = compile.scope();
        let Compiled { code, diagnostics, listing } = compiled;
        if listing.is_incomplete {
            return Err(NotStored::Unwatchable);
        }
        let mut read = BTreeMap::new();
        for file in listing.read.iter().map(String::as_str).chain([scope.source]) {
            let hash = self.hashes.of(&scope.dir.join(file)).map_err(|_| NotStored::Changed)?;
            read.insert(file.to_owned(), hash);
        }
        let traces = self.traces(&scope, listing, &read).ok_or(NotStored::Unwatchable)?;
        // The source is in the key. Without it, units that read the same headers share a record.
        // It stays only if a header has its content, and so may be the same file.
        if read.values().filter(|hash| **hash == read[scope.source]).count() == 1 {
            read.remove(scope.source);
        }
        let inputs = Inputs::new(&scope, listing, read, &traces, &self.hashes);

        let mut roots = compile.hidden_roots(compiled, &traces);
        roots.extend(&traces.named_roots);
        roots.extend(scope.roots.named_in_code(code));
        roots.extend(scope.roots.named_in_text(diagnostics.as_bytes()));
        let is_in_working_folder =
            |file: &String| scope.roots.holding(file) == Some(Roots::WORKING_FOLDER);
        if scope.roots.is_working_folder_nested() && listing.read.iter().any(is_in_working_folder) {
            roots.insert(Roots::WORKING_FOLDER);
        }
        let with_folder = |number| Some((number, scope.roots.get(number)?.to_owned()));
        let bytes = inputs.to_bytes(scope.roots).map_err(|_| NotStored::Unwatchable)?;
        let result = StoredResult {
            inputs: self.disk.put_object(&bytes),
            object: self.disk.put_object(code),
            diagnostics: diagnostics.clone(),
            bound: roots.into_iter().filter_map(with_folder).collect(),
            revoked_by: None,
        };
        let record = Record { result, code: code.clone(), inputs: Arc::new(inputs) };
        if self.put_if_steady(compile, &record, watch) {
            Ok(record)
        } else {
            Err(NotStored::Changed)
        }
    }

    /// Lists a result under its compile's key, unless an input has changed since the watch began.
    pub fn put_if_steady(&self, compile: &impl Compile, record: &Record, watch: &Watch) -> bool {
        let scope = compile.scope();
        let is_steady = watch.are_steady(record.inputs.watched().chain([scope.source]))
            && compile.is_key_current(watch).unwrap_or(false);
        if is_steady {
            self.list_under(compile.key(), record, &scope);
        }
        is_steady
    }

    /// Lists a result under a key, here and in the shared cache.
    pub fn list_under(&self, key: Digest, record: &Record, scope: &Scope) {
        self.disk.add_result(key, &record.result);
        if let Some(remote) = self.remote.filter(|remote| remote.is_writable()) {
            upload(remote, key, record, scope);
        }
    }

    fn traces(
        &self,
        scope: &Scope,
        listing: &Listing,
        read: &BTreeMap<String, Digest>,
    ) -> Option<Arc<Traces>> {
        let mut identity = Traces::arguments_to_scan(scope).into_bytes();
        for (file, hash) in read {
            identity.extend_from_slice(file.as_bytes());
            identity.extend_from_slice(&hash.0);
        }
        let place = (Digest::of(&identity), scope.roots.clone());
        remembered(&self.scanned, place, || {
            Traces::find(scope, listing, read.keys()).ok().flatten().map(Arc::new)
        })
    }
}

fn upload(remote: &Remote, key: Digest, record: &Record, scope: &Scope) {
    if let Ok(inputs) = record.inputs.to_bytes(scope.roots) {
        remote.put_result(key, &record.result, [&inputs, &record.code]);
    }
}

/// The value under a key, which `make` gives if there is none yet.
fn remembered<K: Eq + Hash, V: Clone>(values: &Memo<K, V>, key: K, make: impl FnOnce() -> V) -> V {
    let slot =
        values.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
    slot.get_or_init(make).clone()
}
