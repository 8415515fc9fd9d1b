//! Works out which of a package's inputs each crate depends on.
//!
//! cargo knows only what a build script declares. This goes by what the script can do: the
//! variables that it names, and the compilers that it has called.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};

use super::inputs::{ANY_OF_MATRIX, COMPILER, EVERYTHING, Fingerprint};
use super::units::Units;
use crate::util::files;

const MAX_LOCK_BYTES: u64 = 64 << 20;
/// A script that has one of these imports can start other programs.
const STARTS_PROGRAMS: [&str; 3] = ["posix_spawn", "execvp", "CreateProcessW"];
/// Many scripts start only rustc, which they find by this variable.
const STARTS_RUSTC: &str = "RUSTC";
/// A script with the `cc` crate has this text. It names rustc too, and may start any build tool.
const USES_CC: &str = "CRATE_CC_NO_DEFAULTS";
/// On Windows, nothing stands before these compilers that would note their callers.
const COMPILERS: &[&str] = if cfg!(windows) { &["nvcc", "NVCC", "hipcc", "HIPCC"] } else { &[] };

/// What is known of the crates in a target folder.
#[derive(Default, Serialize, Deserialize)]
pub struct Readers {
    /// The markers that have been searched for.
    #[serde(rename = "signs")]
    markers: BTreeSet<String>,
    /// For each crate, those that any build script or macro of it has had, with whichever features.
    read: BTreeMap<String, BTreeSet<String>>,
    /// Every dependency that each crate has had here, since files that were built with it may remain.
    dependencies: BTreeMap<String, BTreeSet<String>>,
    /// The crates that are not from a registry.
    unpublished: BTreeSet<String>,
}

impl Readers {
    /// Adds what a `Cargo.lock` says. One that cannot be read is cargo's to report.
    pub fn read_lock(&mut self, path: &Path) {
        #[derive(Deserialize)]
        struct Lock {
            package: Vec<Locked>,
        }
        #[derive(Deserialize)]
        struct Locked {
            name: String,
            source: Option<String>,
            #[serde(default)]
            dependencies: Vec<String>,
        }
        let text = files::read_text(path, MAX_LOCK_BYTES).unwrap_or_default();
        let Ok(lock) = toml::from_str::<Lock>(&text) else { return };
        for Locked { name, source, dependencies } in lock.package {
            if source.is_none_or(|source| source.starts_with("git+")) {
                self.unpublished.insert(name.clone());
            }
            // A version may follow the name.
            let names = dependencies.iter().filter_map(|entry| entry.split(' ').next());
            self.dependencies.entry(name).or_default().extend(names.map(str::to_owned));
        }
    }

    /// Adds what the compilers' scripts have noted, one caller to a line.
    pub fn read_callers(&mut self, text: &str) {
        for line in text.lines() {
            let (name, marker) = match line.strip_suffix(" --version") {
                Some(name) => (name, COMPILER),
                None => (line, EVERYTHING),
            };
            self.read.entry(name.to_owned()).or_default().insert(marker.to_owned());
        }
    }

    /// Adds markers to search for. Returns whether any is new.
    pub fn add_markers<'a>(&mut self, markers: impl Iterator<Item = &'a String>) -> bool {
        let known = self.markers.len();
        self.markers.extend(markers.cloned());
        self.markers.len() > known
    }

    /// Searches these crates' build scripts and macros.
    pub fn search(&mut self, units: &Units) -> Result<()> {
        for name in units.crates() {
            let scripts = units.scripts(name);
            for file in scripts.iter().chain(&units.macros(name)) {
                let bytes = fs_err::read(file)?;
                let has = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
                let read = self.read.entry(name.clone()).or_default();
                let names = self.markers.iter().filter(|marker| {
                    ![EVERYTHING, ANY_OF_MATRIX, COMPILER].contains(&marker.as_str())
                });
                read.extend(names.filter(|marker| has(marker)).cloned());

                // A program that it starts can read any variable.
                if scripts.contains(file) && STARTS_PROGRAMS.into_iter().any(has) {
                    if self.unpublished.contains(name) || COMPILERS.iter().any(|text| has(text)) {
                        read.insert(EVERYTHING.to_owned());
                    } else if !has(STARTS_RUSTC) || has(USES_CC) {
                        read.insert(ANY_OF_MATRIX.to_owned());
                    }
                }
            }
        }
        Ok(())
    }

    /// For each crate, the hash of those inputs that it or any of its dependencies may notice.
    pub fn keys(&self, inputs: &Fingerprint) -> BTreeMap<&str, Digest> {
        let mut noticed: BTreeMap<&str, String> = BTreeMap::new();
        for (name, read) in &self.read {
            // Other markers add nothing to that one, and finding one later must not change a key.
            let markers = match read.get(EVERYTHING) {
                Some(everything) => vec![everything],
                None => read.iter().collect(),
            };
            let hashes = markers.into_iter().filter_map(|marker| inputs.get(marker));
            noticed.insert(name, hashes.map(|hash| format!("{name} {hash}\n")).collect());
        }
        let mut keys = BTreeMap::new();
        for name in self.dependencies.keys() {
            let texts = self.with_dependencies(name).into_iter().filter_map(|own| noticed.get(own));
            let text: String = texts.map(String::as_str).collect();
            keys.insert(name.as_str(), Digest::of(text.as_bytes()));
        }
        keys
    }

    /// A crate, and all that it depends on through any number of steps.
    fn with_dependencies<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        let mut pending = vec![name];
        while let Some(name) = pending.pop() {
            if found.insert(name) {
                let dependencies = self.dependencies.get(name).into_iter().flatten();
                pending.extend(dependencies.map(String::as_str));
            }
        }
        found
    }
}
