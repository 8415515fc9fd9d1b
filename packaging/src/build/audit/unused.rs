//! Libraries that a package holds only because another imports them, and that some archs never use.

use fatship_gpu::{Arch, Catalog};

use super::Claims;
use crate::OptionalLibrary;
use crate::build::arch_data::devices;
use crate::build::item::Item;
use crate::build::libraries::{importer_that_does_without, is_called, short_name};

/// Each such library, with each claimed device that its vendor does not build it for.
pub fn libraries(items: &[Item], claims: &Claims, catalog: &Catalog) -> Vec<OptionalLibrary> {
    let mut unused = Vec::new();
    for (item, _) in Item::binaries(items) {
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

fn is_imported_only_by(importer: &str, library: &Item, items: &[Item]) -> bool {
    let name = short_name(&library.path);
    let importers: Vec<&Item> = Item::binaries(items)
        .filter(|(_, binary)| binary.imports.iter().any(|import| short_name(import) == name))
        .map(|(item, _)| item)
        .collect();
    !importers.is_empty() && importers.iter().all(|item| is_called(&item.path, importer))
}
