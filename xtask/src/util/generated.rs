//! For tests that keep a generated file of the repository current.

use std::path::{Path, PathBuf};

/// The repository's root.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Checks a file against what `make` gives, or with `UPDATE_GENERATED=1` rewrites it.
pub fn check(path: &str, make: impl FnOnce(&str) -> String) {
    let path = root().join(path);
    let old = std::fs::read_to_string(&path).unwrap_or_default();
    let new = make(&old);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, &new).unwrap();
    } else {
        assert!(old == new, "{} is stale: run the tests with UPDATE_GENERATED=1", path.display());
    }
}
