//! Tells whether the lock has all that a job installs. Only then may the job get `--locked`.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::matrix::Matrix;
use crate::plan::Package;
use crate::toolchain::install::{Environments, Network};
use crate::{engine, source, toolchain};

/// Names what the lock lacks for these packages, which have one host.
pub fn missing(matrix: &Matrix, packages: &[&Package]) -> Result<BTreeSet<String>> {
    // The lock is read afresh, since a job does not get what planning has pinned in its copy.
    let mut environments = Environments::open(&matrix.dir, Network::default())?;
    environments.host = packages.first().and_then(|package| package.host);
    let requests = engine::of(matrix).requests(packages)?;
    let mut missing = toolchain::unlocked(matrix, packages, requests, &environments)?;
    for git in packages.iter().flat_map(|package| package.git_sources(matrix)) {
        if !source::is_pinned(git, &environments) {
            missing.insert(format!("{} of {}", git.rev, git.url));
        }
    }
    Ok(missing)
}

/// Whether `--locked` would let a job build these packages.
pub fn is_complete(matrix: &Matrix, packages: &[&Package]) -> bool {
    let installs = |package: &&Package| {
        let host = package.host.unwrap_or(package.platform);
        // A ROCm without `wheels` may be the machine's, which `--locked` would refuse.
        package
            .toolchains()
            .all(|own| toolchain::installs_itself(own, host) && !own.is_rocm_without_wheels())
    };
    // What cannot be worked out here is left for the job itself to report.
    packages.iter().all(installs) && missing(matrix, packages).is_ok_and(|names| names.is_empty())
}
