//! Pins all that a matrix may install, for `fatship lock`, and tells what the lock lacks.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use fatship_gpu::Platform;

use super::install::lock::Environment;
use super::install::{Environments, Request};
use super::needs::needs;
use super::{host, kinds};
use crate::matrix::{Matrix, Toolchain, ToolchainKind};
use crate::plan::Package;
use crate::term::{self, Problems};

/// Locks the toolchains of these packages, and what their engine requests. Returns the lock's entries.
///
/// With `update`, entries that are there move to the newest builds.
pub fn pin_all(
    matrix: &Matrix,
    packages: &[&Package],
    engine_requests: Vec<Request>,
    environments: &Environments,
    update: bool,
) -> Result<Vec<Environment>> {
    let mut requests = engine_requests;
    requests.extend(requests_of(packages, environments));
    // `--toolchain` may choose one that no package has.
    if environments.host == Platform::host() {
        requests.extend(matrix.toolchains.iter().filter_map(|own| request(own, environments.host)));
    }
    let by_name: BTreeMap<&String, &Request> =
        requests.iter().map(|request| (&request.name, request)).collect();
    let mut pinned = Vec::new();
    for request in by_name.values() {
        match environments.pin(request, update) {
            Err(error) if request.is_dispensable => {
                let why = Problems::of(&error).in_one_line();
                term::warn(format_args!(
                    "{} is not locked, and builds do without: {why}",
                    request.name
                ));
            }
            entry => pinned.push(entry?),
        }
    }

    // Two toolchains may have the same wheels, which are updated once.
    let mut seen = BTreeSet::new();
    for need in needs(packages.iter().copied()) {
        let Some(sdk) = need.wheels(matrix, environments).transpose()? else { continue };
        let is_first = seen.insert(sdk.name.clone());
        let entries = match sdk.pin(update && is_first) {
            // The machine's own ROCm may be all that this project ever uses.
            Err(error) if need.toolchain.is_rocm_without_wheels() => {
                let why = Problems::of(&error);
                term::warn(format_args!("toolchain {} is not locked: {why}", need.toolchain));
                continue;
            }
            entries => entries?,
        };
        for entry in entries {
            pinned.retain(|other| other.name != entry.name);
            pinned.push(entry);
        }
    }
    Ok(pinned)
}

/// Names all that building these packages may install, and that the lock does not have.
pub fn unlocked(
    matrix: &Matrix,
    packages: &[&Package],
    mut engine_requests: Vec<Request>,
    environments: &Environments,
) -> Result<BTreeSet<String>> {
    engine_requests.extend(requests_of(packages, environments));
    engine_requests.retain(|request| !request.is_dispensable && !environments.has(request));
    let mut names: BTreeSet<String> =
        engine_requests.into_iter().map(|request| request.name).collect();
    for need in needs(packages.iter().copied()) {
        if let Some(sdk) = need.wheels(matrix, environments).transpose()?
            && !sdk.is_locked()
        {
            names.insert(sdk.name);
        }
    }
    Ok(names)
}

/// Whether fatship can install a toolchain on a host that has none.
pub fn installs_itself(toolchain: &Toolchain, host: Platform) -> bool {
    let has_wheels = toolchain.kind == ToolchainKind::Rocm && toolchain.path.is_none();
    has_wheels || request(toolchain, Some(host)).is_some()
}

/// What these packages need from conda-forge, beside what their engine requests.
fn requests_of(packages: &[&Package], environments: &Environments) -> Vec<Request> {
    let toolchains = packages.iter().flat_map(|package| package.toolchains());
    let mut requests: Vec<Request> =
        toolchains.filter_map(|own| request(own, environments.host)).collect();
    requests.extend(packages.iter().flat_map(|package| host::requests(package)));
    requests
}

fn request(toolchain: &Toolchain, host: Option<Platform>) -> Option<Request> {
    kinds::of(toolchain.kind).request(toolchain, host).filter(|_| toolchain.path.is_none())
}
