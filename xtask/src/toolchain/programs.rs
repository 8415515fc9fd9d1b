//! Finds programs and folders on this machine.

use std::env;
use std::path::{Path, PathBuf};

use crate::util::files::{children, name_of};

/// The folders that these variables name, for those that are set.
pub fn folders_in_variables(names: &[&str]) -> Vec<PathBuf> {
    names.iter().filter_map(env::var_os).map(PathBuf::from).collect()
}

/// The paths that these absolute patterns match.
pub fn folders_matching(patterns: &[&str]) -> Vec<PathBuf> {
    let matches = patterns.iter().filter_map(|pattern| glob::glob(pattern).ok());
    matches.flatten().filter_map(Result::ok).collect()
}

/// The folders of `PATH`, without the relative ones.
pub fn folders_on_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).filter(|dir| dir.is_absolute()).collect()
}

/// A program's file name on this system.
pub fn executable(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

/// The newest program of this name in the first of `dirs` under `root` that has one.
pub fn first_in(root: &Path, dirs: &[&str], name: &str) -> Option<PathBuf> {
    dirs.iter().find_map(|dir| programs(&root.join(dir), name).pop())
}

/// The programs in `dir` called `name-22` and the like, oldest first, and then plain `name`.
pub fn programs(dir: &Path, name: &str) -> Vec<PathBuf> {
    let rank = |path: &PathBuf| {
        let file = name_of(path);
        match file.strip_suffix(env::consts::EXE_SUFFIX)?.strip_prefix(name)? {
            "" => Some(u32::MAX),
            rest => rest.strip_prefix('-')?.parse().ok(),
        }
    };
    let mut found = children(dir);
    found.retain(|path| rank(path).is_some() && path.is_file());
    found.sort_by_key(rank);
    found
}
