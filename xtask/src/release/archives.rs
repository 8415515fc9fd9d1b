//! Finds, opens and signs built archives.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use fatship_feed_gen::release::{self, BuiltPackage, SecretKey};

use crate::term::{self, Problem};
use crate::util::files;

/// Each path that is a file, and the zips in each that is a folder.
pub fn find(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut archives = Vec::new();
    for path in paths {
        if path.is_file() {
            archives.push(path.clone());
            continue;
        }
        let mut zips = files::children(path);
        zips.retain(|file| file.extension().is_some_and(|extension| extension == "zip"));
        if zips.is_empty() {
            let problem = Problem::new(format!("there are no packages at {}", path.display()));
            return Err(problem.help("run `fatship build` first").into());
        }
        archives.extend(zips);
    }
    Ok(archives)
}

pub fn open(archives: &[PathBuf]) -> Result<Vec<BuiltPackage>> {
    let _bar = term::busy("Reading", term::count(archives.len(), "package"));
    Ok(BuiltPackage::open_all(archives)?)
}

/// Signs the archives of one folder where they are. Returns the path of their `SHA256SUMS`.
pub fn sign(archives: &[PathBuf], keys: &[SecretKey]) -> Result<PathBuf> {
    let dir = archives.first().context("there is nothing to sign")?.with_file_name("");
    ensure!(
        archives.iter().all(|archive| archive.with_file_name("") == dir),
        "one SHA256SUMS is for one folder; sign each on its own"
    );
    // Opening them first refuses any file that is not a whole package.
    open(archives)?;
    Ok(release::sign_archives(&dir, archives, keys)?)
}
