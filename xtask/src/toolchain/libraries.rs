//! Whether an SDK has the libraries that a plan takes from it, with data for the plan's archs.

use std::path::{Path, PathBuf};

use fatship_gpu::{Catalog, Platform, join};
use fatship_packaging::build::{find_library, lacks_data};

use crate::matrix::Toolchain;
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
    let absent = |name: &&String| find_library(roots, platform, name).is_none();
    let absent = join(toolchain.libraries.iter().filter(absent));
    if !absent.is_empty() {
        return Some(format!("has no {absent}"));
    }
    // Another platform's libraries, and those under `search`, are not this SDK's.
    let is_served = |package: &&&Package| {
        package.platform == platform && package.rules.iter().all(|rule| rule.search.is_empty())
    };
    packages.iter().filter(is_served).find_map(|package| {
        let named = package.rules.iter().flat_map(|rule| &rule.libraries).map(|name| &name.value);
        let names = toolchain.libraries.iter().chain(&package.libraries).chain(named);
        // hipBLAS is a thin layer, and has no data of its own.
        let mut names = names.map(|name| if name == "hipblas" { "rocblas" } else { name });
        names.find_map(|name| {
            let library =
                find_library(roots, platform, name).filter(|_| !has_own_data(package, name))?;
            without_data(package, name, &library, catalog)
        })
    })
}

/// Whether the matrix brings data for the library from somewhere else.
fn has_own_data(package: &Package, library: &str) -> bool {
    let mut data = package.rules.iter().flat_map(|rule| &rule.data);
    data.any(|data| data.to.contains(library) || data.from.value.contains(library))
}

fn without_data(package: &Package, name: &str, file: &Path, catalog: &Catalog) -> Option<String> {
    let archs = lacks_data(file, &package.archs, &package.policy, catalog);
    (!archs.is_empty()).then(|| {
        let archs = join(archs);
        format!(
            "has no {name} data for {archs}, which {} needs unless `optional` excuses it",
            package.name
        )
    })
}
