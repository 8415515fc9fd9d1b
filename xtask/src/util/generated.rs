//! For tests that keep a generated file of the repository current.

use std::path::{Path, PathBuf};

/// The repository's root.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Checks that a file has this text, or with `UPDATE_GENERATED=1` rewrites it.
pub fn check(path: &str, text: &str) {
    let path = root().join(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, text).unwrap();
        return;
    }
    let old = std::fs::read_to_string(&path).unwrap_or_default();
    assert!(old == text, "{} is stale: run the tests with UPDATE_GENERATED=1", path.display());
}

/// Does the same for a page of the manual, whose text above the marker is written by hand.
pub fn check_page(path: &str, generated: &str) {
    const MARKER: &str = "<!-- The rest of this page is generated. See CONTRIBUTING.md. -->\n";
    let page = std::fs::read_to_string(root().join(path)).unwrap();
    let (introduction, _) = page.split_once(MARKER).expect("the page has the marker");
    check(path, &format!("{introduction}{MARKER}\n{}\n", generated.trim_end()));
}
