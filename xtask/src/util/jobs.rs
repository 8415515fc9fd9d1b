//! How many compiles may run at once, and a pool that runs them.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

/// The cores and the memory that a build may use.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct Limits {
    pub cores: usize,
    pub memory_mib: u64,
}

impl Limits {
    /// This process's share of the machine. `jobs` stands in for the number of cores.
    pub fn detect(jobs: Option<usize>) -> Self {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let free = Some(system.available_memory()).filter(|&bytes| bytes > 0);
        let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let limit = cgroup_limit(Path::new("/sys/fs/cgroup"), &groups);
        let bytes = [free, limit].into_iter().flatten().min().unwrap_or(u64::MAX);
        // This heeds CPU affinity and a cgroup's quota.
        let available_cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Self { cores: jobs.unwrap_or_else(available_cores), memory_mib: bytes >> 20 }
    }

    /// How many compiles of this size fit. Each is for one arch, so it runs on one thread.
    pub fn workers(self, each_mib: u64) -> usize {
        // A tenth is left for fatship itself and the system.
        let fit = (self.memory_mib - self.memory_mib / 10) / each_mib.max(1);
        self.cores.min(usize::try_from(fit).unwrap_or(usize::MAX)).max(1)
    }
}

/// The tightest memory limit of this process's cgroups and their parents, in either version.
fn cgroup_limit(root: &Path, groups: &str) -> Option<u64> {
    groups.lines().filter_map(|line| limit_of_group(root, line)).min()
}

/// The tightest memory limit for one `id:controllers:path` line of `/proc/self/cgroup`.
fn limit_of_group(root: &Path, line: &str) -> Option<u64> {
    let (_id, rest) = line.split_once(':')?;
    let (controllers, path) = rest.split_once(':')?;
    // Version 2 of cgroups names no controllers.
    let (base, file) = if controllers.is_empty() {
        (root.to_owned(), "memory.max")
    } else if controllers.split(',').any(|name| name == "memory") {
        (root.join("memory"), "memory.limit_in_bytes")
    } else {
        return None;
    };
    let read_limit = |group: &Path| {
        let text = std::fs::read_to_string(base.join(group).join(file)).ok()?;
        text.trim().parse::<u64>().ok()
    };
    Path::new(path.trim_start_matches('/')).ancestors().filter_map(read_limit).min()
}

/// Does `work` on each item, at most `workers` at a time, and gives the results in order.
pub fn run<T, R: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    workers: usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items = Mutex::new(items.into_iter().enumerate());
    // The lock is held only within this closure, and not while an item is worked on.
    let next_item = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
    let worker = || {
        let mut done = Vec::new();
        while let Some((index, item)) = next_item() {
            done.push((index, work(item)));
        }
        done
    };
    let mut results = Vec::new();
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(worker)).collect();
        for thread in threads {
            match thread.join() {
                Ok(done) => results.extend(done),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Like [`run`], but starts no further item once one has failed.
pub fn try_run<T, R: Send, E: Send>(
    items: impl IntoIterator<Item = T, IntoIter: Send>,
    workers: usize,
    work: impl Fn(T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    let has_failed = AtomicBool::new(false);
    let results = run(items, workers, |item| {
        if has_failed.load(Ordering::Relaxed) {
            return None;
        }
        let result = work(item);
        if result.is_err() {
            has_failed.store(true, Ordering::Relaxed);
        }
        Some(result)
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_fit_the_cores_and_the_memory() {
        assert_eq!(Limits { cores: 4, memory_mib: 16 << 10 }.workers(3 << 10), 4);
        assert_eq!(Limits { cores: 64, memory_mib: 16 << 10 }.workers(3 << 10), 4);
        assert_eq!(Limits { cores: 4, memory_mib: 8 << 10 }.workers(3 << 10), 2);
        assert_eq!(Limits { cores: 4, memory_mib: 1 << 10 }.workers(3 << 10), 1);
    }

    #[test]
    fn a_parent_cgroups_limit_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("ci/memory.max", "17179869184\n"),
            ("ci/job/memory.max", "max\n"),
            ("memory/job/memory.limit_in_bytes", "1024\n"),
        ] {
            super::super::files::write(&root.path().join(file), limit.as_bytes()).unwrap();
        }
        assert_eq!(cgroup_limit(root.path(), "0::/ci/job\n"), Some(16 << 30));
        assert_eq!(cgroup_limit(root.path(), "4:cpu:/ci\n3:memory:/job\n0::/\n"), Some(1024));
        assert_eq!(cgroup_limit(root.path(), "0::/\n"), None);
    }
}
