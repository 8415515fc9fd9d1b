//! Joins split binaries with the kpack archives that hold their device code.

use std::collections::BTreeSet;
use std::path::Path;

use fatship_fatbin::{Container, Detail, KpackRef, Scan, UnitKind, walk};
use fatship_gpu::Catalog;

use super::survey::{File, Survey};
use crate::problem::Problem;

/// Comparisons of paths and copies of images.
const MAX_STEPS: usize = 1_000_000;

pub fn is_archive(file: &File) -> bool {
    file.scan.kpack.is_none() && file.scan.units.iter().all(|unit| unit.kind == UnitKind::Kpack)
}

/// Reads the archives on disk that split binaries point to, where the walk did not reach them.
pub fn add_outside(
    survey: &mut Survey,
    given: &Path,
    container: Container,
    catalog: &Catalog,
    detail: Detail,
) {
    let markers = survey.files.iter().filter_map(|file| Some((file, file.scan.kpack.as_ref()?)));
    let patterns = markers.flat_map(|(file, marker)| marker.patterns(&file.path));
    let outside = |pattern: &String| container == Container::File || pattern.starts_with("../");
    let patterns: BTreeSet<String> = patterns.filter(outside).collect();
    let Ok(mut root) = dunce::canonicalize(given) else { return };
    if container == Container::File {
        root.pop();
    }
    let mut paths = BTreeSet::new();
    for pattern in patterns {
        let whole = glob::Pattern::escape(&format!("{}/{pattern}", root.display()));
        let found = glob::glob(&whole.replace(KpackRef::PLACEHOLDER, "gfx*"));
        paths.extend(found.into_iter().flatten().flatten().filter(|path| path.is_file()));
    }
    for path in paths {
        let Ok(relative) = path.strip_prefix(&root) else { continue };
        let relative = relative.display().to_string().replace('\\', "/");
        let walked = walk(&path, |mut member| {
            // A marker can name any file, and only a kpack archive is its business.
            if member.content().is_ok_and(|content| content.starts_with(b"KPAK")) {
                member.path.clone_from(&relative);
                survey.add(member, catalog, detail);
            }
        });
        if let Err(error) = walked {
            survey.damage.push(super::survey::Damage { path: relative, error });
        }
    }
}

/// Each file's scan with its images from the archives, if it is a split binary.
pub fn join(files: &[File]) -> Result<Vec<Option<Scan>>, Problem> {
    let archives: Vec<&File> = files.iter().filter(|file| is_archive(file)).collect();
    let mut steps = 0;
    let mut join_one = |file: &File| {
        let Some(marker) = &file.scan.kpack else { return Ok(None) };
        let mut scan = file.scan.clone();
        for archive in &archives {
            steps += marker.search_paths.len() + 1;
            if marker.reaches(&file.path, &archive.path) {
                steps += archive.scan.units.len() + archive.scan.images().count();
                scan.attach(&archive.scan);
            }
            if steps > MAX_STEPS {
                return Err(Problem::new(
                    "there are too many split binaries and kpack archives to join",
                )
                .help("inspect the binaries one at a time"));
            }
        }
        Ok(Some(scan))
    };
    files.iter().map(&mut join_one).collect()
}
