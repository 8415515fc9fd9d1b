//! A package's build tree, and when it can no longer be trusted.
//!
//! Ninja goes by files' times, and CMake remembers compilers and options for good. So a record
//! beside the tree holds, by content, what it was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};

use crate::cache::hashes::Hashes;
use crate::cache::{Layout, names, usage};
use crate::term;
use crate::util::files;

type FileHashes = BTreeMap<PathBuf, Digest>;

/// What a build tree was last configured and built from.
#[derive(Default, Serialize, Deserialize)]
struct TreeRecord {
    identity: BTreeMap<String, String>,
    targets: BTreeSet<String>,
    /// The arguments of the last configure that worked, and the CMake files that it read.
    arguments: Option<Digest>,
    scripts: FileHashes,
    /// The sources and headers of the last build, and when it ended.
    read: FileHashes,
    ended: Option<SystemTime>,
}

/// One package's folders in the cache, locked for this build.
///
/// Pruning removes only what `cache::names::TREE_PARTS` lists, so a new file goes there too.
pub struct Tree {
    root: PathBuf,
    pub build: PathBuf,
    pub install: PathBuf,
    pub log: PathBuf,
    /// The file in which its launchers count their work.
    pub counts: PathBuf,
    record: TreeRecord,
    /// Held until the files are staged, so that no other build changes them.
    _lock: std::fs::File,
}

impl Tree {
    pub fn open(project: &Path, package: &str) -> Result<Self> {
        // Short, for Windows' limit on paths.
        let project = Digest::of(project.as_os_str().as_encoded_bytes()).short();
        let root = Layout::find()?.trees().join(format!("{package}-{project}"));
        let _lock =
            files::lock(&root.join(usage::IN_USE), &format!("the build tree of {package}"))?;
        usage::touch(&_lock);
        let record = std::fs::read(root.join(names::TREE_RECORD)).ok();
        let record = record.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let build = root.join(names::TREE_BUILD);
        let install = root.join(names::TREE_INSTALL);
        let log = root.join(names::TREE_LOG);
        let counts = root.join(names::TREE_COUNTS);
        Ok(Self { root, build, install, log, counts, record, _lock })
    }

    /// Removes what could give a stale result: all of the tree, or CMake's cache alone.
    pub fn prepare(
        &mut self,
        identity: BTreeMap<String, String>,
        targets: BTreeSet<String>,
        arguments: Digest,
        hashes: &Hashes,
    ) -> Result<()> {
        if let Some(why) = self.why_stale(&identity, &targets, hashes) {
            if !self.record.identity.is_empty() {
                term::step("Restarting", format_args!("the build tree, since {why}"));
            }
            // Forgotten first, so that a tree that is half removed is not taken for whole.
            self.record = TreeRecord::default();
            self.save()?;
            files::remove_folder(&self.build)?;
        }
        let cache = self.build.join("CMakeCache.txt");
        let same = self.record.arguments.take() == Some(arguments)
            && changed(&self.record.scripts, hashes).next().is_none();
        if !same && cache.exists() {
            fs_err::remove_file(cache)?;
        }
        fs_err::create_dir_all(&self.build)?;
        self.record.identity = identity;
        self.record.targets = targets;
        self.save()
    }

    fn why_stale(
        &self,
        identity: &BTreeMap<String, String>,
        targets: &BTreeSet<String>,
        hashes: &Hashes,
    ) -> Option<String> {
        let old = &self.record;
        let differs = |what: &&String| identity.get(*what) != old.identity.get(*what);
        if let Some(what) = identity.keys().chain(old.identity.keys()).find(differs) {
            return Some(format!("{what} changed"));
        }
        // Its files would stay behind, and a pattern might ship them.
        if let Some(target) = old.targets.difference(targets).next() {
            return Some(format!("the target `{target}` is no longer built"));
        }
        // Package managers and archives give a new file an old time.
        let unnoticed = |path: &&PathBuf| {
            let modified = std::fs::metadata(path).and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| Some(time) <= old.ended)
        };
        let file = changed(&old.read, hashes).find(unnoticed)?;
        Some(format!("{} changed without getting a newer time", file.display()))
    }

    /// Notes a configure, given Ninja's answer to `-t query build.ninja`.
    pub fn configured(&mut self, arguments: Digest, query: &str, hashes: &Hashes) -> Result<()> {
        self.record.scripts = self.listed(query, hashes);
        self.record.arguments = Some(arguments);
        self.save()
    }

    /// Notes a build, whether it worked or not, given Ninja's answer to `-t deps`.
    pub fn built(&mut self, deps: &str, hashes: &Hashes) -> Result<()> {
        self.record.read = self.listed(deps, hashes);
        self.record.ended = Some(SystemTime::now());
        self.save()
    }

    /// The sources and headers of the last build.
    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        self.record.read.keys()
    }

    /// The files outside the tree that one of Ninja's tools lists, each on an indented line.
    fn listed(&self, listing: &str, hashes: &Hashes) -> FileHashes {
        let names = listing.lines().filter_map(|line| line.strip_prefix("    "));
        let names: BTreeSet<&str> = names.map(|name| name.trim_start_matches("| ")).collect();
        let mut files = FileHashes::new();
        for name in names {
            let path = self.build.join(name);
            // The record is JSON, which cannot hold a path that is not Unicode.
            let is_unicode = path.to_str().is_some();
            let is_outside =
                dunce::canonicalize(&path).is_ok_and(|real| !real.starts_with(&self.build));
            if is_unicode
                && is_outside
                && let Ok(digest) = hashes.of(&path)
            {
                files.insert(path, digest);
            }
        }
        files
    }

    fn save(&self) -> Result<()> {
        Ok(files::write(&self.root.join(names::TREE_RECORD), &serde_json::to_vec(&self.record)?)?)
    }
}

/// The recorded files that are gone, or have other content now.
fn changed<'a>(recorded: &'a FileHashes, hashes: &'a Hashes) -> impl Iterator<Item = &'a PathBuf> {
    let differs = |(path, old): &(&PathBuf, &Digest)| hashes.of(path).ok() != Some(**old);
    recorded.iter().filter(differs).map(|(path, _)| path)
}
