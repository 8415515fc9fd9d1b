//! Shares a number of cores among all the launchers of one build.
//!
//! A build tool gives each source one core, and so leaves cores idle while its last sources compile.
//! With slots, a launcher runs its archs side by side whenever others leave room.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use fatship_packaging::Digest;

use super::counts;
use crate::cache::Layout;
use crate::term::Problem;
use crate::util::files;

/// How many compiles the launchers may run between them.
pub const VARIABLE: &str = "FATSHIP_LAUNCH_JOBS";
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A slot is a locked file, which the system frees even if its launcher is killed.
pub struct Slots {
    /// 0 if the build tool alone limits the compiles.
    pub count: usize,
    dir: PathBuf,
}

impl Slots {
    pub fn from_environment() -> Result<Self> {
        let text = std::env::var(VARIABLE).unwrap_or_default();
        if text.trim().is_empty() {
            return Ok(Self { count: 0, dir: PathBuf::new() });
        }
        let count: u16 = text.trim().parse().map_err(|_| {
            Problem::new(format!("{VARIABLE} is `{text}`"))
                .help("set it to the build's number of jobs")
        })?;
        // Launchers that count together belong to one build.
        let build = Digest::of(counts::path()?.as_os_str().as_encoded_bytes()).short();
        Ok(Self { count: count.into(), dir: Layout::find()?.locks().join(build) })
    }

    /// Waits for a slot, which is held until the result is dropped. If none can be had, it does not wait.
    pub fn take(&self) -> Option<File> {
        if self.count == 0 {
            return None;
        }
        // All who wait queue here, so that only the first of them polls.
        let queue = files::lock_file(&self.dir.join("queue")).ok()?;
        queue.lock().ok()?;
        loop {
            for number in 0..self.count {
                let slot = files::lock_file(&self.dir.join(number.to_string())).ok()?;
                match slot.try_lock() {
                    Ok(()) => return Some(slot),
                    Err(TryLockError::WouldBlock) => {}
                    Err(TryLockError::Error(_)) => return None,
                }
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}
