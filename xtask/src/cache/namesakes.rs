//! Finds the files that were not read, but that one of a compile's `#include`s could also name.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::roots::{SEPARATORS, is_in};
use super::scope::{Scope, folder_of};

/// The search for headers that one compile has made.
pub struct Search<'a> {
    dir: &'a Path,
    searched: &'a [String],
    /// The names of the files that were read, by their folders.
    read: BTreeMap<&'a str, Vec<&'a str>>,
    /// Every folder in which the compiler may look for a header.
    folders: BTreeSet<&'a str>,
}

impl<'a> Search<'a> {
    pub fn new(
        scope: &Scope<'a>,
        searched: &'a [String],
        files: impl Iterator<Item = &'a String>,
    ) -> Self {
        let mut read: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for file in files {
            let folder = folder_of(file);
            read.entry(folder)
                .or_default()
                .push(file[folder.len()..].trim_start_matches(SEPARATORS));
        }
        // A name in quotes is first looked for beside the file that includes it. A file that
        // `-include` names is first looked for in the folder where the compiler runs.
        let mut folders: BTreeSet<&str> = read.keys().copied().collect();
        folders.extend([folder_of(scope.source), ""]);
        folders.extend(searched.iter().map(String::as_str));
        Self { dir: scope.dir, searched, read, folders }
    }

    /// The files that these names stand for in any of the folders.
    pub fn files_named<'n>(&self, names: impl IntoIterator<Item = &'n String>) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        for name in names {
            for folder in &self.folders {
                found.extend(self.file(folder, name));
            }
        }
        found
    }

    /// The files that have the name of one that was read, or that very file under another path.
    ///
    /// A depfile has only whole paths, so any tail of one may be the name that was asked for.
    pub fn namesakes(&self) -> BTreeSet<String> {
        let names: HashSet<&str> = self.read.values().flatten().copied().collect();
        let tails = self.folder_tails();
        let mut found = BTreeSet::new();
        for folder in &self.folders {
            let own = self.read.get(folder).map_or(&[][..], Vec::as_slice);
            for entry in entry_names(&self.dir.join(folder)) {
                if names.contains(entry.as_str()) && !own.contains(&entry.as_str()) {
                    found.extend(self.file(folder, &entry));
                }
                for (tail, whole) in tails.get(entry.as_str()).into_iter().flatten() {
                    let other = join(folder, tail);
                    if other != *whole && !is_missing(&self.dir.join(&other).metadata()) {
                        let names = self.read[whole].iter();
                        found.extend(names.filter_map(|name| self.file(&other, name)));
                    }
                }
            }
        }
        found
    }

    /// Every tail of a folder that a file was read from, with that folder, by the tail's first part.
    fn folder_tails(&self) -> HashMap<&'a str, Vec<(&'a str, &'a str)>> {
        let mut tails: HashMap<&str, Vec<(&str, &str)>> = HashMap::new();
        for &whole in self.read.keys() {
            let holders = self.searched.iter().filter(|folder| is_in(whole, folder));
            let holder_length = holders.map(String::len).min().unwrap_or(0);
            let mut tail = whole;
            while !tail.is_empty() {
                let (first, rest) = tail.split_once(SEPARATORS).unwrap_or((tail, ""));
                // Clang's own search folders have `..` in them. A tail that starts there is not
                // worth trying in every other folder.
                if first != ".." || whole.len() - tail.len() >= holder_length {
                    tails.entry(first).or_default().push((tail, whole));
                }
                tail = rest;
            }
        }
        tails
    }

    /// The path of a name in a folder, if the compiler's search would stop there.
    ///
    /// It also stops, with an error, at what it cannot open, such as a link to itself.
    fn file(&self, folder: &str, name: &str) -> Option<String> {
        let path = join(folder, name);
        let metadata = self.dir.join(&path).metadata();
        let stops = !is_missing(&metadata) && !metadata.is_ok_and(|metadata| metadata.is_dir());
        stops.then_some(path)
    }
}

fn is_missing(metadata: &io::Result<Metadata>) -> bool {
    let kind = metadata.as_ref().err().map(io::Error::kind);
    matches!(
        kind,
        Some(ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
    )
}

fn join(folder: &str, name: &str) -> String {
    Path::new(folder).join(name).to_string_lossy().into_owned()
}

/// The names in a folder, with `..` among them.
fn entry_names(dir: &Path) -> Vec<String> {
    let mut names = vec!["..".to_owned()];
    for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
        names.extend(entry.file_name().into_string());
    }
    names
}
