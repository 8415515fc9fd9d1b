//! Records which libraries came into this process with the runtimes.
//!
//! A driver opens some of its parts by name, so their files cannot be told in any other way.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

/// A library stays loaded, so a second probe would not see it arrive.
static WITH_RUNTIMES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The files that this process's probes have loaded: the runtimes, and all that those brought in.
///
/// The paths have no links in them. The set is empty on any system but Linux.
pub fn loaded_libraries() -> BTreeSet<PathBuf> {
    WITH_RUNTIMES.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Calls `load`, and records the libraries that it loads.
pub(super) fn record<T>(load: impl FnOnce() -> T) -> T {
    let before = mapped_code();
    let result = load();
    let new = &mapped_code() - &before;
    WITH_RUNTIMES.lock().unwrap_or_else(PoisonError::into_inner).extend(new);
    result
}

fn mapped_code() -> BTreeSet<PathBuf> {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let mut files = BTreeSet::new();
    for line in String::from_utf8_lossy(&maps).lines() {
        let is_code = line.split(' ').nth(1).is_some_and(|access| access.contains('x'));
        if is_code && let Some(start) = line.find('/') {
            files.insert(PathBuf::from(&line[start..]));
        }
    }
    files
}
