//! Words the result of a pick for the user.
//!
//! When no package fits, the user gets the one reason that matters most, and then what can be done.

mod caveats;
mod reason;
mod tool;

use std::collections::BTreeSet;

use fatship_feed_gen::PackageEntry;
use fatship_gpu::probe::{Gpu, Refusal};
use fatship_gpu::{Arch, Backend, Catalog, Version};

pub use caveats::caveats;
pub use reason::explain;
pub use tool::fatship_command;

use crate::pick::{Cause, Ineligible};
use crate::{Pc, Preferences};

/// Adds to the reason why no package fits a line for each thing that the user can ask for instead.
pub fn with_offers(mut lines: Vec<String>, packages: &[Ineligible], pc: &Pc) -> Vec<String> {
    for offer in offers(packages, pc) {
        let offer = match offer {
            Offer::IntegratedGpu(entry, gpu) => {
                format!("use the integrated {gpu}: add --package {}", entry.name)
            }
            Offer::Backend(Backend::Cpu) => {
                "run on the CPU, which is much slower: add --backend cpu".to_owned()
            }
            Offer::Backend(other) => format!("try the {other} package: add --backend {other}"),
        };
        // The first line is the reason. "Or" needs an earlier suggestion to follow.
        let opening = if lines.len() == 1 { "You can" } else { "Or" };
        lines.push(format!("{opening} {offer}"));
    }
    lines
}

/// The preferences that would get a package, in the order that [`with_offers`] names them.
pub fn alternatives(
    packages: &[Ineligible],
    pc: &Pc,
    preferences: &Preferences,
) -> Vec<Preferences> {
    let mut alternatives = Vec::new();
    if packages.iter().any(|package| matches!(package.cause, Cause::Experimental(..))) {
        alternatives.push(Preferences { experimental: true, ..preferences.clone() });
    }
    for offer in offers(packages, pc) {
        alternatives.push(match offer {
            Offer::IntegratedGpu(entry, _) => {
                Preferences { package: Some(entry.name.clone()), ..preferences.clone() }
            }
            Offer::Backend(backend) => {
                Preferences { backend: Some(backend), ..Preferences::default() }
            }
        });
    }
    alternatives
}

/// Tells the user of an integrated GPU's package that the PC's Intel card has one too.
pub fn offer_intel_card(backend: Backend, pc: &Pc) -> Option<String> {
    let card = pc.machine.intel_cards.first()?;
    Some(format!("This PC also has an {card}. To use it instead, add --backend {backend}"))
}

/// Something that the user can have by asking for it.
enum Offer<'a> {
    IntegratedGpu(&'a PackageEntry, &'a Gpu),
    Backend(Backend),
}

/// What the user can ask for, the best first.
fn offers<'a>(packages: &'a [Ineligible], pc: &Pc) -> Vec<Offer<'a>> {
    let mut offers = Vec::new();
    if let Some((entry, gpu)) = package_for_integrated_gpu(packages) {
        offers.push(Offer::IntegratedGpu(entry, gpu));
    }
    offers.extend(backends_on_request(packages, pc).into_iter().map(Offer::Backend));
    if !pc.machine.intel_cards.is_empty() {
        offers.sort_by_key(|offer| match offer {
            Offer::Backend(Backend::Sycl) => 0,
            Offer::Backend(Backend::Vulkan) => 1,
            _ => 2,
        });
    }
    offers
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
    // SYCL is for Intel's GPUs. The probe finds only the discrete ones, so a PC with no known GPU may
    // have one too.
    if !pc.machine.gpus.is_empty() && pc.machine.intel_cards.is_empty() {
        backends.remove(&Backend::Sycl);
    }
    backends
}

/// Says why a package has no GPU to run on, and gives the command if the fix is to build one.
pub fn explain_refusal(product: &str, refusal: &Refusal) -> String {
    match refusal {
        Refusal::Uncovered { gpu, arch, .. } if !gpu.is_too_old(Catalog::builtin()) => {
            let command = format!("{} build --arch {}", fatship_command(product), arch.base());
            format!("{}; `{command}` builds one that it can", refusal.problem())
        }
        _ => refusal.to_string(),
    }
}

/// Says where and how to run one of fatship's commands, for a reader who may have only the updater.
pub fn how_to_run(product: &str, command: &str) -> String {
    format!("in the project's source folder, run `{} {command}`", fatship_command(product))
}

/// Says how to get a package that has code for this arch.
fn how_to_get_package(product: &str, arch: &Arch) -> String {
    let how = how_to_run(product, &format!("build --arch {}", arch.base()));
    if Catalog::builtin().is_legacy(arch) {
        return format!(
            "AMD's current HIP runtime has dropped {}, and no newer driver supports it. \
             With a runtime that still does, you can build a package: {how}.",
            arch.base()
        );
    }
    if Catalog::builtin().is_older_arch(arch) {
        return format!("{arch} is older than every arch that fatship knows.");
    }
    if Catalog::builtin().info(arch).is_some() {
        return format!("Ask the maintainer for a package for your card, or build one: {how}.");
    }
    format!(
        "{arch} is too new for this fatship. Ask the maintainer for a \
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
