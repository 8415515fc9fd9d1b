//! Where cargo keeps what it has made of each crate.
//!
//! cargo does not promise this layout, so each build checks that its files were where this expects.

use std::collections::BTreeMap;
use std::env::consts::{DLL_EXTENSION, EXE_EXTENSION};
use std::path::{Path, PathBuf};

use crate::util::files;

/// The folders of results in a target folder: that of the host, and that of the target.
pub fn profiles(root: &Path, triple: &str) -> [PathBuf; 2] {
    [root.join("release"), root.join(triple).join("release")]
}

/// The files and folders of each crate in a target folder.
pub struct Units {
    by_crate: BTreeMap<String, Vec<PathBuf>>,
    for_host: PathBuf,
}

impl Units {
    pub fn list(root: &Path, triple: &str) -> Self {
        let mut by_crate: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for profile in profiles(root, triple) {
            // The crate that each hash, and each name of a library or a program, belongs to.
            let mut owners = BTreeMap::new();
            for folder in [".fingerprint", "build"] {
                for path in files::children(&profile.join(folder)) {
                    let name = files::name_of(&path);
                    // Newer versions of cargo have one folder for all of a crate, with no hash in its name.
                    let (owner, hash) = without_hash(&name).unwrap_or((&name, ""));
                    for stem in stems_of_targets(&path).into_iter().chain([hash.to_owned()]) {
                        owners.insert(stem, owner.to_owned());
                    }
                    by_crate.entry(owner.to_owned()).or_default().push(path);
                }
            }
            for path in files::children(&profile.join("deps")) {
                let name = files::name_of(&path);
                let stem = name.split('.').next().unwrap_or_default();
                // A shared library has no hash, and nor has a program for MSVC or macOS.
                if let Some(owner) = owners.get(without_hash(stem).map_or(stem, |(_, hash)| hash)) {
                    by_crate.entry(owner.clone()).or_default().push(path);
                }
            }
        }
        let [for_host, _] = profiles(root, triple);
        Self { by_crate, for_host }
    }

    pub fn crates(&self) -> impl Iterator<Item = &String> {
        self.by_crate.keys()
    }

    pub fn of(&self, name: &str) -> &[PathBuf] {
        self.by_crate.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether a file is among those of a crate.
    pub fn has(&self, name: &str, file: &Path) -> bool {
        self.of(name).iter().any(|unit| file.starts_with(unit))
    }

    /// A crate's compiled build scripts.
    pub fn scripts(&self, name: &str) -> Vec<PathBuf> {
        let mut programs = self.host_files(name, EXE_EXTENSION);
        programs.retain(|path| files::name_of(path).starts_with("build_script_"));
        programs
    }

    /// A crate's compiled macros.
    pub fn macros(&self, name: &str) -> Vec<PathBuf> {
        self.host_files(name, DLL_EXTENSION)
    }

    fn host_files(&self, name: &str, extension: &str) -> Vec<PathBuf> {
        let units = self.of(name).iter().filter(|unit| unit.starts_with(&self.for_host));
        let entries = units.flat_map(|unit| walkdir::WalkDir::new(unit).max_depth(3)).flatten();
        let files =
            entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
        files.filter(|path| path.extension().unwrap_or_default() == extension).collect()
    }
}

/// The starts of the names of the files that are made of the targets which a fingerprint's folder lists.
fn stems_of_targets(fingerprint: &Path) -> Vec<String> {
    let mut stems = Vec::new();
    for file in files::children(fingerprint).iter().filter(|file| file.extension().is_none()) {
        if let Some(("lib" | "bin", target)) = files::name_of(file).split_once('-') {
            let stem = target.replace('-', "_");
            stems.extend([format!("lib{stem}"), stem]);
        }
    }
    stems
}

/// The two parts of a name such as `serde-0123456789abcdef`.
fn without_hash(name: &str) -> Option<(&str, &str)> {
    let is_hash =
        |text: &str| text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.rsplit_once('-').filter(|(_, hash)| is_hash(hash))
}
