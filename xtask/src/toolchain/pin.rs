//! Pins all that a matrix may install, for `fatship lock`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::install::lock::Environment;
use super::install::{Environments, Request};
use super::needs::needs;
use super::{host, kinds};
use crate::matrix::Matrix;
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
    for toolchain in matrix.toolchains.iter().filter(|toolchain| toolchain.path.is_none()) {
        requests.extend(kinds::of(toolchain.kind).request(toolchain));
    }
    requests.extend(packages.iter().flat_map(|package| host::requests(package)));
    let by_name: BTreeMap<&String, &Request> =
        requests.iter().map(|request| (&request.name, request)).collect();
    let mut pinned = Vec::new();
    for request in by_name.values() {
        pinned.push(environments.pin(request, update)?);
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
