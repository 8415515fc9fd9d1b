//! Joins split binaries with the kpack archives that hold their device code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fatship_fatbin::{Container, KpackRef, Scan, UnitKind};

use super::scanned::File;
use crate::term::Problem;

/// The limit on the work of joining, which counts each comparison of paths and each copied image.
const MAX_STEPS: usize = 1_000_000;

pub fn is_archive(file: &File) -> bool {
    file.scan.kpack.is_none() && file.scan.units.iter().all(|unit| unit.kind == UnitKind::Kpack)
}

/// The archives on disk that split binaries point to, where a walk of `given` does not reach them.
///
/// Each comes with its path from `given`, or from its folder if that is a file.
pub fn archives_outside(
    files: &[File],
    given: &Path,
    container: Container,
) -> Vec<(PathBuf, String)> {
    let Ok(mut root) = dunce::canonicalize(given) else { return Vec::new() };
    if container == Container::File {
        root.pop();
    }
    let mut patterns = BTreeSet::new();
    for file in files {
        if let Some(marker) = &file.scan.kpack {
            patterns.extend(marker.patterns(&file.path));
        }
    }
    // The walk of a folder has already read the archives inside it.
    patterns.retain(|pattern| container == Container::File || pattern.starts_with("../"));

    let mut paths = BTreeSet::new();
    for pattern in patterns {
        let whole = glob::Pattern::escape(&format!("{}/{pattern}", root.display()));
        let Ok(found) = glob::glob(&whole.replace(KpackRef::PLACEHOLDER, "gfx*")) else { continue };
        paths.extend(found.flatten().filter(|path| path.is_file()));
    }
    let with_relative = |path: PathBuf| {
        let relative = path.strip_prefix(&root).ok()?.display().to_string().replace('\\', "/");
        Some((path, relative))
    };
    paths.into_iter().filter_map(with_relative).collect()
}

/// Each file's scan with its images from the archives, if it is a split binary.
pub fn join(files: &[File]) -> Result<Vec<Option<Scan>>, Problem> {
    let archives: Vec<&File> = files.iter().filter(|file| is_archive(file)).collect();
    let mut steps = 0;
    let mut scans = Vec::new();
    for file in files {
        let Some(marker) = &file.scan.kpack else {
            scans.push(None);
            continue;
        };
        let mut scan = file.scan.clone();
        for archive in &archives {
            steps += marker.search_paths.len() + 1;
            if marker.reaches(&file.path, &archive.path) {
                steps += archive.scan.units.len() + archive.scan.images().count();
                scan.attach(&archive.scan);
            }
            if steps > MAX_STEPS {
                let problem =
                    Problem::new("there are too many split binaries and kpack archives to join");
                return Err(problem.help("inspect the binaries one at a time"));
            }
        }
        scans.push(Some(scan));
    }
    Ok(scans)
}
