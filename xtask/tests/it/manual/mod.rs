//! The manual agrees with the programs, and its links lead somewhere.

#[path = "../../../src/util/generated.rs"]
mod generated;
mod links;
mod messages;
mod reference;

use std::path::{Path, PathBuf};

use crate::harness::repository;

/// The repository's files that match these patterns, of which each must match one.
fn files(patterns: &[&str]) -> Vec<PathBuf> {
    let root = glob::Pattern::escape(repository().to_str().unwrap());
    let mut files = Vec::new();
    for pattern in patterns {
        let found: Vec<_> = glob::glob(&format!("{root}/{pattern}")).unwrap().collect();
        assert!(!found.is_empty(), "nothing matches {pattern}");
        files.extend(found.into_iter().map(|path| path.unwrap().canonicalize().unwrap()));
    }
    files
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}
