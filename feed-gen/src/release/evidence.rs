//! What reports and smoke tests come to for each package and arch. A pure function of them.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Catalog, Platform};
use fatship_packaging::Digest;

use crate::entry::key;
use crate::report::Filed;
use crate::{Entry, Level, Reports};

/// How a report stands to a feed's packages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It ran the code that a package has for its card.
    Current,
    /// It ran code of the project's that no package has now.
    OtherBuild,
    /// Its code has never been the project's, so it counts for nothing.
    Foreign,
}

/// A product's reports, beside a feed's packages.
pub struct Ledger<'a> {
    catalog: &'a Catalog,
    /// In the order of their acceptance.
    reports: BTreeMap<(Platform, &'a Arch), Vec<(&'a Filed, Standing)>>,
    /// The archs on which some code has passed.
    proven: BTreeMap<(Platform, Digest), BTreeSet<Arch>>,
    /// How often some code has failed, and passed.
    runs: BTreeMap<(Platform, Arch, Digest), [u32; 2]>,
    /// Counted once, since every package that has the arch on trial asks.
    streaks: BTreeMap<(Platform, &'a Arch), u32>,
    summary: Option<Reports>,
}

impl<'a> Ledger<'a> {
    /// `reports` are in the order of their acceptance, and `before` is what the last feed said of them.
    pub fn new(
        reports: impl IntoIterator<Item = &'a Filed>,
        entries: &[Entry],
        before: Option<&Reports>,
        catalog: &'a Catalog,
    ) -> Self {
        let mut ledger = Self {
            catalog,
            reports: BTreeMap::new(),
            proven: BTreeMap::new(),
            runs: BTreeMap::new(),
            streaks: BTreeMap::new(),
            summary: None,
        };
        let mut published = BTreeSet::new();
        for entry in entries {
            for (arch, code) in code_by_chip(entry) {
                if entry.level_for(Some(&arch)) == Level::Verified {
                    ledger.proven.entry((entry.platform, code)).or_default().insert(arch.clone());
                }
                published.insert((entry.platform, arch, code));
            }
        }
        let (mut matched, mut ids, mut all) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for filed in reports {
            let (platform, id) = (filed.report.package.platform, &filed.accepted.id);
            let Some(code) = filed.report.code.digest() else { continue };
            let standing = match published.contains(&(platform, filed.arch.clone(), code)) {
                true => Standing::Current,
                false
                    if filed.accepted.origin.is_ours()
                        || before.is_some_and(|before| before.matched.contains(id)) =>
                {
                    Standing::OtherBuild
                }
                false => Standing::Foreign,
            };
            if standing != Standing::Foreign && !filed.accepted.origin.is_ours() {
                matched.insert(id.clone());
            }
            ledger.runs.entry((platform, filed.arch.clone(), code)).or_default()
                [usize::from(filed.report.passed)] += 1;
            if filed.report.passed && standing != Standing::Foreign {
                ledger.proven.entry((platform, code)).or_default().insert(filed.arch.clone());
            }
            ledger.reports.entry((platform, &filed.arch)).or_default().push((filed, standing));
            ids.insert(id.clone());
            all.push(format!("{id} {}", filed.accepted.origin));
        }
        let streak = |&(platform, arch)| ((platform, arch), ledger.count_streak(platform, arch));
        ledger.streaks = ledger.reports.keys().map(streak).collect();
        ledger.summary = (!all.is_empty()).then(|| Reports {
            ids,
            sha256: Digest::of(all.join("\n").as_bytes()),
            matched,
        });
        ledger
    }

    /// What a feed says of these reports.
    pub fn summary(&self) -> Option<Reports> {
        self.summary.clone()
    }

    /// The reports for an arch on a platform, in the order of their acceptance.
    pub fn reports<'s>(
        &'s self,
        platform: Platform,
        arch: &'s Arch,
    ) -> &'s [(&'s Filed, Standing)] {
        let reports: &BTreeMap<(Platform, &Arch), _> = &self.reports;
        reports.get(&(platform, arch)).map_or(&[], Vec::as_slice)
    }

    /// The passing reports that count towards promotion: those since the last one that failed, and not
    /// of code that has ever failed.
    pub fn streak(&self, platform: Platform, arch: &Arch) -> u32 {
        self.streaks.get(&(platform, arch)).copied().unwrap_or(0)
    }

    fn count_streak(&self, platform: Platform, arch: &Arch) -> u32 {
        let ours = self
            .reports(platform, arch)
            .iter()
            .rev()
            .filter(|(_, standing)| *standing != Standing::Foreign);
        let has_failed = |code| {
            self.runs.get(&(platform, arch.clone(), code)).is_some_and(|[failing, _]| *failing > 0)
        };
        let passes = ours.take_while(|(filed, _)| filed.report.passed);
        passes
            .filter(|(filed, _)| !filed.report.code.digest().is_some_and(has_failed))
            .count()
            .try_into()
            .unwrap_or(u32::MAX)
    }

    /// An arch on which the very code that a package has for this one has passed.
    pub fn twin(&self, entry: &Entry, arch: &Arch) -> Option<&Arch> {
        // The same bytes may be other instructions in another generation.
        let is_kin = |other: &&Arch| {
            let both = self.catalog.info(arch).zip(self.catalog.info(other));
            *other == arch
                || both.is_some_and(|(a, b)| {
                    a.family == b.family || (a.generic.is_some() && a.generic == b.generic)
                })
        };
        self.proven.get(&(entry.platform, entry.code_for(arch)?))?.iter().find(is_kin)
    }

    /// The entry with all that follows from the reports worked out anew.
    pub fn weigh(&self, entry: &Entry) -> Entry {
        let mut entry = entry.with_experimental();
        let listed: BTreeSet<String> = entry.archs.iter().map(Arch::to_string).collect();
        entry.failing.clear();
        for (arch, code) in code_by_chip(&entry) {
            let name = key(&arch);
            let [failing, passing] =
                self.runs.get(&(entry.platform, arch.clone(), code)).copied().unwrap_or_default();
            let level = match entry.level_for(Some(&arch)) {
                Level::Verified => Level::Verified,
                _ if passing > 0 => Level::Reported,
                _ if failing == 0 && self.twin(&entry, &arch).is_some() => Level::SameCode,
                _ => Level::Built,
            };
            entry.evidence.remove(&name);
            entry.evidence.extend(
                (level > Level::Built || listed.contains(&name))
                    .then(|| (name.clone(), level.to_string())),
            );
            entry.failing.extend((failing > 0).then_some((name, failing)));
        }
        for (name, trial) in &mut entry.experimental {
            let Ok(arch) = name.parse() else { continue };
            trial.passed = self.streak(entry.platform, &arch);
            trial.promoted = !entry.failing.contains_key(name) && trial.passed >= trial.needed;
            if !trial.promoted {
                let is_its = |image: &Arch| !image.is_ptx() && image.base() == arch;
                trial.images = entry.images.extract_if(.., |image| is_its(&image.arch)).collect();
                entry.archs.retain(|listed| !is_its(listed));
            }
        }
        entry
    }
}

/// Each chip that a package has code for, with that code's hash.
fn code_by_chip(entry: &Entry) -> Vec<(Arch, Digest)> {
    entry.code.iter().filter_map(|(arch, code)| Some((arch.parse().ok()?, *code))).collect()
}
