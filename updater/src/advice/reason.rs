//! Finds the one reason why no package fits, among the many why each does not.

use std::env::consts::{ARCH, OS};

use fatship_feed_gen::PackageEntry;
use fatship_gpu::probe::{Gpu, Refusal, override_for};
use fatship_gpu::{Arch, Catalog, Mismatch, Os, Platform, Vendor, join};

use super::{how_to_get_package, nvidia_driver_for};
use crate::pick::{Cause, Ineligible, primary_gpus};
use crate::{Pc, Preferences};

/// Returns the reason as the first line, followed by the fixes that belong to it.
pub fn explain(
    product: &str,
    packages: &[Ineligible],
    pc: &Pc,
    preferences: &Preferences,
) -> Vec<String> {
    let Some(platform) = pc.platform else {
        return vec![format!("No packages are made for {OS} on {ARCH}.")];
    };
    // A GPU whose arch is known makes for better advice than one whose arch is not.
    let gpu = primary_gpus(&pc.machine).map(|(_, gpu)| gpu).min_by_key(|gpu| gpu.arch.is_none());
    let situation = Situation { product, packages, pc, preferences, platform, gpu };
    // The causes are tried from the easiest to fix to the hardest.
    situation
        .experimental_code()
        .or_else(|| situation.hidden_gpu())
        .or_else(|| situation.old_driver())
        .or_else(|| situation.old_system())
        .or_else(|| situation.absent_package())
        .or_else(|| situation.absent_backend())
        .or_else(|| situation.intel_card())
        .unwrap_or_else(|| situation.no_code())
}

/// A PC that no package fits. Each method explains one cause, or returns `None` if it is not that.
struct Situation<'a> {
    product: &'a str,
    packages: &'a [Ineligible<'a>],
    pc: &'a Pc,
    preferences: &'a Preferences,
    platform: Platform,
    /// The GPU that the advice is about.
    gpu: Option<&'a Gpu>,
}

impl Situation<'_> {
    fn experimental_code(&self) -> Option<Vec<String>> {
        for Ineligible { entry, cause } in self.packages {
            let Cause::Experimental(gpu, trial) = cause else { continue };
            let has_failed = gpu.arch.as_ref().is_some_and(|arch| entry.failing_on(arch) > 0);
            let why = if has_failed {
                "an owner has reported it failing".to_owned()
            } else {
                let (passed, needed) = (trial.passed, trial.needed);
                format!("it has {passed} of the {needed} passing reports that it needs")
            };
            let fix = "To use it, add --experimental. \
                       `report` tests it, and writes a report for the maintainer.";
            return Some(vec![
                format!("{} has code for {gpu}, but that is experimental: {why}.", entry.name),
                fix.to_owned(),
            ]);
        }
        None
    }

    fn hidden_gpu(&self) -> Option<Vec<String>> {
        let mut refusals = self.gpu_refusals().map(|(_, refusal)| refusal);
        let hidden = refusals.find(|refusal| matches!(refusal, Refusal::Hidden { .. }))?;
        Some(vec![format!("{hidden}.")])
    }

    /// Names the package that needs the smallest update of the driver or runtime.
    fn old_driver(&self) -> Option<Vec<String>> {
        let mut too_old = Vec::new();
        for (entry, refusal) in self.gpu_refusals() {
            if let Refusal::Mismatch { gpu, mismatch } = refusal
                && let Mismatch::Driver { needs, has, .. } = mismatch.as_ref()
            {
                too_old.push((needs, has, &entry.name, gpu));
            }
        }
        let (needs, has, package, gpu) = too_old.into_iter().min_by_key(|(needs, ..)| *needs)?;
        Some(match gpu.vendor {
            Vendor::Nvidia => vec![
                format!("{package} has code for {gpu}, but its driver offers only CUDA {has}."),
                format!("Install {}.", nvidia_driver_for(needs, self.pc)),
            ],
            Vendor::Amd => self.with_build_advice(vec![
                format!("{package} has code for {gpu}, but its HIP runtime is only {has}."),
                format!("Install a driver or ROCm with HIP {needs} or newer."),
            ]),
        })
    }

    fn old_system(&self) -> Option<Vec<String>> {
        let line = self.packages.iter().find_map(|package| match &package.cause {
            Cause::BelowFloor(why) => Some(format!("{} would fit, but {why}.", package.entry.name)),
            _ => None,
        })?;
        Some(self.with_build_advice(vec![line]))
    }

    fn absent_package(&self) -> Option<Vec<String>> {
        let name = self.preferences.package.as_ref()?;
        if self.for_platform().any(|entry| entry.name.eq_ignore_ascii_case(name)) {
            return None;
        }
        let names = join(self.for_platform().map(|entry| &entry.name));
        let platform = self.platform;
        Some(vec![format!("The feed has no package {name} for {platform}; it has [{names}].")])
    }

    fn absent_backend(&self) -> Option<Vec<String>> {
        let backend = self.preferences.backend?;
        if self.for_platform().any(|entry| entry.backend == backend) {
            return None;
        }
        let line = format!("The feed has no {backend} package for {}.", self.platform);
        Some(self.with_build_advice(vec![line]))
    }

    /// The PC's only discrete card is Intel's, and a package for it can be asked for.
    fn intel_card(&self) -> Option<Vec<String>> {
        let card = self.pc.machine.intel_cards.first()?;
        let is_best_gpu = self.gpu.is_some_and(|gpu| gpu.integrated);
        if !is_best_gpu || !self.packages.iter().any(Ineligible::suits_intel) {
            return None;
        }
        Some(vec![format!(
            "This PC's card is an {card}, whose packages are only taken on request."
        )])
    }

    /// The cause that is left when no other applies: there is no GPU, or no code for it.
    fn no_code(&self) -> Vec<String> {
        let Some(gpu) = self.gpu else { return self.no_visible_gpu() };
        let Some(arch) = &gpu.arch else {
            if gpu.is_too_old(Catalog::builtin()) {
                let name = &gpu.name;
                return vec![format!(
                    "{name} is too old for any package; no newer driver supports it."
                )];
            }
            return vec![
                format!("The arch of {} cannot be told.", gpu.name),
                "Install or update its driver.".into(),
            ];
        };
        if let Some(option) = self.restricting_option()
            && self.has_code_for(arch)
        {
            let problem = format!("{option} leaves no package with code for {gpu}");
            return vec![format!("{problem}; leave that option out.")];
        }
        let problem = format!("No {} package has code for {gpu}", self.platform);
        let Some((closest, sibling)) = self.closest_package(arch) else {
            return vec![format!("{problem}."), how_to_get_package(self.product, arch)];
        };
        let mut lines = vec![
            format!("{problem}; the closest, {}, has {}.", closest.name, join(&closest.archs)),
            how_to_get_package(self.product, arch),
        ];
        lines.extend(self.override_workaround(gpu, sibling));
        lines
    }

    fn no_visible_gpu(&self) -> Vec<String> {
        for gpu in &self.pc.machine.gpus {
            if let Some(variable) = &gpu.hidden_by {
                return vec![format!("{variable} hides {gpu}; unset that variable.")];
            }
        }
        match &self.pc.machine.wsl_problem {
            Some(problem) => vec![format!("No AMD or NVIDIA GPU was found: {problem}.")],
            None => vec!["This PC has no AMD or NVIDIA GPU.".to_owned()],
        }
    }

    /// The option with which the user has ruled packages out, if any.
    fn restricting_option(&self) -> Option<String> {
        match (&self.preferences.package, self.preferences.backend) {
            (Some(name), _) => Some(format!("--package {name}")),
            (None, Some(backend)) => Some(format!("--backend {backend}")),
            (None, None) => None,
        }
    }

    fn has_code_for(&self, arch: &Arch) -> bool {
        let target = arch.clone().into();
        self.for_platform().any(|entry| entry.catalog().best(&entry.images, &target).is_ok())
    }

    /// Finds a package with code for another chip of the same instruction set, and that chip.
    fn closest_package(&self, arch: &Arch) -> Option<(&PackageEntry, &Arch)> {
        let mut siblings = Vec::new();
        for (entry, _) in self.gpu_refusals() {
            for other in entry.archs.iter().filter(|other| are_siblings(arch, other)) {
                siblings.push((entry, other));
            }
        }
        siblings.into_iter().min_by_key(|(_, other)| *other)
    }

    /// Only AMD's runtime for Linux can be told to take a chip for its sibling.
    fn override_workaround(&self, gpu: &Gpu, sibling: &Arch) -> Option<String> {
        if self.pc.machine.os != Os::Linux || gpu.vendor != Vendor::Amd {
            return None;
        }
        let value = override_for(sibling)?;
        Some(format!(
            "Or, as a workaround that may crash, run the {} code: \
             set HSA_OVERRIDE_GFX_VERSION={value}",
            sibling.base()
        ))
    }

    /// Adds how to get a package of one's own, if the GPU's arch is known.
    fn with_build_advice(&self, mut lines: Vec<String>) -> Vec<String> {
        if let Some(arch) = self.gpu.and_then(|gpu| gpu.arch.as_ref()) {
            lines.push(how_to_get_package(self.product, arch));
        }
        lines
    }

    /// The feed's packages for this PC's platform.
    fn for_platform(&self) -> impl Iterator<Item = &PackageEntry> {
        let entries = self.packages.iter().map(|package| package.entry);
        entries.filter(|entry| entry.platform == self.platform)
    }

    /// The packages that can use none of the PC's GPUs, each with the reason.
    fn gpu_refusals(&self) -> impl Iterator<Item = (&PackageEntry, &Refusal)> {
        self.packages.iter().filter_map(|package| match &package.cause {
            Cause::NoUsableGpu(refusal) => Some((package.entry, refusal)),
            _ => None,
        })
    }
}

/// Whether these are two different chips of one family that share a generic target.
fn are_siblings(a: &Arch, b: &Arch) -> bool {
    let catalog = Catalog::builtin();
    let (Some(a), Some(b)) = (catalog.info(a), catalog.info(b)) else { return false };
    a.name != b.name && a.family == b.family && a.generic.is_some() && a.generic == b.generic
}
