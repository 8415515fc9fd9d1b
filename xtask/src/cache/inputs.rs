//! The files that a compile read, and the files whose arrival would make it read others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::SystemTime;

use anyhow::Result;
use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};

use super::hashes::Hashes;
use super::namesakes::Search;
use super::roots::Roots;
use super::scope::{Listing, Scope};
use super::traces::Traces;

/// What a compile turned out to depend on, besides its source.
#[derive(Clone, Serialize, Deserialize)]
pub struct Inputs {
    /// Headers and device libraries.
    read: BTreeMap<String, Digest>,
    searched: Vec<String>,
    /// The names in `__has_include`, and the files that they stand for.
    probed: BTreeSet<String>,
    probed_files: BTreeSet<String>,
    /// The files that have the name of one that was read. A new one may be found first.
    namesakes: BTreeSet<String>,
    twins: Vec<Twins>,
    is_from_gcc: bool,
}

/// Two files with the same content, and whether `#pragma once` takes them for one.
#[derive(Clone, Serialize, Deserialize)]
struct Twins {
    files: [String; 2],
    are_one: bool,
}

impl Inputs {
    /// `read` has the hash of each header and library.
    pub fn new(
        scope: &Scope,
        listing: &Listing,
        mut read: BTreeMap<String, Digest>,
        traces: &Traces,
        hashes: &Hashes,
    ) -> Self {
        add_skipped(&mut read, scope, listing, traces, hashes);
        let search = Search::new(scope, &listing.searched, read.keys());
        let mut inputs = Self {
            probed_files: search.files_named(&traces.probed),
            namesakes: search.namesakes(),
            read,
            searched: listing.searched.clone(),
            probed: traces.probed.clone(),
            twins: Vec::new(),
            is_from_gcc: listing.is_from_gcc,
        };
        inputs.twins = inputs.find_twins(scope);
        inputs
    }

    fn find_twins(&self, scope: &Scope) -> Vec<Twins> {
        let mut by_content: HashMap<Digest, Vec<&String>> = HashMap::new();
        let mut twins = Vec::new();
        for (file, hash) in &self.read {
            let earlier = by_content.entry(*hash).or_default();
            for other in earlier.iter() {
                let files = [other.to_string(), file.clone()];
                twins.push(Twins { are_one: self.are_one(scope, &files), files });
            }
            earlier.push(file);
        }
        twins
    }

    fn are_one(&self, scope: &Scope, files: &[String; 2]) -> bool {
        let [first, second] = files.each_ref().map(|file| scope.dir.join(file));
        if !self.is_from_gcc {
            return same_file::is_same_file(first, second).unwrap_or(false);
        }
        let [first, second] = [first, second].map(|path| {
            let modified = path.metadata().ok()?.modified().ok()?;
            Some(modified.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_secs())
        });
        first == second
    }

    /// Adds files that the compiler reads by another way than `#include`.
    pub fn add(&mut self, scope: &Scope, files: &[String], hashes: &Hashes) -> Result<()> {
        for file in files {
            self.read.insert(file.clone(), hashes.of(&scope.dir.join(file))?);
        }
        self.namesakes = self.search(scope).namesakes();
        Ok(())
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.read.keys()
    }

    /// The files that were read, or that might have been if they had come a moment earlier.
    pub fn watched(&self) -> impl Iterator<Item = &str> {
        self.read.keys().chain(&self.namesakes).chain(&self.probed_files).map(String::as_str)
    }

    /// The record as it is stored, which holds on any machine.
    pub fn to_bytes(&self, roots: &Roots) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&self.with_paths(|path| roots.mask(path)))?)
    }

    pub fn from_bytes(bytes: &[u8], roots: &Roots) -> Option<Self> {
        let masked: Self = serde_json::from_slice(bytes).ok()?;
        Some(masked.with_paths(|path| roots.unmask(path)))
    }

    fn with_paths(&self, change: impl Fn(&str) -> String) -> Self {
        let change = |path: &String| change(path);
        let twins = self.twins.iter().map(|twins| Twins {
            files: twins.files.each_ref().map(change),
            are_one: twins.are_one,
        });
        Self {
            read: self.read.iter().map(|(path, hash)| (change(path), *hash)).collect(),
            searched: self.searched.iter().map(change).collect(),
            probed: self.probed.clone(),
            probed_files: self.probed_files.iter().map(change).collect(),
            namesakes: self.namesakes.iter().map(change).collect(),
            twins: twins.collect(),
            is_from_gcc: self.is_from_gcc,
        }
    }

    fn search<'a>(&'a self, scope: &Scope<'a>) -> Search<'a> {
        Search::new(scope, &self.searched, self.read.keys())
    }

    /// Describes what has changed since the inputs were recorded.
    ///
    /// The search for new files is slow, so it runs only if the iterator is read that far.
    pub fn changes<'a>(
        &'a self,
        scope: &'a Scope,
        hashes: &'a Hashes,
    ) -> impl Iterator<Item = String> {
        let changed =
            self.read.iter().filter_map(|(path, old)| match hashes.of(&scope.dir.join(path)) {
                Ok(new) => (new != *old).then(|| format!("{path} changed")),
                Err(_) => Some(format!("{path} is gone")),
            });
        changed.chain(std::iter::once_with(|| self.search_changes(scope)).flatten())
    }

    /// Describes what would make the same `#include` lines lead to other files.
    fn search_changes(&self, scope: &Scope) -> BTreeSet<String> {
        let search = self.search(scope);
        let probed_files = search.files_named(&self.probed);
        let namesakes = search.namesakes();
        let new = namesakes.difference(&self.namesakes);
        let new = new.chain(probed_files.difference(&self.probed_files));
        let mut changes: BTreeSet<String> = new.map(|path| format!("{path} is new")).collect();
        for path in self.probed_files.difference(&probed_files) {
            changes.insert(format!("{path} is gone"));
        }
        for Twins { files, are_one } in &self.twins {
            if self.are_one(scope, files) != *are_one {
                let state = if *are_one { "no longer" } else { "now" };
                changes.insert(format!("{} and {} are {state} one file", files[0], files[1]));
            }
        }
        changes
    }
}

/// Adds the included files that GCC may have skipped as copies of one that it read.
fn add_skipped(
    read: &mut BTreeMap<String, Digest>,
    scope: &Scope,
    listing: &Listing,
    traces: &Traces,
    hashes: &Hashes,
) {
    if traces.included.is_empty() {
        return;
    }
    let files = Search::new(scope, &listing.searched, read.keys()).files_named(&traces.included);
    let contents: BTreeSet<Digest> = read.values().copied().collect();
    for file in files {
        if let Ok(hash) = hashes.of(&scope.dir.join(&file))
            && contents.contains(&hash)
        {
            read.insert(file, hash);
        }
    }
}
