//! The files that a compile read, and the files whose arrival would make it read others.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use fatship_packaging::Digest;
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::hashes::{Hashes, changed_since};

/// The flags of drivers, and of clang itself, that add a folder to search.
const SEARCH_FLAGS: [&str; 8] = [
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "--include-path",
    "-internal-isystem",
    "-internal-externc-isystem",
    "-cxx-isystem",
];

/// The directives with which inline assembly reads a file.
const ASSEMBLER_READS: [&str; 3] = [".incbin", ".include \\\"", ".include \""];

/// Where a compile runs and looks. Relative paths are from `dir`.
pub struct Scope<'a> {
    pub dir: &'a Path,
    pub source: &'a Path,
    pub args: &'a [String],
}

impl Scope<'_> {
    /// The folders that the arguments add to the search for headers.
    pub fn searched(&self) -> Vec<&Path> {
        let mut folders = Vec::new();
        for (index, arg) in self.args.iter().enumerate() {
            let Some(joined) = SEARCH_FLAGS.iter().find_map(|flag| arg.strip_prefix(flag)) else {
                continue;
            };
            if !joined.is_empty() {
                folders.push(Path::new(joined.trim_start_matches('=')));
            } else if let Some(next) = self.args.get(index + 1) {
                folders.push(Path::new(next));
            }
        }
        folders
    }

    /// Without `dir`, so that a record holds in another folder too.
    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.dir).unwrap_or(path)
    }
}

/// What a compile turned out to depend on, besides its source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs {
    /// Headers and device libraries.
    read: BTreeMap<PathBuf, Digest>,
    /// The names in `__has_include`, whose answer is in no depfile.
    probed: BTreeSet<PathBuf>,
    /// The files that have the name of one that was read or probed. A new one may be found first.
    namesakes: BTreeSet<PathBuf>,
}

impl Inputs {
    /// `None` if the assembler may have read a file, which no compiler lists.
    pub fn new(scope: &Scope, files: &[PathBuf], hashes: &Hashes) -> Result<Option<Self>> {
        let mut read = BTreeMap::new();
        let mut probed = BTreeSet::new();
        let source = scope.relative(scope.source);
        for file in files.iter().map(|file| scope.relative(file)).chain([source]) {
            let path = scope.dir.join(file);
            if file != source {
                read.insert(file.to_owned(), hashes.of(&path)?);
            }
            if path.extension().is_none_or(|extension| extension != "bc") {
                let text = fs_err::read(path)?;
                if has_assembler_read(&text) {
                    return Ok(None);
                }
                probed.extend(probes(&text));
            }
        }
        let mut inputs = Self { read, probed, namesakes: BTreeSet::new() };
        inputs.namesakes = inputs.find_namesakes(scope);
        Ok(Some(inputs))
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.read.keys()
    }

    /// Whether a file that might have been found in place of one that was read has come since `start`.
    pub fn is_contested(&self, dir: &Path, start: SystemTime) -> bool {
        self.namesakes.iter().any(|file| changed_since(&dir.join(file), start))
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
                Ok(new) => (new != *old).then(|| format!("{} changed", path.display())),
                Err(_) => Some(format!("{} is gone", path.display())),
            });
        let namesakes = std::iter::once_with(|| self.namesake_changes(scope));
        changed.chain(namesakes.flatten())
    }

    /// Describes the namesakes that are new, and the probed ones that are gone.
    fn namesake_changes(&self, scope: &Scope) -> Vec<String> {
        let now = self.find_namesakes(scope);
        let mut changes = Vec::new();
        for path in now.difference(&self.namesakes) {
            changes.push(format!("{} is new", path.display()));
        }
        for path in self.namesakes.difference(&now) {
            if self.probed.iter().any(|name| path.ends_with(name)) {
                changes.push(format!("{} is gone", path.display()));
            }
        }
        changes
    }

    /// The files that were not read, but that one of the compile's `#include`s could also name.
    fn find_namesakes(&self, scope: &Scope) -> BTreeSet<PathBuf> {
        let searched: Vec<&Path> =
            scope.searched().into_iter().map(|dir| scope.relative(dir)).collect();
        let include_names = self.possible_include_names(&searched);
        // No listing of a folder shows the first part of these names, so they are always tried.
        let is_unlisted =
            |name: &&Path| name.has_root() || name.starts_with("..") || name.starts_with(".");

        let mut found = BTreeSet::new();
        for dir in self.include_folders(scope, &searched) {
            let mut names: Vec<&Path> = Vec::new();
            for entry in entry_names(&scope.dir.join(dir)) {
                if let Some(starting_here) = include_names.get(entry.as_os_str()) {
                    names.extend(starting_here);
                }
            }
            names.extend(self.probed.iter().map(PathBuf::as_path).filter(is_unlisted));
            for name in names {
                let path = dir.join(name);
                if !self.read.contains_key(&path) && scope.dir.join(&path).is_file() {
                    found.insert(path);
                }
            }
        }
        found
    }

    /// Every name by which an `#include` may have asked for an input, by the name's first part.
    ///
    /// A depfile has only whole paths, so any tail of one may be the name.
    fn possible_include_names(&self, searched: &[&Path]) -> HashMap<&OsStr, Vec<&Path>> {
        let mut names: HashMap<&OsStr, Vec<&Path>> = HashMap::new();
        for path in self.read.keys().chain(&self.probed) {
            let holders = searched.iter().filter(|dir| path.starts_with(dir));
            let folder_depth = holders.map(|dir| dir.iter().count()).min().unwrap_or(0);
            let mut parts = path.iter();
            for depth in 0.. {
                let tail = parts.as_path();
                let Some(first) = parts.next() else { break };
                // Clang's own search folders have `..` in them. A tail that starts there is not
                // worth trying in every other folder.
                if first != ".." || depth >= folder_depth {
                    names.entry(first).or_default().push(tail);
                }
            }
        }
        names
    }

    /// Every folder in which the compiler may look for a header, each one once.
    fn include_folders<'a>(&'a self, scope: &Scope<'a>, searched: &[&'a Path]) -> Vec<&'a Path> {
        // A name in quotes is first looked for beside the file that includes it.
        let includers =
            self.read.keys().map(PathBuf::as_path).chain([scope.relative(scope.source)]);
        let mut folders: Vec<&Path> = includers.filter_map(Path::parent).collect();
        folders.extend(searched);
        // A file that `-include` names is first looked for in the folder where the compiler runs.
        folders.push(Path::new(""));
        let mut seen = HashSet::new();
        folders.retain(|&folder| seen.insert(folder.as_os_str()));
        folders
    }
}

/// The names in a folder, with `..` among them.
fn entry_names(dir: &Path) -> Vec<OsString> {
    let mut names = Vec::new();
    if let Ok(entries) = std::fs::read_dir(dir) {
        names.extend(entries.flatten().map(|entry| entry.file_name()));
    }
    names.push("..".into());
    names
}

fn has_assembler_read(text: &[u8]) -> bool {
    ASSEMBLER_READS.iter().any(|directive| memmem::find(text, directive.as_bytes()).is_some())
}

/// The names that a file asks about with `__has_include`, `__has_include_next` or `__has_embed`.
fn probes(text: &[u8]) -> impl Iterator<Item = PathBuf> {
    const LONGEST: usize = 300;
    memmem::find_iter(text, b"__has_").filter_map(|at| {
        let rest = String::from_utf8_lossy(&text[at..text.len().min(at + LONGEST)]);
        let (word, argument) = rest.split_once('(')?;
        let name = argument.trim_start().strip_prefix(['<', '"'])?.split(['>', '"']).next()?;
        let is_probe =
            ["__has_include", "__has_include_next", "__has_embed"].contains(&word.trim());
        is_probe.then(|| name.into())
    })
}
