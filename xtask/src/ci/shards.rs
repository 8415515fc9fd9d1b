//! Spreads a build job's device code over further jobs, one for each class of archs.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Backend};

use crate::matrix::Matrix;
use crate::plan::Package;

/// Whether any of a package's device code is compiled and cached one arch at a time.
///
/// nvcc's objects in a CMake build are not, since each depends on the whole list of archs.
pub fn can_spread(matrix: &Matrix, package: &Package) -> bool {
    let uses_launcher = matrix.cmake_engine().is_some_and(|engine| engine.launcher);
    (uses_launcher && package.backend == Backend::Hip) || package.compiled().next().is_some()
}

/// The archs of those packages that `ci.spread` names, with siblings together.
///
/// It is empty if there is only one class, for which a job of its own would gain nothing.
pub fn classes(matrix: &Matrix, packages: &[&Package]) -> Vec<BTreeSet<Arch>> {
    let mut classes: BTreeMap<Arch, BTreeSet<Arch>> = BTreeMap::new();
    for package in packages {
        let is_named = matrix.ci.spread.iter().any(|name| name.value == package.settings_variant);
        if !is_named || !can_spread(matrix, package) {
            continue;
        }
        for arch in package.archs.iter().map(Arch::base) {
            let first = matrix.catalog.siblings(&arch).first().unwrap_or(&arch);
            classes.entry(first.clone()).or_default().insert(arch);
        }
    }
    if classes.len() > 1 { classes.into_values().collect() } else { Vec::new() }
}
