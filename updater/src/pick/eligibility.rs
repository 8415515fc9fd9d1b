//! Decides whether one package can be picked for a PC, and on which GPU it would run.

use std::borrow::Cow;
use std::fmt::Display;

use fatship_feed_gen::{PackageEntry, Trial};
use fatship_gpu::probe::{Choice, Gpu, Machine, Refusal};
use fatship_gpu::{Backend, Os, join};
use fatship_packaging::{HipRuntime, Manifest};

use super::{Candidate, Preferences};
use crate::Pc;

/// A package that cannot be picked for a PC.
pub struct Ineligible<'a> {
    pub entry: &'a PackageEntry,
    pub cause: Cause,
}

/// Why a package cannot be picked.
pub enum Cause {
    /// It is for another platform, or the user did not ask for it. No advice mentions it.
    Unwanted(String),
    /// It would run, but its backend is only taken on request.
    OnlyOnRequest,
    /// It would run only on this integrated GPU, and the PC has a discrete card.
    OnlyIntegrated(Box<Gpu>),
    /// It needs a newer glibc, libstdc++, CPU or macOS than the PC has.
    BelowFloor(String),
    /// It would run, but its code for this card is still experimental.
    Experimental(Box<Gpu>, Trial),
    /// It can use none of the PC's GPUs.
    NoUsableGpu(Refusal),
}

impl Ineligible<'_> {
    /// Whether it would run on an Intel card if the user asked for it.
    pub fn suits_intel(&self) -> bool {
        matches!(self.cause, Cause::OnlyOnRequest)
            && matches!(self.entry.backend, Backend::Sycl | Backend::Vulkan)
    }

    /// The cause, in words for the list of packages that were not picked.
    pub fn reason(&self) -> String {
        match &self.cause {
            Cause::Unwanted(reason) | Cause::BelowFloor(reason) => reason.clone(),
            Cause::OnlyOnRequest => {
                format!("it is only taken with --backend {}", self.entry.backend)
            }
            Cause::Experimental(gpu, _) => {
                format!("its code for {gpu} is only taken with --experimental")
            }
            Cause::OnlyIntegrated(gpu) => format!("it runs only on the integrated {gpu}"),
            Cause::NoUsableGpu(Refusal::Uncovered { arch, .. }) => {
                format!("it has {}, and not {}", join(&self.entry.archs), arch.base())
            }
            Cause::NoUsableGpu(refusal) => refusal.to_string(),
        }
    }
}

/// How a package relates to what the user asked for.
#[derive(Clone, Copy, PartialEq)]
enum Request {
    /// The user named this package or its backend.
    ThisPackage,
    /// The user named another package or backend.
    Another,
    /// The user named neither a package nor a backend.
    Any,
}

impl Request {
    fn of(entry: &PackageEntry, preferences: &Preferences) -> Self {
        let is_for_this = match (&preferences.package, preferences.backend) {
            (Some(name), _) => name.eq_ignore_ascii_case(&entry.name),
            (None, Some(backend)) => backend == entry.backend,
            (None, None) => return Self::Any,
        };
        if is_for_this { Self::ThisPackage } else { Self::Another }
    }
}

pub(super) fn check<'a>(
    entry: &'a PackageEntry,
    pc: &Pc,
    preferences: &Preferences,
) -> Result<Candidate<'a>, Ineligible<'a>> {
    let result = if Some(entry.platform) != pc.platform {
        Err(Cause::Unwanted(format!("it is for {}", entry.platform)))
    } else if entry.backend.vendor().is_some() {
        check_with_archs(entry, pc, preferences).map(Some)
    } else {
        check_without_archs(entry, pc, preferences).map(|()| None)
    };
    match result {
        Ok(choice) => Ok(Candidate { entry, choice }),
        Err(cause) => Err(Ineligible { entry, cause }),
    }
}

/// Checks a HIP or CUDA package, and chooses its GPU.
fn check_with_archs(
    entry: &PackageEntry,
    pc: &Pc,
    preferences: &Preferences,
) -> Result<Choice, Cause> {
    if Request::of(entry, preferences) == Request::Another {
        return Err(Cause::Unwanted("another was asked for".into()));
    }
    let choice = choose_allowed_gpu(entry, pc, preferences).map_err(Cause::NoUsableGpu)?;
    let is_primary = primary_gpus(&pc.machine).any(|(index, _)| index == choice.index);
    if !is_primary && preferences.package.is_none() {
        return Err(Cause::OnlyIntegrated(choice.gpu.into()));
    }
    if let Some(reason) = unmet_floor(entry, pc) {
        return Err(Cause::BelowFloor(reason));
    }
    match entry.trial_for(&choice.target.arch) {
        Some(trial) if !preferences.experimental => {
            Err(Cause::Experimental(choice.gpu.into(), trial.clone()))
        }
        _ => Ok(choice),
    }
}

/// Checks a package whose backend has no archs, such as the CPU or Vulkan.
fn check_without_archs(
    entry: &PackageEntry,
    pc: &Pc,
    preferences: &Preferences,
) -> Result<(), Cause> {
    let is_wanted = match Request::of(entry, preferences) {
        Request::ThisPackage => true,
        Request::Another => false,
        // Every Mac that packages are made for has a GPU that runs Metal.
        Request::Any => entry.backend == Backend::Metal && entry.platform.os() == Os::Macos,
    };
    match unmet_floor(entry, pc) {
        None if is_wanted => Ok(()),
        None => Err(Cause::OnlyOnRequest),
        Some(reason) if is_wanted => Err(Cause::BelowFloor(reason)),
        Some(reason) => Err(Cause::Unwanted(reason)),
    }
}

/// The backend to offer for the PC's Intel card, unless the user has said what to take.
pub(super) fn backend_for_intel_card(
    results: &[Result<Candidate, Ineligible>],
    pc: &Pc,
    preferences: &Preferences,
) -> Option<Backend> {
    if preferences.has_request() || pc.machine.intel_cards.is_empty() {
        return None;
    }
    let ineligible = results.iter().filter_map(|result| result.as_ref().err());
    let suited = ineligible.filter(|package| package.suits_intel());
    suited.map(|package| package.entry.backend).min_by_key(|backend| *backend != Backend::Sycl)
}

/// Rules out the packages for an integrated GPU, but for those of the backend that is `installed`.
///
/// An engine that is in use must not stop updating because a card was put in beside its GPU.
pub(super) fn give_way_to_intel_card<'a>(
    results: &mut [Result<Candidate<'a>, Ineligible<'a>>],
    installed: Option<Backend>,
) {
    for result in results {
        if let Ok(Candidate { entry, choice: Some(choice) }) = result
            && choice.gpu.integrated
            && Some(entry.backend) != installed
        {
            let cause = Cause::OnlyIntegrated(choice.gpu.clone().into());
            *result = Err(Ineligible { entry, cause });
        }
    }
}

/// The GPUs that a package is picked for, with their indices.
///
/// These are the visible discrete cards or, if there are none, the visible integrated GPUs.
pub fn primary_gpus(machine: &Machine) -> impl Iterator<Item = (usize, &Gpu)> {
    let has_card = machine.gpus.iter().any(|gpu| gpu.visible && !gpu.integrated);
    let is_primary = move |gpu: &Gpu| gpu.visible && !(has_card && gpu.integrated);
    machine.gpus.iter().enumerate().filter(move |(_, gpu)| is_primary(gpu))
}

/// Chooses the GPU that an unpacked package would run on.
pub fn choose_gpu(machine: &Machine, manifest: &Manifest) -> Result<Choice, Refusal> {
    let machine = as_seen_by_package(machine, manifest.backend, manifest.policy.hip_runtime);
    machine.choose(&manifest.catalog(), manifest.backend, &manifest.images)
}

/// Chooses a GPU for a package, and avoids one whose arch is experimental unless that is allowed.
///
/// A card with an experimental arch must not keep the package from another card in the same PC.
/// If there is no other, that card is returned all the same, so that its owner can be told.
fn choose_allowed_gpu(
    entry: &PackageEntry,
    pc: &Pc,
    preferences: &Preferences,
) -> Result<Choice, Refusal> {
    let catalog = &entry.catalog();
    let machine = as_seen_by_package(&pc.machine, entry.backend, entry.hip_runtime);
    let is_allowed = |choice: &Choice| {
        preferences.experimental || entry.trial_for(&choice.target.arch).is_none()
    };
    let best = machine.choose(catalog, entry.backend, &entry.images)?;
    if is_allowed(&best) {
        return Ok(best);
    }
    let best_allowed = primary_gpus(&machine)
        .filter_map(|(index, _)| machine.choose_gpu(catalog, index, &entry.images).ok())
        .filter(is_allowed)
        .min_by_key(|choice| (choice.overridden, choice.gpu.ordinal.is_none()));
    Ok(best_allowed.unwrap_or(best))
}

/// A package that bundles its HIP runtime is not limited by the version that the PC has.
fn as_seen_by_package(
    machine: &Machine,
    backend: Backend,
    runtime: Option<HipRuntime>,
) -> Cow<'_, Machine> {
    let mut machine = Cow::Borrowed(machine);
    if runtime == Some(HipRuntime::Bundled) {
        machine.to_mut().assume_runtime(backend, None);
    }
    machine
}

/// Describes the first of a package's floors that the PC is known to be below.
fn unmet_floor(entry: &PackageEntry, pc: &Pc) -> Option<String> {
    let required = &entry.floors;
    let actual = &pc.has;
    shortfall("glibc", &required.glibc, &actual.glibc)
        .or_else(|| shortfall("libstdc++", &required.glibcxx, &actual.glibcxx))
        .or_else(|| shortfall("CPU level", &required.cpu, &actual.cpu))
        .or_else(|| shortfall("macOS", &entry.min_macos, &pc.macos))
}

fn shortfall<T: Ord + Display>(
    what: &str,
    required: &Option<T>,
    actual: &Option<T>,
) -> Option<String> {
    match (required, actual) {
        (Some(required), Some(actual)) if required > actual => {
            Some(format!("it needs {what} {required}, and this PC has {actual}"))
        }
        _ => None,
    }
}
