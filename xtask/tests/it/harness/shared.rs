//! Work that is done once for all the tests of a run, since repeating it would show nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

/// Values that are each made by the first test that asks for them. Others wait for that one.
pub struct Memo<K, V>(Mutex<BTreeMap<K, Arc<OnceLock<V>>>>);

impl<K: Ord, V: Clone> Memo<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> V {
        let slot = self.0.lock().unwrap().entry(key).or_default().clone();
        slot.get_or_init(make).clone()
    }
}

/// The file in which a cache remembers the hashes of large files, by their paths.
const HASHES_FILE: &str = "hashes-1.json";

/// The entries of that file from every cache so far.
///
/// A compiler is hundreds of megabytes, and hashing it for each new cache would take longer than
/// the compile. fatship uses an entry only while its file is unchanged, so sharing them is safe.
static HASHES: Mutex<BTreeMap<String, Value>> = Mutex::new(BTreeMap::new());

/// Runs `work` with the known hashes in a cache, if that is new, and keeps those that it adds.
pub fn with_known_hashes<T>(cache: &Path, work: impl FnOnce() -> T) -> T {
    let file = cache.join(HASHES_FILE);
    let is_new = fs::create_dir(cache).is_ok();
    if is_new {
        fs::write(&file, serde_json::to_vec(&*HASHES.lock().unwrap()).unwrap()).unwrap();
    }
    let result = work();
    if is_new && fs::read_dir(cache).unwrap().count() == 1 {
        // Some tests assert that a refused command has made no cache.
        fs::remove_dir_all(cache).unwrap();
    } else if let Ok(bytes) = fs::read(&file) {
        let mut entries: BTreeMap<String, Value> =
            serde_json::from_slice(&bytes).unwrap_or_default();
        // A file in a test's own folder goes away with that test.
        entries.retain(|path, _| !Path::new(path).starts_with(cache.parent().unwrap()));
        HASHES.lock().unwrap().append(&mut entries);
    }
    result
}
