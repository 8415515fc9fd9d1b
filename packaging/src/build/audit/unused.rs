//! Finds libraries that are in a package only because another library imports them, and that are
//! never used on some archs.

use fatship_gpu::{Arch, Catalog};

use super::claims::Claims;
use crate::OptionalLibrary;
use crate::build::arch_data::devices;
use crate::build::libraries::importer_that_does_without;
use crate::build::package_file::PackageFile;
use crate::library_name::{is_called, short_name};

/// Lists each such library once for each claimed device that its vendor does not build it for.
pub fn libraries(
    items: &[PackageFile],
    claims: &Claims,
    catalog: &Catalog,
) -> Vec<OptionalLibrary> {
    let mut unused = Vec::new();
    for (item, _) in PackageFile::binaries(items) {
        let Some(importer) = importer_that_does_without(&item.path) else { continue };
        if claims.opened.contains(&item.path) || !is_imported_only_by(importer, item, items) {
            continue;
        }
        let library = short_name(&item.path);
        let is_lacking = |device: &Arch| catalog.lacks_library(device, &library);
        for arch in devices(&claims.archs, catalog).into_iter().filter(is_lacking) {
            let reason = format!("only {importer} imports it, and does without it on {arch}");
            unused.push(OptionalLibrary { library: library.clone(), arch, reason });
        }
    }
    unused
}

fn is_imported_only_by(importer: &str, library: &PackageFile, items: &[PackageFile]) -> bool {
    let name = short_name(&library.path);
    let importers: Vec<&PackageFile> = PackageFile::binaries(items)
        .filter(|(_, binary)| binary.imports.iter().any(|import| short_name(import) == name))
        .map(|(item, _)| item)
        .collect();
    !importers.is_empty() && importers.iter().all(|item| is_called(&item.path, importer))
}
