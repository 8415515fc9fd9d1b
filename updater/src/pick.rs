//! Chooses the package for a PC. A pure function of the feed's entries and the PC.

use std::borrow::Cow;
use std::cmp::Reverse;

use fatship_feed_gen::{Entry, Level, Trial};
use fatship_gpu::probe::{Choice, EnvChange, Gpu, Machine, Refusal};
use fatship_gpu::{Backend, Catalog, Fit, Os, Version, join};
use fatship_packaging::{Floors, HipRuntime, Manifest, OptionalLibrary};
use serde::Serialize;

use crate::{Pc, advice};

/// What the user asks for beyond "the best one". A CPU package is only ever taken on request.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Wish {
    /// Only this backend.
    pub backend: Option<Backend>,
    /// Only this package, on whichever GPU it covers.
    pub package: Option<String>,
    /// Whether to take a package for an arch that is still experimental.
    pub experimental: bool,
}

/// The answer for one PC.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pick {
    /// The package, if any fits.
    pub entry: Option<Entry>,
    /// The GPU that it is for, and how its code fits.
    pub choice: Option<Choice>,
    /// With no package: the one reason, then the ways out. With one: what may still be in its way.
    pub advice: Vec<String>,
    /// With no package: the wishes that would get one, for an app to offer in its own words.
    pub alternatives: Vec<Wish>,
    /// Every other package, and why not.
    pub rejected: Vec<Rejection>,
}

/// A package that was not picked.
#[derive(Debug, Clone, Serialize)]
pub struct Rejection {
    /// Its name.
    pub package: String,
    /// Why not.
    pub reason: String,
}

impl Pick {
    /// How the package runs: `exact`, `compatible`, `generic`, `ptx`, `override`, or a backend with no archs.
    pub fn via(&self) -> Option<&'static str> {
        match &self.choice {
            Some(choice) if choice.overridden => Some("override"),
            Some(choice) => Some(choice.fit.name()),
            None => self.entry.as_ref().map(|entry| entry.backend.name()),
        }
    }

    /// The libraries that the package does without on that GPU.
    pub fn gaps(&self) -> Vec<&OptionalLibrary> {
        let picked = self.entry.as_ref().zip(self.choice.as_ref());
        picked.map(|(entry, choice)| entry.gaps_on(&choice.target.arch)).unwrap_or_default()
    }

    /// The changes to the environment that start any engine on that GPU alone.
    pub fn env(&self) -> EnvChange {
        self.choice.as_ref().map(|choice| choice.env.clone()).unwrap_or_default()
    }
}

/// Why a package is not for a PC.
pub(crate) enum Miss {
    /// It is for another system, or the user asked for something else.
    Unwanted(String),
    /// It would run, and is only taken on request.
    OnRequest,
    /// It would run on the integrated GPU, and the PC has a card.
    Integrated(Box<Gpu>),
    /// It would run, but for the PC's glibc, libstdc++ or CPU.
    Floor(String),
    /// It would run, but the card's arch is on trial.
    Experimental(Box<Gpu>, Trial),
    Gpu(Refusal),
}

impl Miss {
    fn reason(&self, entry: &Entry) -> String {
        match self {
            Self::Unwanted(reason) | Self::Floor(reason) => reason.clone(),
            Self::OnRequest => format!("it is only taken with --backend {}", entry.backend),
            Self::Experimental(gpu, _) => {
                format!("its code for {gpu} is only taken with --experimental")
            }
            Self::Integrated(gpu) => format!("it runs only on the integrated {gpu}"),
            Self::Gpu(Refusal::Uncovered { arch, .. }) => {
                format!("it has {}, and not {}", join(&entry.archs), arch.base())
            }
            Self::Gpu(refusal) => refusal.to_string(),
        }
    }
}

/// Picks among a feed's entries.
pub fn pick(entries: &[Entry], pc: &Pc, wish: &Wish) -> Pick {
    let entries: Vec<Cow<Entry>> = entries
        .iter()
        .map(|entry| match entry.experimental.is_empty() {
            true => Cow::Borrowed(entry),
            false => Cow::Owned(entry.with_experimental()),
        })
        .collect();
    let verdicts: Vec<(&Entry, Result<Option<Choice>, Miss>)> =
        entries.iter().map(|entry| (&**entry, judge(entry, pc, wish))).collect();
    let fitting = verdicts
        .iter()
        .filter_map(|(entry, verdict)| Some((*entry, verdict.as_ref().ok()?.as_ref())));
    let best = fitting.min_by_key(|&(entry, choice)| {
        let gpu = choice.map(|choice| {
            // Machine code for a lower minor and generic code are equals; then the newer CUDA wins.
            let fit = if choice.fit == Fit::Generic { Fit::Compatible } else { choice.fit };
            let cuda = choice
                .image
                .min_api
                .as_ref()
                .filter(|_| entry.backend == Backend::Cuda)
                .map(Version::major);
            (
                choice.gpu.integrated,
                choice.overridden,
                entry.gaps_on(&choice.target.arch).len(),
                fit,
                choice.gpu.ordinal.unwrap_or(usize::MAX),
                Reverse(cuda),
            )
        });
        (gpu, Reverse(level(entry, choice)), entry.size, &entry.name)
    });

    let others = verdicts
        .iter()
        .filter(|(entry, _)| best.is_none_or(|(picked, _)| !std::ptr::eq(picked, *entry)));
    let rejection = |(entry, verdict): &(&Entry, Result<Option<Choice>, Miss>)| Rejection {
        package: entry.name.clone(),
        reason: match verdict {
            Ok(choice) => passed_over(entry, choice.as_ref()),
            Err(miss) => miss.reason(entry),
        },
    };
    let misses: Vec<(&Entry, &Miss)> = verdicts
        .iter()
        .filter_map(|(entry, verdict)| Some((*entry, verdict.as_ref().err()?)))
        .collect();
    Pick {
        entry: best.map(|(entry, _)| entry.clone()),
        choice: best.and_then(|(_, choice)| choice.cloned()),
        advice: match best {
            Some((entry, choice)) => advice::caveats(entry, choice, pc),
            None => advice::ways_out(&misses, pc, wish),
        },
        alternatives: if best.is_none() {
            advice::alternatives(&misses, pc, wish)
        } else {
            Vec::new()
        },
        rejected: others.map(rejection).collect(),
    }
}

/// Why a package that fits was not picked.
fn passed_over(entry: &Entry, choice: Option<&Choice>) -> String {
    let gaps = choice.map(|choice| entry.gaps_on(&choice.target.arch)).unwrap_or_default();
    if gaps.is_empty() {
        return "it fits, but another fits better".into();
    }
    let libraries = join(gaps.iter().map(|gap| &gap.library));
    format!("it fits without {libraries}, but another fits better")
}

/// What is known of a package on this GPU. Under an override, another card's evidence says nothing.
pub(crate) fn level(entry: &Entry, choice: Option<&Choice>) -> Level {
    match choice {
        Some(choice) if choice.overridden => Level::Built,
        _ => entry.level_for(choice.map(|choice| &choice.target.arch)),
    }
}

/// The GPUs that a package is picked for: the cards, or if there are none, the integrated GPUs.
pub(crate) fn primary(machine: &Machine) -> impl Iterator<Item = (usize, &Gpu)> {
    let has_card = machine.gpus.iter().any(|gpu| gpu.visible && !gpu.integrated);
    machine
        .gpus
        .iter()
        .enumerate()
        .filter(move |(_, gpu)| gpu.visible && gpu.integrated != has_card)
}

/// The GPU that a package would run on. One that brings its own HIP runtime is not held to the PC's.
pub(crate) fn choose(machine: &Machine, manifest: &Manifest) -> Result<Choice, Refusal> {
    let Manifest { backend, images, policy, .. } = manifest;
    as_seen_by(machine, *backend, policy.hip_runtime).choose(Catalog::builtin(), *backend, images)
}

fn as_seen_by(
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

/// A card whose arch is on trial must not keep the package from another card.
fn choose_proven(entry: &Entry, pc: &Pc, wish: &Wish) -> Result<Choice, Refusal> {
    let machine = as_seen_by(&pc.machine, entry.backend, entry.hip_runtime);
    let first = machine.choose(Catalog::builtin(), entry.backend, &entry.images)?;
    let is_open =
        |choice: &Choice| wish.experimental || entry.trial_for(&choice.target.arch).is_none();
    if is_open(&first) {
        return Ok(first);
    }
    let cards = primary(&machine)
        .filter_map(|(index, _)| machine.choose_gpu(Catalog::builtin(), index, &entry.images).ok());
    Ok(cards
        .filter(is_open)
        .min_by_key(|choice| (choice.overridden, choice.gpu.ordinal.is_none()))
        .unwrap_or(first))
}

fn judge(entry: &Entry, pc: &Pc, wish: &Wish) -> Result<Option<Choice>, Miss> {
    if Some(entry.platform) != pc.platform {
        return Err(Miss::Unwanted(format!("it is for {}", entry.platform)));
    }
    let named = wish.package.as_ref().map(|name| name.eq_ignore_ascii_case(&entry.name));
    let asked = named == Some(true) || (named.is_none() && wish.backend == Some(entry.backend));
    let wanted = asked || (named.is_none() && wish.backend.is_none());
    let choice = match entry.backend.vendor() {
        Some(_) if !wanted => return Err(Miss::Unwanted("another was asked for".into())),
        Some(_) => Some(choose_proven(entry, pc, wish).map_err(Miss::Gpu)?),
        None => None,
    };
    // Every Mac that packages are made for has a GPU that runs Metal.
    let unasked = choice.is_none()
        && !asked
        && !(wanted && entry.backend == Backend::Metal && entry.platform.os() == Os::Macos);
    match (below_floor(&entry.floors, &pc.has), choice) {
        (Some(floor), _) if unasked => Err(Miss::Unwanted(floor)),
        (None, _) if unasked => Err(Miss::OnRequest),
        (_, Some(choice))
            if named.is_none() && primary(&pc.machine).all(|(index, _)| index != choice.index) =>
        {
            Err(Miss::Integrated(choice.gpu.into()))
        }
        (Some(floor), _) => Err(Miss::Floor(floor)),
        (None, Some(choice)) => {
            match entry.trial_for(&choice.target.arch).filter(|_| !wish.experimental) {
                Some(trial) => Err(Miss::Experimental(choice.gpu.into(), trial.clone())),
                None => Ok(Some(choice)),
            }
        }
        (None, None) => Ok(None),
    }
}

fn below_floor(needs: &Floors, has: &Floors) -> Option<String> {
    fn short<T: Ord + std::fmt::Display>(
        what: &str,
        needs: &Option<T>,
        has: &Option<T>,
    ) -> Option<String> {
        let (needs, has) = needs.as_ref().zip(has.as_ref()).filter(|(needs, has)| needs > has)?;
        Some(format!("it needs {what} {needs}, and this PC has {has}"))
    }
    short("glibc", &needs.glibc, &has.glibc)
        .or_else(|| short("libstdc++", &needs.glibcxx, &has.glibcxx))
        .or_else(|| short("CPU level", &needs.cpu, &has.cpu))
}
