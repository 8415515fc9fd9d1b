//! Whether an SDK has the libraries that a plan takes from it, with data for the plan's archs.

use std::path::{Path, PathBuf};

use fatship_gpu::{Catalog, Platform, join};
use fatship_packaging::build::{find_library, lacks_data};

use crate::matrix::{CUDA_DRIVER, Toolchain};
use crate::plan::Package;

/// Why the SDK in these folders will not do for the packages of a platform, if it will not.
///
/// It goes by names alone, so that every candidate can be asked. The bundler reads the code.
pub fn lacking(
    toolchain: &Toolchain,
    packages: &[&Package],
    platform: Platform,
    roots: &[PathBuf],
    catalog: &Catalog,
) -> Option<String> {
    let absent =
        |name: &&String| *name != CUDA_DRIVER && find_library(roots, platform, name).is_none();
    let absent = join(toolchain.libraries.iter().filter(absent));
    if !absent.is_empty() {
        return Some(format!("has no {absent}"));
    }
    // Another platform's libraries, and those under `search`, are not this SDK's.
    let is_served = |package: &Package| {
        package.platform == platform && package.rules.iter().all(|rule| rule.search.is_empty())
    };
    for package in packages.iter().filter(|package| is_served(package)) {
        let of_rules =
            package.rules.iter().flat_map(|rule| &rule.libraries).map(|name| &name.value);
        for name in toolchain.libraries.iter().chain(&package.libraries).chain(of_rules) {
            // hipBLAS is a thin layer over rocBLAS, and has no data of its own.
            let name = if name == "hipblas" { "rocblas" } else { name };
            if let Some(library) = find_library(roots, platform, name)
                && !has_own_data(package, name)
                && let Some(reason) = missing_data(package, name, &library, catalog)
            {
                return Some(reason);
            }
        }
    }
    None
}

/// Whether the matrix brings data for the library from somewhere else.
fn has_own_data(package: &Package, library: &str) -> bool {
    let mut data = package.rules.iter().flat_map(|rule| &rule.data);
    data.any(|data| data.to.contains(library) || data.from.value.contains(library))
}

/// Says for which of the package's archs the library in `file` has no data, if there are any.
fn missing_data(package: &Package, name: &str, file: &Path, catalog: &Catalog) -> Option<String> {
    let archs = lacks_data(file, &package.archs, &package.policy, catalog);
    if archs.is_empty() {
        return None;
    }
    let archs = join(archs);
    Some(format!(
        "has no {name} data for {archs}, which {} needs unless `optional` excuses it",
        package.name
    ))
}
