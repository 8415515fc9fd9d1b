//! Words the result of a pick for the user.
//!
//! When no package fits, the user gets the one reason that matters most, and then what can be done.

mod caveats;
mod reason;

use std::collections::BTreeSet;

use fatship_feed_gen::PackageEntry;
use fatship_gpu::probe::{Gpu, Refusal};
use fatship_gpu::{Arch, Backend, Catalog, Version};

pub use caveats::caveats;

use crate::pick::{Cause, Ineligible};
use crate::{Pc, Preferences};

/// Returns the reason why no package fits, and then a line for each thing that the user can do.
pub fn when_nothing_fits(
    packages: &[Ineligible],
    pc: &Pc,
    preferences: &Preferences,
) -> Vec<String> {
    let mut offers = Vec::new();
    if let Some((entry, gpu)) = package_for_integrated_gpu(packages) {
        offers.push(format!("use the integrated {gpu}: add --package {}", entry.name));
    }
    for backend in backends_on_request(packages, pc) {
        offers.push(match backend {
            Backend::Cpu => "run on the CPU, which is much slower: add --backend cpu".to_owned(),
            other => format!("try the {other} package: add --backend {other}"),
        });
    }

    let mut lines = reason::explain(packages, pc, preferences);
    for offer in offers {
        // The first line is the reason. "Or" needs an earlier suggestion to follow.
        let opening = if lines.len() == 1 { "You can" } else { "Or" };
        lines.push(format!("{opening} {offer}"));
    }
    lines
}

/// The preferences that would get a package, in the order that [`when_nothing_fits`] names them.
pub fn alternatives(
    packages: &[Ineligible],
    pc: &Pc,
    preferences: &Preferences,
) -> Vec<Preferences> {
    let mut alternatives = Vec::new();
    if packages.iter().any(|package| matches!(package.cause, Cause::Experimental(..))) {
        alternatives.push(Preferences { experimental: true, ..preferences.clone() });
    }
    if let Some((entry, _)) = package_for_integrated_gpu(packages) {
        alternatives.push(Preferences { package: Some(entry.name.clone()), ..preferences.clone() });
    }
    for backend in backends_on_request(packages, pc) {
        alternatives.push(Preferences { backend: Some(backend), ..Preferences::default() });
    }
    alternatives
}

fn package_for_integrated_gpu<'a>(
    packages: &'a [Ineligible],
) -> Option<(&'a PackageEntry, &'a Gpu)> {
    packages.iter().find_map(|package| match &package.cause {
        Cause::OnlyIntegrated(gpu) => Some((package.entry, gpu.as_ref())),
        _ => None,
    })
}

/// The backends that would run on this PC if the user asked for them.
fn backends_on_request(packages: &[Ineligible], pc: &Pc) -> BTreeSet<Backend> {
    let mut backends: BTreeSet<Backend> = packages
        .iter()
        .filter(|package| matches!(package.cause, Cause::OnlyOnRequest))
        .map(|package| package.entry.backend)
        .collect();
    // SYCL is for Intel's cards, which are not probed. A PC with a probed GPU has another maker's.
    if !pc.machine.gpus.is_empty() {
        backends.remove(&Backend::Sycl);
    }
    backends
}

/// Says why a package has no GPU to run on, and gives the command if the fix is to build one.
pub fn explain_refusal(refusal: &Refusal) -> String {
    let Refusal::Uncovered { arch, .. } = refusal else { return refusal.to_string() };
    let command = format!("build --arch {}", arch.base());
    let problem = refusal.problem();
    format!("{problem}; `fatship {command}`, or `cargo xtask {command}`, builds one that it can")
}

/// Says where and how to run one of fatship's commands, for a reader who may have only the updater.
pub fn how_to_run(command: &str) -> String {
    format!(
        "in the project's source folder, run `fatship {command}` \
         (in fatship's own, `cargo xtask {command}`)"
    )
}

/// Says how to get a package that has code for this arch.
fn how_to_get_package(arch: &Arch) -> String {
    let how = how_to_run(&format!("build --arch {}", arch.base()));
    if Catalog::builtin().info(arch).is_some() {
        return format!("Ask the maintainer for a package for your card, or build one: {how}.");
    }
    format!(
        "{arch} is too old or too new for this fatship. If it is new, ask the maintainer for a \
         package, or declare it under `catalog` in matrix.yaml and, {how}."
    )
}

/// Names the oldest NVIDIA driver that offers this version of CUDA.
fn nvidia_driver_for(cuda: &Version, pc: &Pc) -> String {
    match Catalog::builtin().driver_for(cuda, pc.machine.os) {
        Some(driver) => format!("NVIDIA driver {driver} or newer (CUDA {cuda})"),
        None => format!("an NVIDIA driver for CUDA {cuda} or newer"),
    }
}
