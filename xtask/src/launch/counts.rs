//! What the launcher has done, added up over its many short runs.

use std::collections::BTreeMap;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::outcome::Done;
use crate::cache::Layout;

/// Names the file of counts, so that a build can have its own.
pub const VARIABLE: &str = "FATSHIP_LAUNCH_COUNTS";
const MAX_REASONS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    /// Device passes: one source for one arch.
    pub compiled: usize,
    pub cached: usize,
    pub host_compiled: usize,
    pub host_cached: usize,
    /// HIP commands that were not split, by reason.
    pub passed: BTreeMap<String, usize>,
    /// Those of them that went through the cache as a whole.
    pub whole_compiled: usize,
    pub whole_cached: usize,
}

pub fn path() -> Result<PathBuf> {
    let chosen = std::env::var_os(VARIABLE).filter(|path| !path.is_empty());
    chosen.map_or_else(|| Ok(Layout::find()?.launch_counts_file()), |path| Ok(path.into()))
}

impl Counts {
    /// The last of the passes is the host's.
    pub(super) fn of(passes: &[Done]) -> Self {
        let (devices, host) = passes.split_at(passes.len().saturating_sub(1));
        let count =
            |passes: &[Done], cached| passes.iter().filter(|pass| pass.cached == cached).count();
        let [compiled, cached] = [false, true].map(|cached| count(devices, cached));
        Self {
            compiled,
            cached,
            host_compiled: count(host, false),
            host_cached: count(host, true),
            ..Self::default()
        }
    }

    pub(super) fn of_whole(why: &str, pass: &Done) -> Self {
        let (whole_compiled, whole_cached) = (usize::from(!pass.cached), usize::from(pass.cached));
        Self { whole_compiled, whole_cached, ..Self::passed(why) }
    }

    pub(super) fn passed(why: &str) -> Self {
        Self { passed: [(why.to_owned(), 1)].into(), ..Self::default() }
    }

    pub fn read(path: &Path) -> Self {
        std::fs::read(path)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }

    /// Adds these to the file. No compile fails for its counts.
    pub(super) fn add(self) {
        let _ = path().and_then(|path| self.add_to(&path));
    }

    fn add_to(self, path: &Path) -> Result<()> {
        fs_err::create_dir_all(path.with_file_name(""))?;
        let mut file = std::fs::File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.lock()?;
        let mut json = Vec::new();
        file.read_to_end(&mut json)?;
        let mut all: Self = serde_json::from_slice(&json).unwrap_or_default();
        all.compiled += self.compiled;
        all.cached += self.cached;
        all.host_compiled += self.host_compiled;
        all.host_cached += self.host_cached;
        all.whole_compiled += self.whole_compiled;
        all.whole_cached += self.whole_cached;
        for (why, count) in self.passed {
            let why = if all.passed.len() < MAX_REASONS || all.passed.contains_key(&why) {
                why
            } else {
                "other reasons".into()
            };
            *all.passed.entry(why).or_default() += count;
        }
        file.rewind()?;
        file.set_len(0)?;
        Ok(file.write_all(&serde_json::to_vec(&all)?)?)
    }

    /// The commonest reason, if more commands were left whole than were split.
    pub fn why_mostly_unsplit(&self) -> Option<&str> {
        let is_most = self.passed.values().sum::<usize>() > self.host_compiled + self.host_cached;
        let (why, _) = self.passed.iter().max_by_key(|(_, count)| **count).filter(|_| is_most)?;
        Some(why)
    }

    /// A line for the passes, and one for each reason.
    pub fn lines(&self) -> Vec<String> {
        let Self {
            compiled,
            cached,
            host_compiled,
            host_cached,
            passed,
            whole_compiled,
            whole_cached,
        } = self;
        let passes = format!(
            "device passes: {compiled} compiled, {cached} cached; host passes: {host_compiled} compiled, {host_cached} cached"
        );
        let unchanged = passed.iter().map(|(why, count)| {
            format!("{} not split, because of {why}", crate::term::count(*count, "command"))
        });
        let whole = (whole_compiled + whole_cached > 0)
            .then(|| format!("whole objects: {whole_compiled} compiled, {whole_cached} cached"));
        [passes].into_iter().chain(unchanged).chain(whole).collect()
    }
}
