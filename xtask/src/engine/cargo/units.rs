//! Where cargo keeps what it has made of each crate.
//!
//! cargo does not promise this layout, so each build checks that its files were where this expects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::util::files;

/// The files and folders of each crate in a target folder, by the crate's name.
pub struct Units(BTreeMap<String, Vec<PathBuf>>);

impl Units {
    /// `profiles` are the folders called `release`: that of the host, and that of the target.
    pub fn list(profiles: &[PathBuf]) -> Self {
        let mut units: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for profile in profiles {
            let mut owners = BTreeMap::new();
            for folder in [".fingerprint", "build"] {
                for path in files::children(&profile.join(folder)) {
                    let name = files::name_of(&path);
                    // Newer versions of cargo have one folder for all of a crate, with no hash in its name.
                    let (owner, hash) = without_hash(&name).unwrap_or((&name, ""));
                    owners.insert(hash.to_owned(), owner.to_owned());
                    units.entry(owner.to_owned()).or_default().push(path);
                }
            }
            // These are named after the crate's library or program, so only the hash tells whose they are.
            for path in files::children(&profile.join("deps")) {
                let name = files::name_of(&path);
                let stem = name.split('.').next().unwrap_or_default();
                if let Some(owner) = without_hash(stem).and_then(|(_, hash)| owners.get(hash)) {
                    units.entry(owner.clone()).or_default().push(path);
                }
            }
        }
        Self(units)
    }

    pub fn crates(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn of(&self, name: &str) -> &[PathBuf] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether a file is among those of a crate.
    pub fn has(&self, name: &str, file: &Path) -> bool {
        self.of(name).iter().any(|unit| file.starts_with(unit))
    }

    /// A crate's compiled build scripts.
    pub fn scripts(&self, name: &str) -> Vec<PathBuf> {
        let is_script = |path: &PathBuf| {
            files::name_of(path).starts_with("build_script_")
                && path.extension().unwrap_or_default() == std::env::consts::EXE_EXTENSION
        };
        let walks = self.of(name).iter().map(|unit| walkdir::WalkDir::new(unit).max_depth(3));
        walks.flatten().flatten().map(walkdir::DirEntry::into_path).filter(is_script).collect()
    }
}

/// The two parts of a name such as `serde-0123456789abcdef`.
fn without_hash(name: &str) -> Option<(&str, &str)> {
    let is_hash =
        |text: &str| text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.rsplit_once('-').filter(|(_, hash)| is_hash(hash))
}
