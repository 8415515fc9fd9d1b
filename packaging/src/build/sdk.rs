//! Checks what an SDK has by its file names alone, in order to choose one before a build.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fatship_gpu::{Arch, Catalog, Platform};

use super::arch_data::{archs_with_data, devices, is_data_of, is_unserved};
use super::bundle::search;
use super::libraries::{declared_optional, has_arch_data};
use crate::Policy;
use crate::library_name::short_name;

/// The file of a library such as `rocblas`, where the bundler would find it under these roots.
pub fn find_library(roots: &[PathBuf], platform: Platform, name: &str) -> Option<PathBuf> {
    let folders = search::folders(roots, platform);
    folders.iter().find_map(|dir| search::candidates(dir, name, platform.os()).into_iter().next())
}

/// The chips of `archs` for which a library should have data beside it, and has none.
///
/// A chip that no SDK has data for does not count. Whether the engine can do without the library
/// there depends on what imports it, which the bundler sees.
pub fn lacks_data(library: &Path, archs: &[Arch], policy: &Policy, catalog: &Catalog) -> Vec<Arch> {
    let file = library.file_name().unwrap_or_default().to_string_lossy();
    let name = short_name(&file);
    if !has_arch_data(&name) || policy.lists_as_system(&file) {
        return Vec::new();
    }
    let files = search::tree(&library.with_file_name(&name)).unwrap_or_default();
    let paths: Vec<String> = files.iter().map(|(path, _)| format!("{name}/{path}")).collect();
    let has: BTreeSet<Arch> =
        archs_with_data(paths.iter().map(String::as_str).filter(|path| is_data_of(path, &file)));
    let lacks = |device: &Arch| {
        declared_optional(&policy.optional, &file, device).is_none()
            && !catalog.lacks_library(device, &name)
            && is_unserved(device, &has, catalog)
    };
    devices(&policy.counted(archs, catalog), catalog).into_iter().filter(lacks).collect()
}
