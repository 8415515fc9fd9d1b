//! The shared cache: a folder, an HTTP store or an S3 bucket behind the local one.
//!
//! Nothing that goes wrong with it is an error. It then gives misses, and there is one warning.

mod backend;
mod health;
#[cfg(feature = "s3")]
mod s3;
mod settings;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use fatship_packaging::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::entry::{self, Blob, StoredResult};
use super::layout::Layout;
use crate::util::process::Tool;
use backend::Backend;
use health::{Access, Health};
pub use settings::withhold_secrets;
use settings::{FILE_VARIABLE, Settings};

const MAX_ENTRY_BYTES: u64 = 4 << 20;
pub const MAX_OBJECT_BYTES: u64 = 512 << 20;

/// A request gets one second more for each so many bytes.
const SLOWEST_RATE: u64 = 250_000;
/// The store is given up after so many requests in a row have taken a third of their time.
const MAX_SLOW_REQUESTS: u32 = 3;

pub struct Remote {
    backend: Arc<dyn Backend>,
    may_write: bool,
    timeout: Duration,
    health: Health,
    slow_requests: AtomicU32,
    /// The objects that this process has sent.
    sent: Mutex<HashSet<Digest>>,
    /// In a build, the folder that has the settings for its launchers.
    build_folder: Option<tempfile::TempDir>,
}

impl Remote {
    /// The store that the environment names, if any, for one run of the launcher.
    pub fn for_launcher(cache: &Layout) -> Result<Option<Self>> {
        let Some(settings) = Settings::read()? else { return Ok(None) };
        let health = match &settings.build_folder {
            Some(folder) => Health::of_build(folder, &settings.shown()),
            None => Health::of_launchers(&cache.remote_health(), &settings.shown()),
        };
        Self::open(&settings, health, None)
    }

    /// The same for a build, whose launchers [`Self::pass_to`] tells about it.
    pub fn for_build() -> Result<Option<Self>> {
        let Some(mut settings) = Settings::read()? else { return Ok(None) };
        let folder = settings::private_folder()?;
        settings.build_folder = Some(folder.path().to_owned());
        let health = Health::of_build(folder.path(), &settings.shown());
        let remote = Self::open(&settings, health, Some(folder))?;
        if let Some(file) = remote.as_ref().and_then(Self::settings_file) {
            fs_err::write(file, serde_json::to_vec(&settings)?)?;
        }
        Ok(remote)
    }

    fn open(
        settings: &Settings,
        health: Health,
        build_folder: Option<tempfile::TempDir>,
    ) -> Result<Option<Self>> {
        let backend = match settings.location()? {
            settings::Location::Folder(dir) => backend::folder(dir, settings.may_write),
            settings::Location::Web(url) => backend::web(url),
            #[cfg(feature = "s3")]
            settings::Location::Bucket(url) => s3::bucket(&url, settings)?,
            #[cfg(not(feature = "s3"))]
            settings::Location::Bucket(_) => {
                let Err(error) = crate::util::own_program::hand_over("the S3 client");
                health.fail(Access::Read, &error);
                return Ok(None);
            }
        };
        let Settings { may_write, timeout, .. } = *settings;
        Ok(Some(Self {
            backend,
            may_write,
            timeout,
            health,
            slow_requests: AtomicU32::new(0),
            sent: Mutex::default(),
            build_folder,
        }))
    }

    fn settings_file(&self) -> Option<PathBuf> {
        self.build_folder.as_ref().map(|folder| folder.path().join("settings.json"))
    }

    /// Lets the launchers that a build tool starts use the store.
    ///
    /// They get a file's name, since every program of the build would see a variable's value.
    pub fn pass_to(&self, tool: Tool) -> Tool {
        tool.envs(self.settings_file().map(|file| (FILE_VARIABLE, file)))
    }

    /// Shows the warning that one of those launchers has written into the build's log.
    pub fn repeat_warning(&self) {
        self.health.repeat_warning();
    }

    pub fn is_writable(&self) -> bool {
        self.may_write && self.health.allows(Access::Read) && self.health.allows(Access::Write)
    }

    /// Whether a result could be sent to the store, which does not have all of it.
    pub fn lacks(&self, key: Digest, result: &StoredResult) -> bool {
        let is_whole_copy = |other: &StoredResult| {
            other.inputs == result.inputs
                && other.bound == result.bound
                && self.has_object(other.inputs)
                && self.has_object(other.object)
        };
        self.is_writable() && !self.results(key).iter().any(is_whole_copy)
    }

    pub fn has_object(&self, blob: Blob) -> bool {
        let name = object_name(blob);
        self.sent().contains(&blob.hash)
            || self.request(Access::Read, 0, move |backend| backend.has(&name)) == Some(true)
    }

    fn sent(&self) -> MutexGuard<'_, HashSet<Digest>> {
        self.sent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn results(&self, key: Digest) -> Vec<StoredResult> {
        self.entry(key).unwrap_or_default()
    }

    /// What is listed under a key.
    pub fn entry<T: DeserializeOwned>(&self, key: Digest) -> Option<T> {
        let name = entry_name(key);
        let entry = entry::decode(key, &self.get(&name, 0, MAX_ENTRY_BYTES)?);
        if entry.is_none() {
            self.health.note_damage(&name);
        }
        entry
    }

    pub fn object(&self, blob: Blob) -> Option<Vec<u8>> {
        let name = object_name(blob);
        let size = blob.size.min(MAX_OBJECT_BYTES);
        let bytes = self.get(&name, size, size)?;
        if Blob::of(&bytes) != blob {
            self.health.note_damage(&name);
            return None;
        }
        Some(bytes)
    }

    /// Sends a result's files, and then adds it to the list under its key.
    pub fn put_result(&self, key: Digest, result: &StoredResult, objects: [&[u8]; 2]) {
        if objects.into_iter().all(|bytes| self.put_object(bytes)) {
            let mut results = self.results(key);
            result.add_to(&mut results);
            self.put_entry(key, &results);
        }
    }

    /// Returns whether the store has taken it, now or earlier in this run.
    pub fn put_object(&self, bytes: &[u8]) -> bool {
        let blob = Blob::of(bytes);
        if self.sent().contains(&blob.hash) {
            return true;
        }
        let is_taken =
            blob.size <= MAX_OBJECT_BYTES && self.send(object_name(blob), bytes.to_vec());
        if is_taken {
            self.sent().insert(blob.hash);
        }
        is_taken
    }

    pub fn put_entry(&self, key: Digest, value: &impl Serialize) {
        if let Ok(bytes) = entry::encode(key, value)
            && bytes.len() as u64 <= MAX_ENTRY_BYTES
        {
            self.send(entry_name(key), bytes);
        }
    }

    /// Reads one byte past `limit` at most, so that a longer file fails its check.
    fn get(&self, name: &str, expected_size: u64, limit: u64) -> Option<Vec<u8>> {
        let name = name.to_owned();
        self.request(Access::Read, expected_size, move |backend| backend.get(&name, limit + 1))?
    }

    fn send(&self, name: String, bytes: Vec<u8>) -> bool {
        let size = bytes.len() as u64;
        self.is_writable()
            && self
                .request(Access::Write, size, move |backend| backend.put(&name, &bytes))
                .is_some()
    }

    /// Makes one request within its time. It has a thread of its own, since a network folder that
    /// hangs can be interrupted in no other way.
    fn request<T: Send + 'static>(
        &self,
        access: Access,
        size: u64,
        work: impl FnOnce(&dyn Backend) -> Result<T> + Send + 'static,
    ) -> Option<T> {
        if !self.health.allows(access) {
            return None;
        }
        let timeout = self.timeout + Duration::from_secs(size / SLOWEST_RATE);
        let start = Instant::now();
        let (sender, receiver) = std::sync::mpsc::channel();
        let backend = Arc::clone(&self.backend);
        std::thread::spawn(move || sender.send(work(&*backend)));
        let answer = receiver.recv_timeout(timeout).unwrap_or_else(|_| {
            Err(anyhow!("it has not answered within {} seconds", timeout.as_secs()))
        });

        if start.elapsed() < timeout / 3 {
            self.slow_requests.store(0, Ordering::Relaxed);
        } else if self.slow_requests.fetch_add(1, Ordering::Relaxed) + 1 >= MAX_SLOW_REQUESTS {
            self.health.fail(access, &anyhow!("its answers are too slow"));
        }
        if let Err(error) = &answer {
            self.health.fail(access, error);
        }
        answer.ok()
    }
}

/// The two folders are those that bazel-remote serves.
fn entry_name(key: Digest) -> String {
    format!("ac/{key}")
}

fn object_name(blob: Blob) -> String {
    format!("cas/{}", blob.hash)
}
