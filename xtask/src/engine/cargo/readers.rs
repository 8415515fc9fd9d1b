//! Works out which of a package's inputs each crate depends on.
//!
//! cargo knows only what a build script declares. This goes by what the script can do: the
//! variables that it names, and the compilers that it has called.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};

use super::inputs::{EVERYTHING, Fingerprint};
use super::units::Units;
use crate::util::files;

const MAX_LOCK_BYTES: u64 = 64 << 20;
/// A script that has one of these imports can start other programs.
const STARTS_PROGRAMS: [&str; 3] = ["posix_spawn", "execvp", "CreateProcessW"];
/// On Windows, nothing stands before these compilers that would note their callers.
const COMPILERS: &[&str] = if cfg!(windows) { &["nvcc", "NVCC", "hipcc", "HIPCC"] } else { &[] };

/// What is known of the crates in a target folder.
#[derive(Default, Serialize, Deserialize)]
pub struct Readers {
    /// For each crate with a build script, the signs that the script is known not to have.
    unread: BTreeMap<String, BTreeSet<String>>,
    /// Every dependency that each crate has had here, since files that were built with it may remain.
    dependencies: BTreeMap<String, BTreeSet<String>>,
    /// The crates that are not from a registry or from git.
    local: BTreeSet<String>,
    /// The crates that have called a GPU compiler or CMake.
    #[serde(skip)]
    pub callers: BTreeSet<String>,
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
            if source.is_none() {
                self.local.insert(name.clone());
            }
            // A version may follow the name.
            let names = dependencies.iter().filter_map(|entry| entry.split(' ').next());
            self.dependencies.entry(name).or_default().extend(names.map(str::to_owned));
        }
    }

    /// Searches the build scripts that are in place for these signs.
    pub fn search(&mut self, units: &Units, signs: &BTreeSet<&String>) -> Result<()> {
        for name in units.crates() {
            let scripts = units.scripts(name);
            if scripts.is_empty() {
                continue;
            }
            // A program that the project's own script starts can read any variable.
            let programs: &[&str] = if self.local.contains(name) { &STARTS_PROGRAMS } else { &[] };
            let mut unread: BTreeSet<String> = signs.iter().copied().cloned().collect();
            for script in scripts {
                let bytes = fs_err::read(script)?;
                let has = |text: &str| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
                unread.retain(|sign| match sign.as_str() {
                    EVERYTHING => !programs.iter().chain(COMPILERS).any(|text| has(text)),
                    sign => !has(sign),
                });
            }
            self.unread.insert(name.clone(), unread);
        }
        Ok(())
    }

    /// For each crate, the hash of those inputs that it or any of its dependencies may notice.
    pub fn keys(&self, inputs: &Fingerprint) -> BTreeMap<&str, Digest> {
        let mut noticed: BTreeMap<&str, String> = BTreeMap::new();
        for name in self.unread.keys().chain(&self.callers) {
            let unread = self.unread.get(name).filter(|_| !self.callers.contains(name));
            let is_read = |sign: &String| unread.is_none_or(|unread| !unread.contains(sign));
            let read = inputs.iter().filter(|(sign, _)| is_read(sign));
            let text: String = read.map(|(_, hash)| format!("{name} {hash}\n")).collect();
            noticed.insert(name, text);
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
                pending
                    .extend(self.dependencies.get(name).into_iter().flatten().map(String::as_str));
            }
        }
        found
    }
}
