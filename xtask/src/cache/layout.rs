//! Where everything is in the cache and among the toolchains. No other file names these folders.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_packaging::{Digest, atomic};

use crate::term::Problem;
use crate::util::files;

/// The variable that moves the cache.
pub const CACHE_VARIABLE: &str = "FATSHIP_CACHE";
const TOOLCHAINS_VARIABLE: &str = "FATSHIP_TOOLCHAINS";

/// The name of the compile store's folder is this and the version of its format.
const STORE_PREFIX: &str = "compile-";
const STORE_FORMAT: u32 = 3;

/// The folders of the cache.
pub struct Layout {
    pub root: PathBuf,
}

impl Layout {
    pub fn find() -> Result<Self> {
        Ok(Self { root: user_folder(CACHE_VARIABLE, "cache")? })
    }

    /// Compiled device code and objects.
    pub fn store(&self) -> PathBuf {
        self.root.join(format!("{STORE_PREFIX}{STORE_FORMAT}"))
    }

    /// ccache's own folder, for host code and nvcc's objects.
    pub fn ccache(&self) -> PathBuf {
        self.store().join("ccache")
    }

    /// What launchers tell each other about a shared cache that has failed.
    pub fn remote_health(&self) -> PathBuf {
        self.store().join("remote")
    }

    /// The stores of every format. Those of earlier formats are never read.
    pub fn all_stores(&self) -> Vec<PathBuf> {
        let is_store = |dir: &PathBuf| {
            let name = files::name_of(dir);
            name.strip_prefix(STORE_PREFIX).is_some_and(|format| format.parse::<u32>().is_ok())
        };
        files::children(&self.root).into_iter().filter(is_store).collect()
    }

    /// CMake's build trees, one for each package of each project.
    pub fn trees(&self) -> PathBuf {
        self.root.join("cmake")
    }

    /// Sources that were fetched and unpacked.
    pub fn sources(&self) -> PathBuf {
        self.root.join("sources")
    }

    /// Archives that failed their smoke test.
    pub fn failed(&self) -> PathBuf {
        self.root.join("failed")
    }

    /// Work in progress.
    pub fn scratch(&self) -> PathBuf {
        self.root.join("scratch")
    }

    /// Empty files that serve only to be locked.
    pub fn locks(&self) -> PathBuf {
        self.root.join("locks")
    }

    pub fn wine_prefix(&self) -> PathBuf {
        self.root.join("wine")
    }

    /// The remembered hashes of large files.
    pub fn hashes_file(&self) -> PathBuf {
        self.root.join("hashes-1.json")
    }

    /// What the launcher has done.
    pub fn launch_counts_file(&self) -> PathBuf {
        self.root.join("launch-1.json")
    }

    /// An empty file whose time says when the cache was last pruned.
    pub fn pruned_stamp(&self) -> PathBuf {
        self.root.join("pruned")
    }
}

/// The folder of the installed toolchains, which the limit on the cache's size does not cover.
pub struct ToolchainsLayout {
    pub root: PathBuf,
}

impl ToolchainsLayout {
    pub fn find() -> Result<Self> {
        Ok(Self { root: user_folder(TOOLCHAINS_VARIABLE, "toolchains")? })
    }

    /// Unpacked conda packages, whose files the environments share.
    pub fn conda_packages(&self) -> PathBuf {
        self.root.join("packages")
    }

    /// The solver's copy of conda-forge's index.
    #[cfg(feature = "solver")]
    pub fn conda_index(&self) -> PathBuf {
        self.root.join("index")
    }

    /// Wheels that are downloaded and not yet unpacked.
    pub fn wheels(&self) -> PathBuf {
        self.root.join("wheels")
    }

    /// Writes a shell script into a folder that is named for its text, and returns its path.
    pub fn write_script(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder_named_for(text.as_bytes()).join(name);
        files::write_script(&path, text)?;
        Ok(path)
    }

    /// The folder for generated files that `content` describes in full, so that they never change.
    pub fn folder_named_for(&self, content: &[u8]) -> PathBuf {
        self.root.join("scripts").join(Digest::of(content).short())
    }
}

/// The hash of a value as a key of the store. Stores of two formats can share one server.
pub fn key_of(value: &impl serde::Serialize) -> Result<Digest> {
    Ok(Digest::of(&serde_json::to_vec(&(STORE_FORMAT, value))?))
}

/// Makes a folder for work in progress, which is removed when it is dropped.
///
/// It is in the cache, which has more room than many a system's temporary folder, unless that
/// cannot be written.
pub fn scratch() -> Result<tempfile::TempDir> {
    let in_cache = atomic::temporary_folder(&Layout::find()?.scratch());
    Ok(in_cache.or_else(|_| tempfile::tempdir())?)
}

/// Locks a file or folder of the user's, without leaving a lock file beside it.
pub fn lock_for(path: &Path) -> Result<File> {
    let name = Digest::of(path.as_os_str().as_encoded_bytes()).to_string();
    let mut lock_file = Layout::find()?.locks().join(&name);
    if files::lock_file(&lock_file).is_err() {
        // The cache cannot be written.
        lock_file = std::env::temp_dir().join(format!("fatship-{name}.lock"));
    }
    files::lock(&lock_file, &path.display().to_string())
}

/// The folder that a variable names, or else the one called `name` in the user's cache folder.
fn user_folder(variable: &str, name: &str) -> Result<PathBuf> {
    if let Some(dir) = std::env::var_os(variable).filter(|dir| !dir.is_empty()) {
        return Ok(std::path::absolute(dir)?);
    }
    let Some(dir) = dirs::cache_dir() else {
        let problem = Problem::new("this user has no cache folder");
        return Err(problem.help(format!("set {variable} to a folder")).into());
    };
    Ok(std::path::absolute(dir.join("fatship").join(name))?)
}
