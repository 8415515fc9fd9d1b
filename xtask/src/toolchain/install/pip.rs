//! Finds the machine's pip, which fetches a source that the matrix names by `pip`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use fatship_gpu::Version;

use crate::util::process::Tool;

const OLDEST: [u32; 2] = [22, 3];

/// A Python that has pip.
pub fn python() -> Result<PathBuf> {
    let oldest = Version::new(&OLDEST);
    let has_pip = |python: &PathBuf| {
        let banner = Tool::new(python).args(["-m", "pip", "--version"]).read();
        let version = banner.ok().and_then(|text| Version::leading(text.strip_prefix("pip ")?));
        version.is_some_and(|version| version >= oldest)
    };
    let mut pythons = ["python3", "python"].into_iter().flat_map(which::which);
    pythons
        .find(has_pip)
        .with_context(|| format!("it needs Python with pip {oldest} or newer on PATH"))
}
