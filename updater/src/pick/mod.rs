//! Chooses the package for a PC. This is a pure function of the feed's entries and the PC.

mod eligibility;
mod fallback;
mod rank;

use std::borrow::Cow;

use fatship_feed_gen::{Level, PackageEntry};
use fatship_gpu::probe::{Choice, EnvChange};
use fatship_gpu::{Backend, join};
use fatship_packaging::OptionalLibrary;
use serde::Serialize;

pub(crate) use eligibility::{Cause, Ineligible, choose_gpu, primary_gpus};
pub(crate) use fallback::Picker;

use crate::{Pc, advice};

/// What the user asks for, if not simply the best package. Naming a backend or a
/// package turns off the fallback that a feed may list.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Preferences {
    /// Take only a package with this backend.
    pub backend: Option<Backend>,
    /// Take only the package with this name, on whichever GPU it covers.
    pub package: Option<String>,
    /// Also take a package whose code for the card is still experimental.
    pub experimental: bool,
}

impl Preferences {
    /// Whether the user has named a backend or a package.
    pub(crate) fn has_request(&self) -> bool {
        self.backend.is_some() || self.package.is_some()
    }
}

/// The result of picking for one PC.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pick {
    /// The best package, if any fits.
    pub entry: Option<PackageEntry>,
    /// The GPU that it would run on, and how its code fits that GPU.
    pub choice: Option<Choice>,
    /// Lines for the user. With a package, they warn of what may keep it from running well.
    /// Without one, the first gives the reason and the others say what can be done.
    pub advice: Vec<String>,
    /// If no package fits: other preferences that would get one, for an app to offer.
    pub alternatives: Vec<Preferences>,
    /// Every other package, with the reason why it was not picked.
    pub rejected: Vec<Rejection>,
    /// If the package is one that the feed falls back to: the line of `advice` that says why.
    pub fallback: Option<String>,
    /// The end of that line, which does not name the package.
    pub(crate) why_fallback: Option<String>,
    /// If no package fits: the line of `advice` that says how to get one for the card.
    fix: Option<String>,
}

/// A package that was not picked.
#[derive(Debug, Clone, Serialize)]
pub struct Rejection {
    /// The package's name.
    pub package: String,
    /// Why it was not picked.
    pub reason: String,
}

impl Pick {
    /// How the package runs: `exact`, `compatible`, `generic`, `ptx` or `override`.
    ///
    /// For a backend that has no archs, this is the backend's name.
    pub fn via(&self) -> Option<&'static str> {
        match &self.choice {
            Some(choice) if choice.overridden => Some("override"),
            Some(choice) => Some(choice.fit.name()),
            None => self.entry.as_ref().map(|entry| entry.backend.name()),
        }
    }

    /// The libraries that the package does without on the chosen GPU.
    pub fn gaps(&self) -> Vec<&OptionalLibrary> {
        match &self.entry {
            Some(entry) => gaps(entry, self.choice.as_ref()),
            None => Vec::new(),
        }
    }

    /// The changes to the environment that make an engine use the chosen GPU and no other.
    pub fn env(&self) -> EnvChange {
        self.choice.as_ref().map(|choice| choice.env.clone()).unwrap_or_default()
    }
}

/// A package that can run on the PC.
struct Candidate<'a> {
    entry: &'a PackageEntry,
    /// The GPU that it would run on. It is `None` for a backend that has no archs.
    choice: Option<Choice>,
}

/// Picks the best of a feed's entries for a PC.
pub fn pick(entries: &[PackageEntry], pc: &Pc, preferences: &Preferences) -> Pick {
    pick_for_product("", entries, pc, preferences, None)
}

/// Like [`pick`], with advice that names the commands for this product.
///
/// `installed` is the backend of the engine that the pick would update.
pub(crate) fn pick_for_product(
    product: &str,
    entries: &[PackageEntry],
    pc: &Pc,
    preferences: &Preferences,
    installed: Option<Backend>,
) -> Pick {
    let entries: Vec<Cow<PackageEntry>> = entries.iter().map(with_all_images).collect();
    let mut results: Vec<Result<Candidate, Ineligible>> =
        entries.iter().map(|entry| eligibility::check(entry, pc, preferences)).collect();
    let for_intel_card = eligibility::backend_for_intel_card(&results, pc, preferences);
    if for_intel_card.is_some() {
        eligibility::give_way_to_intel_card(&mut results, installed);
    }
    let best = results.iter().flatten().min_by_key(|candidate| rank::of(candidate, pc));

    let mut rejected = Vec::new();
    for result in &results {
        let (entry, reason) = match result {
            Ok(candidate) if best.is_some_and(|best| std::ptr::eq(best, candidate)) => continue,
            Ok(candidate) => (candidate.entry, why_outranked(candidate)),
            Err(ineligible) => (ineligible.entry, ineligible.reason()),
        };
        rejected.push(Rejection { package: entry.name.clone(), reason });
    }

    if let Some(Candidate { entry, choice }) = best {
        let mut advice = advice::caveats(product, entry, choice.as_ref(), pc);
        if choice.as_ref().is_some_and(|choice| choice.gpu.integrated) {
            advice.extend(for_intel_card.and_then(|backend| advice::offer_intel_card(backend, pc)));
        }
        return Pick {
            entry: Some((*entry).clone()),
            choice: choice.clone(),
            advice,
            alternatives: Vec::new(),
            rejected,
            fallback: None,
            why_fallback: None,
            fix: None,
        };
    }
    let ineligible: Vec<Ineligible> = results.into_iter().filter_map(Result::err).collect();
    let reason = advice::explain(product, &ineligible, pc, preferences);
    Pick {
        entry: None,
        fallback: None,
        why_fallback: None,
        fix: reason.get(1).cloned(),
        choice: None,
        advice: advice::with_offers(reason, &ineligible, pc),
        alternatives: advice::alternatives(&ineligible, pc, preferences),
        rejected,
    }
}

/// Experimental images are matched too, so that their card's owner can be told of them.
fn with_all_images(entry: &PackageEntry) -> Cow<'_, PackageEntry> {
    if entry.experimental.is_empty() {
        Cow::Borrowed(entry)
    } else {
        Cow::Owned(entry.with_experimental())
    }
}

/// Why a package that fits was not picked.
fn why_outranked(candidate: &Candidate) -> String {
    let gaps = gaps(candidate.entry, candidate.choice.as_ref());
    if gaps.is_empty() {
        return "it fits, but another fits better".into();
    }
    let libraries = join(gaps.iter().map(|gap| &gap.library));
    format!("it fits without {libraries}, but another fits better")
}

fn gaps<'a>(entry: &'a PackageEntry, choice: Option<&Choice>) -> Vec<&'a OptionalLibrary> {
    match choice {
        Some(choice) => entry.gaps_on(&choice.target.arch),
        None => Vec::new(),
    }
}

/// The level of evidence for a package on the chosen GPU, or on the CPU if there is none.
pub(crate) fn evidence_level(entry: &PackageEntry, choice: Option<&Choice>) -> Level {
    match choice {
        // The evidence is for the card that this one poses as, and says nothing about this one.
        Some(choice) if choice.overridden => Level::Built,
        Some(choice) => entry.level_for(Some(&choice.target.arch)),
        None => entry.level_for(None),
    }
}
