//! Remembers that a shared cache has failed, so that a build's many launchers wait and warn once.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use fatship_packaging::Digest;

use crate::cache::usage::age;
use crate::term;
use crate::util::files;

/// Launchers that no build of fatship's has started cannot know when their build ends.
/// They try a failed store again after the first time, and warn again after the second.
const RETRY_AFTER: Duration = Duration::from_secs(60);
const WARN_AFTER: Duration = Duration::from_secs(60 * 60);

#[derive(Clone, Copy)]
pub enum Access {
    Read,
    Write,
}

/// Something that has happened, which other processes learn from a file.
struct Event {
    file: PathBuf,
    /// How long the file counts.
    lasts: Duration,
    /// Whether it has happened in this process, which may be unable to write the file.
    is_own: AtomicBool,
}

impl Event {
    fn has_happened(&self) -> bool {
        self.is_own.load(Ordering::Relaxed)
            || age(self.file.metadata()).is_some_and(|age| age < self.lasts)
    }

    /// Notes the event with a text. Returns whether this is its first time.
    fn note(&self, text: &str) -> bool {
        if self.has_happened() || self.is_own.swap(true, Ordering::Relaxed) {
            return false;
        }
        if age(self.file.metadata()).is_some_and(|age| age >= self.lasts) {
            let _ = std::fs::remove_file(&self.file);
        }
        let _ = std::fs::create_dir_all(self.file.with_file_name(""));
        match std::fs::File::create_new(&self.file) {
            Ok(mut file) => {
                let _ = file.write_all(text.as_bytes());
                true
            }
            Err(_) => !self.file.exists(),
        }
    }
}

pub struct Health {
    /// The store's address, without credentials.
    shown: String,
    read_failed: Event,
    write_failed: Event,
    warned: Event,
}

impl Health {
    /// A store that has failed stays off until the build ends.
    pub fn of_build(folder: &Path, shown: &str) -> Self {
        Self::new(folder, shown, Duration::MAX, Duration::MAX)
    }

    pub fn of_launchers(folder: &Path, shown: &str) -> Self {
        Self::new(folder, shown, RETRY_AFTER, WARN_AFTER)
    }

    fn new(folder: &Path, shown: &str, retry_after: Duration, warn_after: Duration) -> Self {
        let event = |name: &str, lasts| Event {
            file: folder.join(Digest::of(format!("{name} {shown}").as_bytes()).to_string()),
            lasts,
            is_own: AtomicBool::new(false),
        };
        Self {
            shown: shown.to_owned(),
            read_failed: event("read", retry_after),
            write_failed: event("write", retry_after),
            warned: event("warned", warn_after),
        }
    }

    pub fn allows(&self, access: Access) -> bool {
        !self.failure_of(access).has_happened()
    }

    pub fn fail(&self, access: Access, error: &anyhow::Error) {
        self.failure_of(access).note("");
        let consequence = match access {
            Access::Read => "is not used",
            Access::Write => "gets no new entries",
        };
        self.warn(&format!("the shared cache {} {consequence}: {error:#}", self.shown));
    }

    /// The other entries may be whole, so the store stays in use.
    pub fn note_damage(&self, name: &str) {
        self.warn(&format!(
            "the shared cache {} has a damaged entry, {name}; such entries are compiled instead",
            self.shown
        ));
    }

    /// Shows the warning of another process, once.
    pub fn repeat_warning(&self) {
        const MAX_BYTES: u64 = 1 << 16;
        if let Ok(text) = files::read_text(&self.warned.file, MAX_BYTES)
            && !self.warned.is_own.swap(true, Ordering::Relaxed)
        {
            term::warn(text);
        }
    }

    fn warn(&self, text: &str) {
        if self.warned.note(text) {
            term::warn(text);
        }
    }

    fn failure_of(&self, access: Access) -> &Event {
        match access {
            Access::Read => &self.read_failed,
            Access::Write => &self.write_failed,
        }
    }
}
