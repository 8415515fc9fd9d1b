//! Falls back to the backends that the publisher lists, where no package for the card serves a PC.

use fatship_feed_gen::PackageEntry;
use fatship_gpu::{Backend, Catalog};

use super::{Pick, Preferences, Rejection, pick_for_product, primary_gpus};
use crate::Pc;

const RETRY: &str = "add --retry to test it again";

/// A pick among a feed's packages.
pub struct Picker<'a> {
    pub product: &'a str,
    pub entries: &'a [PackageEntry],
    pub pc: &'a Pc,
    pub preferences: &'a Preferences,
    /// The backend of the engine that the pick would update.
    pub installed: Option<Backend>,
    /// The backends to fall back to, in order. With none, `failed` must be empty too.
    pub fallback: &'a [Backend],
    /// The packages that have failed their test on this PC.
    pub failed: &'a [Rejection],
}

impl Picker<'_> {
    /// The best package that fits and has not failed.
    pub fn pick(&self) -> Pick {
        let mut usable = self.entries.to_vec();
        usable.retain(|entry| self.failure_of(entry).is_none());
        let own = self.pick_among(&usable, self.preferences);
        let fallback = match own.entry {
            Some(_) => None,
            None => self.fallback.iter().find_map(|&backend| self.pick_backend(&usable, backend)),
        };
        let failures = self.failed.iter().map(|failure| self.describe(failure));
        let mut pick = match fallback {
            Some(mut pick) => {
                let why = self.explain(&pick, &own);
                let name = fatship_gpu::join(pick.entry.as_ref().map(|entry| &entry.name));
                let line = format!("Falling back to {name}. {why}");
                pick.rejected = own.rejected;
                pick.rejected.retain(|other| other.package != name);
                pick.advice.insert(0, line.clone());
                Pick { fallback: Some(line), why_fallback: Some(why), ..pick }
            }
            None if own.entry.is_none() && !self.failed.is_empty() => {
                let retry = "To test again, add --retry".to_owned();
                Pick { advice: failures.chain([retry]).collect(), ..own }
            }
            None => Pick { advice: failures.chain(own.advice).collect(), ..own },
        };
        for failure in self.failed {
            let reason = format!("it failed its test here: {}", failure.reason);
            pick.rejected.push(Rejection { package: failure.package.clone(), reason });
        }
        pick
    }

    fn pick_among(&self, entries: &[PackageEntry], preferences: &Preferences) -> Pick {
        pick_for_product(self.product, entries, self.pc, preferences, self.installed)
    }

    fn pick_backend(&self, entries: &[PackageEntry], backend: Backend) -> Option<Pick> {
        let preferences = Preferences { backend: Some(backend), ..Preferences::default() };
        let pick = self.pick_among(entries, &preferences);
        let machine = &self.pc.machine;
        let has_device = || match backend {
            Backend::Vulkan => machine.vulkan().gpu().is_some(),
            Backend::Sycl => !machine.intel_cards.is_empty(),
            _ => true,
        };
        (pick.entry.is_some() && has_device()).then_some(pick)
    }

    fn failure_of(&self, entry: &PackageEntry) -> Option<&Rejection> {
        self.failed.iter().find(|failure| failure.package == entry.name)
    }

    fn describe(&self, failure: &Rejection) -> String {
        format!("{} failed its test here: {}.", failure.package, failure.reason)
    }

    /// Says why a package is fallen back to, and what would be faster.
    ///
    /// `own` is the pick that found no package for the card.
    fn explain(&self, taken: &Pick, own: &Pick) -> String {
        let Some(entry) = &taken.entry else { return String::new() };
        let machine = &self.pc.machine;
        let (why, faster) = match (self.failed.first(), machine.intel_cards.first()) {
            (Some(failure), _) => (self.describe(failure), format!("It would be faster; {RETRY}.")),
            (None, Some(card)) => {
                (format!("This PC's card is an {card}."), self.faster_than(entry.backend, None))
            }
            (None, None) => {
                let why = own.advice.first().cloned().unwrap_or_default();
                (why, self.faster_than(entry.backend, own.fix.as_deref()))
            }
        };
        format!("{why} {faster}")
    }

    /// `fix` says how the PC could get a package for its card.
    fn faster_than(&self, taken: Backend, fix: Option<&str>) -> String {
        let machine = &self.pc.machine;
        let gpu = primary_gpus(machine).next().map(|(_, gpu)| gpu);
        let is_published = |backend| {
            let mut own =
                self.entries.iter().filter(|entry| Some(entry.platform) == self.pc.platform);
            own.any(|entry| entry.backend == backend)
        };
        let lacks_vulkan = taken == Backend::Cpu
            && self.fallback.contains(&Backend::Vulkan)
            && is_published(Backend::Vulkan)
            && machine.vulkan().gpu().is_none();
        if lacks_vulkan {
            let why = machine.vulkan().why_no_gpu();
            return format!("A GPU with its Vulkan driver would be faster; {why}.");
        }
        let supported = gpu.filter(|gpu| {
            let is_legacy =
                gpu.arch.as_ref().is_some_and(|arch| Catalog::builtin().is_legacy(arch));
            !is_legacy && !gpu.is_too_old(Catalog::builtin())
        });
        match (supported, fix) {
            (Some(gpu), Some(fix)) => {
                format!("A {} package would be faster. {fix}", gpu.vendor.backend())
            }
            (Some(gpu), None) => format!("A {} package would be faster.", gpu.vendor.backend()),
            (None, _) if taken == Backend::Cpu => {
                "A GPU that a package serves would be faster.".into()
            }
            (None, _) => "No faster package is published for this GPU.".into(),
        }
    }
}
