//! The files that a compile read, and the files whose arrival would make it read others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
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

const ASSEMBLER_READS: [&str; 3] = [".incbin", ".include \\\"", ".include \""];

/// Where a compile runs and looks. Relative paths are from `dir`.
pub struct Scope<'a> {
    pub dir: &'a Path,
    pub source: &'a Path,
    pub args: &'a [String],
}

impl Scope<'_> {
    pub fn searched(&self) -> Vec<&Path> {
        let named = self.args.iter().enumerate().filter_map(|(index, arg)| {
            let joined = SEARCH_FLAGS.iter().find_map(|flag| arg.strip_prefix(flag))?;
            Some(Path::new(if joined.is_empty() {
                self.args.get(index + 1)?.as_str()
            } else {
                joined.trim_start_matches('=')
            }))
        });
        named.collect()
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
        let (mut read, mut probed) = (BTreeMap::new(), BTreeSet::new());
        let source = scope.relative(scope.source);
        for file in files.iter().map(|file| scope.relative(file)).chain([source]) {
            let path = scope.dir.join(file);
            if file != source {
                read.insert(file.to_owned(), hashes.of(&path)?);
            }
            if path.extension().is_none_or(|extension| extension != "bc") {
                let text = fs_err::read(path)?;
                if ASSEMBLER_READS
                    .iter()
                    .any(|words| memmem::find(&text, words.as_bytes()).is_some())
                {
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

    /// What has changed since they were recorded. The search for new files comes last, and only if asked for.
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
        let moved = std::iter::once_with(|| {
            let now = self.find_namesakes(scope);
            let new =
                now.difference(&self.namesakes).map(|path| format!("{} is new", path.display()));
            let was_probed = |path: &&PathBuf| self.probed.iter().any(|name| path.ends_with(name));
            let gone = self.namesakes.difference(&now).filter(was_probed);
            new.chain(gone.map(|path| format!("{} is gone", path.display()))).collect::<Vec<_>>()
        });
        changed.chain(moved.flatten())
    }

    fn find_namesakes(&self, scope: &Scope) -> BTreeSet<PathBuf> {
        let searched: Vec<&Path> =
            scope.searched().into_iter().map(|dir| scope.relative(dir)).collect();
        // The `#include` named some tail of the path. These are by their first part.
        let mut tails: HashMap<&OsStr, Vec<&Path>> = HashMap::new();
        for path in self.read.keys().chain(&self.probed) {
            let mut parts = path.iter();
            // Clang's own folders climb too, which is not worth a look from every other.
            let folder = searched
                .iter()
                .filter(|dir| path.starts_with(dir))
                .map(|dir| dir.iter().count())
                .min()
                .unwrap_or(0);
            let mut depth = 0;
            while let (tail, Some(first)) = (parts.as_path(), parts.next()) {
                depth += 1;
                if first == ".." && depth <= folder {
                    continue;
                }
                tails.entry(first).or_default().push(tail);
            }
        }
        // A name in quotes is first looked for beside the file that has it, and a forced include in `dir`.
        let own = self.read.keys().map(PathBuf::as_path).chain([scope.relative(scope.source)]);
        let dirs: HashMap<&OsStr, &Path> = own
            .filter_map(Path::parent)
            .chain(searched)
            .chain([Path::new("")])
            .map(|dir| (dir.as_os_str(), dir))
            .collect();
        let mut found = BTreeSet::new();
        for dir in dirs.into_values() {
            let whole = scope.dir.join(dir);
            let names = std::fs::read_dir(&whole)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name());
            let likely =
                names.chain(["..".into()]).flat_map(|name| tails.get(&*name).cloned()).flatten();
            let climbing =
                self.probed.iter().map(PathBuf::as_path).filter(|name| {
                    name.has_root() || name.starts_with("..") || name.starts_with(".")
                });
            let candidates = likely.chain(climbing).map(|tail| dir.join(tail));
            found
                .extend(candidates.filter(|path| {
                    !self.read.contains_key(path) && scope.dir.join(path).is_file()
                }));
        }
        found
    }
}

/// The names that a file asks about with `__has_include`, `__has_include_next` or `__has_embed`.
fn probes(text: &[u8]) -> impl Iterator<Item = PathBuf> {
    const LONGEST: usize = 300;
    memmem::find_iter(text, b"__has_").filter_map(|at| {
        let rest = String::from_utf8_lossy(&text[at..text.len().min(at + LONGEST)]);
        let (word, argument) = rest.split_once('(')?;
        let name = argument.trim_start().strip_prefix(['<', '"'])?.split(['>', '"']).next()?;
        ["__has_include", "__has_include_next", "__has_embed"]
            .contains(&word.trim())
            .then(|| name.into())
    })
}
