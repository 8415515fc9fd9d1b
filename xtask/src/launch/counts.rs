//! What the launcher has done, added up over its many short runs.

use std::collections::BTreeMap;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::cache::Layout;
use crate::compile::Tally;
use crate::derive::{Origin, Output};

/// Names the file of counts, so that a build can have its own.
pub const VARIABLE: &str = "FATSHIP_LAUNCH_COUNTS";
const MAX_REASONS: usize = 100;

/// How many passes were compiled, how many came from the cache, and what was not split.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    /// Device passes: one source for one arch.
    pub compiled: usize,
    pub cached: usize,
    pub derived: usize,
    /// The compiled ones whose arch has siblings, by the reason why they were not derived.
    pub not_derived: BTreeMap<String, usize>,
    pub host_compiled: usize,
    pub host_cached: usize,
    /// HIP commands that were not split, by reason.
    #[serde(rename = "passed")]
    pub unsplit: BTreeMap<String, usize>,
    /// Those of them that went through the cache as a whole.
    pub whole_compiled: usize,
    pub whole_cached: usize,
}

/// The file that holds the counts.
pub fn path() -> Result<PathBuf> {
    match std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        Some(path) => Ok(path.into()),
        None => Ok(Layout::find()?.launch_counts_file()),
    }
}

impl Counts {
    /// The counts of one split compile. The last of the passes is the host's.
    pub(super) fn of_split(passes: &[Output]) -> Self {
        let (devices, host) = passes.split_at(passes.len().saturating_sub(1));
        let Tally { compiled, cached, derived } = Tally::of(devices);
        let Tally { compiled: host_compiled, cached: host_cached, .. } = Tally::of(host);
        let mut not_derived = BTreeMap::new();
        for why in devices.iter().filter_map(|pass| pass.origin.why_not_derived()) {
            *not_derived.entry(why.to_owned()).or_default() += 1;
        }
        Self {
            compiled,
            cached,
            derived,
            not_derived,
            host_compiled,
            host_cached,
            ..Self::default()
        }
    }

    pub fn tally(&self) -> Tally {
        Tally { compiled: self.compiled, cached: self.cached, derived: self.derived }
    }

    /// The counts of one compile that was not split, and went through the cache as a whole.
    pub(super) fn of_whole(why: &str, pass: &Output) -> Self {
        let is_cached = matches!(pass.origin, Origin::Cached);
        Self {
            whole_compiled: usize::from(!is_cached),
            whole_cached: usize::from(is_cached),
            ..Self::of_unsplit(why)
        }
    }

    /// The counts of one compile that was not split, for this reason.
    pub(super) fn of_unsplit(why: &str) -> Self {
        Self { unsplit: [(why.to_owned(), 1)].into(), ..Self::default() }
    }

    /// A missing or damaged file reads as all zeros.
    pub fn read(path: &Path) -> Self {
        std::fs::read(path)
            .ok()
            .and_then(|json| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }

    /// Adds these to the file. An error is ignored, since it must not fail the compile.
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
        all.derived += self.derived;
        all.host_compiled += self.host_compiled;
        all.host_cached += self.host_cached;
        all.whole_compiled += self.whole_compiled;
        all.whole_cached += self.whole_cached;
        add_reasons(&mut all.unsplit, self.unsplit);
        add_reasons(&mut all.not_derived, self.not_derived);
        file.rewind()?;
        file.set_len(0)?;
        Ok(file.write_all(&serde_json::to_vec(&all)?)?)
    }

    /// The commonest reason, if more commands were left whole than were split.
    pub fn why_mostly_unsplit(&self) -> Option<&str> {
        let unsplit: usize = self.unsplit.values().sum();
        let split = self.host_compiled + self.host_cached;
        if unsplit <= split {
            return None;
        }
        let (why, _) = self.unsplit.iter().max_by_key(|(_, count)| **count)?;
        Some(why)
    }

    /// A line for the passes, and one for each reason. `explain` adds the reasons for not deriving.
    pub fn lines(&self, explain: bool) -> Vec<String> {
        let Self { compiled, cached, derived, host_compiled, host_cached, .. } = self;
        let mut lines = vec![format!(
            "device passes: {compiled} compiled, {cached} cached, {derived} derived; host passes: {host_compiled} compiled, {host_cached} cached"
        )];
        for (why, count) in self.not_derived.iter().filter(|_| explain) {
            lines.push(format!("{count} not derived: {why}"));
        }
        for (why, count) in &self.unsplit {
            let commands = crate::term::count(*count, "command");
            lines.push(format!("{commands} not split, because of {why}"));
        }
        let Self { whole_compiled, whole_cached, .. } = self;
        if whole_compiled + whole_cached > 0 {
            lines.push(format!("whole objects: {whole_compiled} compiled, {whole_cached} cached"));
        }
        lines
    }
}

fn add_reasons(all: &mut BTreeMap<String, usize>, more: BTreeMap<String, usize>) {
    for (why, count) in more {
        let has_room = all.len() < MAX_REASONS || all.contains_key(&why);
        let why = if has_room { why } else { "other reasons".into() };
        *all.entry(why).or_default() += count;
    }
}
