//! What to tell a user: the one real reason why nothing fits, and the ways out.

use std::collections::BTreeSet;

use fatship_feed_gen::Entry;
use fatship_gpu::probe::{Choice, Gpu, Refusal, override_for};
use fatship_gpu::{Arch, Backend, Catalog, Mismatch, Os, Vendor, join};
use fatship_packaging::HipRuntime;

use crate::pick::{Miss, primary};
use crate::{Pc, Wish};

/// What may keep a package that fits from running well.
pub fn caveats(entry: &Entry, choice: Option<&Choice>, pc: &Pc) -> Vec<String> {
    let Some(choice) = choice else { return Vec::new() };
    let own_runtime = entry.hip_runtime == Some(HipRuntime::Bundled);
    let diagnosis =
        pc.machine.diagnose(Catalog::builtin(), &choice.gpu).filter(|_| pc.probed && !own_runtime);
    let physical = choice.gpu.arch.as_ref().filter(|_| choice.overridden);
    let workaround = physical.map(|arch| {
        format!("This rests on HSA_OVERRIDE_GFX_VERSION, a workaround. {}", build(arch))
    });
    let floor =
        choice.image.min_api.as_ref().filter(|_| choice.target.api.is_none() && !own_runtime);
    let unknown = floor.map(|floor| match entry.backend {
        Backend::Cuda => format!("It needs {}.", driver(floor, pc)),
        _ => format!("Its code for this card needs HIP runtime {floor} or newer."),
    });
    let arch = &choice.target.arch;
    let failing = Some(entry.failing_on(arch)).filter(|count| *count > 0);
    let failing =
        failing.map(|count| format!("Reports of this code failing on {}: {count}.", arch.base()));
    let trial = entry.trial_for(arch).map(|_| {
        format!(
            "Its code for {} is experimental. `report` tells the maintainer how it runs.",
            arch.base()
        )
    });
    let gaps = entry
        .gaps_on(arch)
        .into_iter()
        .map(|gap| format!("On {} it does without {}: {}", arch.base(), gap.library, gap.reason));
    diagnosis
        .map(|diagnosis| diagnosis.to_string())
        .into_iter()
        .chain(workaround)
        .chain(unknown)
        .chain(gaps)
        .chain(failing)
        .chain(trial)
        .collect()
}

/// The reason, and then a line for each way out.
pub fn ways_out(misses: &[(&Entry, &Miss)], pc: &Pc, wish: &Wish) -> Vec<String> {
    let mut lines = reason(misses, pc, wish);
    lines.extend(
        integrated(misses).map(|(entry, gpu)| {
            format!("Or use the integrated {gpu}: add --package {}", entry.name)
        }),
    );
    lines.extend(on_request(misses, pc).into_iter().map(|backend| match backend {
        Backend::Cpu => "Or run on the CPU, which is much slower: add --backend cpu".to_owned(),
        other => format!("Or try the {other} package: add --backend {other}"),
    }));
    // The first way out follows no other.
    if let Some(first) = lines.get_mut(1).filter(|line| line.starts_with("Or ")) {
        first.replace_range(.."Or".len(), "You can");
    }
    lines
}

/// The ways out that take no more than another wish, in the same order.
pub fn alternatives(misses: &[(&Entry, &Miss)], pc: &Pc, wish: &Wish) -> Vec<Wish> {
    let on_trial = misses.iter().any(|(_, miss)| matches!(miss, Miss::Experimental(..)));
    let trial = on_trial.then(|| Wish { experimental: true, ..wish.clone() });
    let integrated = integrated(misses)
        .map(|(entry, _)| Wish { package: Some(entry.name.clone()), ..wish.clone() });
    let backends = on_request(misses, pc)
        .into_iter()
        .map(|backend| Wish { backend: Some(backend), ..Wish::default() });
    trial.into_iter().chain(integrated).chain(backends).collect()
}

fn integrated<'a>(misses: &[(&'a Entry, &'a Miss)]) -> Option<(&'a Entry, &'a Gpu)> {
    misses.iter().find_map(|&(entry, miss)| {
        if let Miss::Integrated(gpu) = miss { Some((entry, &**gpu)) } else { None }
    })
}

fn on_request(misses: &[(&Entry, &Miss)], pc: &Pc) -> BTreeSet<Backend> {
    misses
        .iter()
        .filter(|(_, miss)| matches!(miss, Miss::OnRequest))
        .map(|(entry, _)| entry.backend)
        // SYCL is for Intel's cards, which are not probed, so it is no offer to the owner of another.
        .filter(|backend| *backend != Backend::Sycl || pc.machine.gpus.is_empty())
        .collect()
}

/// Where and how to run a command of fatship's. Its reader may have only the updater, and no source.
pub fn in_source(command: &str) -> String {
    format!(
        "in the project's source folder, run `fatship {command}` (in fatship's own, `cargo xtask {command}`)"
    )
}

/// Why a package has no GPU to run on, with the command to run if the fix is to build one.
pub fn refusal(refusal: &Refusal) -> String {
    let Refusal::Uncovered { arch, .. } = refusal else { return refusal.to_string() };
    let command = format!("build --arch {}", arch.base());
    let problem = refusal.problem();
    format!("{problem}; `fatship {command}`, or `cargo xtask {command}`, builds one that it can")
}

fn build(arch: &Arch) -> String {
    let how = in_source(&format!("build --arch {}", arch.base()));
    match Catalog::builtin().info(arch) {
        Some(_) => format!("Ask the maintainer for a package for your card, or build one: {how}."),
        None => format!(
            "{arch} is too old or too new for this fatship. If it is new, ask the maintainer for a package, or declare it under `catalog` in matrix.yaml and, {how}."
        ),
    }
}

fn driver(cuda: &fatship_gpu::Version, pc: &Pc) -> String {
    match Catalog::builtin().driver_for(cuda, pc.machine.os) {
        Some(driver) => format!("NVIDIA driver {driver} or newer (CUDA {cuda})"),
        None => format!("an NVIDIA driver for CUDA {cuda} or newer"),
    }
}

fn reason(misses: &[(&Entry, &Miss)], pc: &Pc, wish: &Wish) -> Vec<String> {
    let Some(platform) = pc.platform else {
        return vec![format!(
            "No packages are made for {} on {}.",
            std::env::consts::OS,
            std::env::consts::ARCH
        )];
    };
    let gpu = primary(&pc.machine).map(|(_, gpu)| gpu).min_by_key(|gpu| gpu.arch.is_none());
    let own_build = gpu.and_then(|gpu| gpu.arch.as_ref()).map(build);
    let refusals = || {
        misses.iter().filter_map(|(entry, miss)| {
            if let Miss::Gpu(refusal) = miss { Some((*entry, refusal)) } else { None }
        })
    };

    for (entry, miss) in misses {
        let Miss::Experimental(gpu, trial) = miss else { continue };
        let why = match gpu.arch.as_ref().is_some_and(|arch| entry.failing_on(arch) > 0) {
            true => "an owner has reported it failing".to_owned(),
            false => format!(
                "it has {} of the {} passing reports that it needs",
                trial.passed, trial.needed
            ),
        };
        return vec![
            format!("{} has code for {gpu}, but that is experimental: {why}.", entry.name),
            "To use it, add --experimental. `report` tests it, and writes a report for the maintainer.".into(),
        ];
    }
    // From the nearest miss to the furthest: a variable, the driver, the system, the code.
    if let Some((_, hidden)) =
        refusals().find(|(_, refusal)| matches!(refusal, Refusal::Hidden { .. }))
    {
        return vec![format!("{hidden}.")];
    }
    let too_old = refusals().filter_map(|(entry, refusal)| match refusal {
        Refusal::Mismatch { gpu, mismatch } => match &**mismatch {
            Mismatch::Driver { needs, has, .. } => Some((needs, has, entry, gpu)),
            _ => None,
        },
        _ => None,
    });
    if let Some((needs, has, entry, gpu)) = too_old.min_by_key(|(needs, ..)| *needs) {
        let (what, fix) = match gpu.vendor {
            Vendor::Nvidia => (
                format!("its driver offers only CUDA {has}"),
                format!("Install {}.", driver(needs, pc)),
            ),
            Vendor::Amd => (
                format!("its HIP runtime is only {has}"),
                format!("Install a driver or ROCm with HIP {needs} or newer."),
            ),
        };
        let own_build = own_build.filter(|_| gpu.vendor == Vendor::Amd);
        return [format!("{} has code for {gpu}, but {what}.", entry.name), fix]
            .into_iter()
            .chain(own_build)
            .collect();
    }
    if let Some((entry, floor)) = misses.iter().find_map(|(entry, miss)| {
        if let Miss::Floor(floor) = miss { Some((entry, floor)) } else { None }
    }) {
        return [format!("{} would fit, but {floor}.", entry.name)]
            .into_iter()
            .chain(own_build)
            .collect();
    }
    let offered =
        || misses.iter().map(|(entry, _)| *entry).filter(|entry| entry.platform == platform);
    if let Some(name) = wish
        .package
        .as_ref()
        .filter(|name| offered().all(|entry| !entry.name.eq_ignore_ascii_case(name)))
    {
        return vec![format!(
            "The feed has no package {name} for {platform}; it has [{}].",
            join(offered().map(|entry| &entry.name))
        )];
    }
    if let Some(backend) =
        wish.backend.filter(|backend| offered().all(|entry| entry.backend != *backend))
    {
        return [format!("The feed has no {backend} package for {platform}.")]
            .into_iter()
            .chain(own_build)
            .collect();
    }
    match gpu.map(|gpu| (gpu, &gpu.arch)) {
        None => vec![match pc
            .machine
            .gpus
            .iter()
            .find_map(|gpu| Some((gpu, gpu.hidden_by.as_ref()?)))
        {
            Some((gpu, variable)) => format!("{variable} hides {gpu}; unset that variable."),
            None => "This PC has no AMD or NVIDIA GPU.".to_owned(),
        }],
        Some((gpu, None)) => vec![
            format!("The arch of {} cannot be told.", gpu.name),
            "Install or update its driver.".into(),
        ],
        Some((gpu, Some(arch))) => {
            let candidates: Vec<&Entry> = refusals().map(|(entry, _)| entry).collect();
            let sibling = sibling(&candidates, arch);
            let closest = sibling.map(|(entry, _)| {
                format!("; the closest, {}, has {}", entry.name, join(&entry.archs))
            });
            let asked = wish
                .package
                .as_ref()
                .map(|name| format!("--package {name}"))
                .or(wish.backend.map(|backend| format!("--backend {backend}")));
            if let Some(option) = asked.filter(|_| {
                offered().any(|entry| {
                    Catalog::builtin().best(&entry.images, &arch.clone().into()).is_ok()
                })
            }) {
                return vec![format!(
                    "{option} leaves no package with code for {gpu}; leave that option out."
                )];
            }
            let first =
                format!("No {platform} package has code for {gpu}{}.", closest.unwrap_or_default());
            [first, build(arch)]
                .into_iter()
                .chain(sibling.and_then(|(_, other)| workaround(gpu, other, pc)))
                .collect()
        }
    }
}

/// A package with code for a chip of the same instruction set, and that chip.
fn sibling<'a>(entries: &[&'a Entry], arch: &Arch) -> Option<(&'a Entry, &'a Arch)> {
    let catalog = Catalog::builtin();
    let own = catalog.info(arch).filter(|info| info.generic.is_some())?;
    let is_kin = |other: &&Arch| {
        catalog.info(other).is_some_and(|info| {
            info.name != own.name && (&info.generic, &info.family) == (&own.generic, &own.family)
        })
    };
    let kin = entries
        .iter()
        .flat_map(|entry| entry.archs.iter().filter(is_kin).map(move |other| (*entry, other)));
    kin.min_by_key(|(_, other)| *other)
}

fn workaround(gpu: &Gpu, sibling: &Arch, pc: &Pc) -> Option<String> {
    let value = override_for(sibling)
        .filter(|_| pc.machine.os == Os::Linux && gpu.vendor == Vendor::Amd)?;
    Some(format!(
        "Or, as a workaround that may crash, run the {} code: set HSA_OVERRIDE_GFX_VERSION={value}",
        sibling.base()
    ))
}
