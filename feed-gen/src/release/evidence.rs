//! Computes the level of evidence for each package and arch from reports and smoke tests.
//!
//! Nothing here reads or writes a file.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Catalog, Platform};
use fatship_packaging::Digest;

use crate::package_entry::arch_key;
use crate::report::AcceptedReport;
use crate::{Level, PackageEntry, ReportsSummary};

/// How the code that a report ran relates to a feed's packages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// It ran the code that a package has for its card.
    Current,
    /// It ran code that the project has built, but that no package has now.
    OtherBuild,
    /// Its code is not known to be the project's, so the report counts for nothing.
    Foreign,
}

/// One build of the device code, on one platform and chip.
type CodeOnChip = (Platform, Arch, Digest);

/// How many reports show some code passing and failing.
#[derive(Clone, Copy, Default)]
struct RunCounts {
    passed: u32,
    failed: u32,
}

/// A product's accepted reports, matched against a feed's packages.
pub struct Ledger<'a> {
    catalog: &'a Catalog,
    /// The reports for each platform and arch, in the order of their acceptance.
    reports: BTreeMap<(Platform, &'a Arch), Vec<(&'a AcceptedReport, Standing)>>,
    /// For each platform and hash of code, the archs on which that code has passed.
    passed_on: BTreeMap<(Platform, Digest), BTreeSet<Arch>>,
    runs: BTreeMap<CodeOnChip, RunCounts>,
    /// The results of [`Self::streak`]. They are counted once, since many packages may ask.
    streaks: BTreeMap<(Platform, &'a Arch), u32>,
    summary: Option<ReportsSummary>,
}

impl<'a> Ledger<'a> {
    /// Matches reports against a feed's entries.
    ///
    /// `reports` must be in the order of their acceptance. `before` is the last feed's summary.
    pub fn new(
        reports: impl IntoIterator<Item = &'a AcceptedReport>,
        entries: &[PackageEntry],
        before: Option<&ReportsSummary>,
        catalog: &'a Catalog,
    ) -> Self {
        let mut ledger = Self {
            catalog,
            reports: BTreeMap::new(),
            passed_on: BTreeMap::new(),
            runs: BTreeMap::new(),
            streaks: BTreeMap::new(),
            summary: None,
        };
        let mut published = BTreeSet::<CodeOnChip>::new();
        for entry in entries {
            for (arch, code) in code_by_chip(entry) {
                if entry.level_for(Some(&arch)) == Level::Verified {
                    ledger.record_pass(entry.platform, &arch, code);
                }
                published.insert((entry.platform, arch, code));
            }
        }
        let mut counted = Vec::new();
        for accepted in reports {
            let Some(code) = accepted.report.code.digest() else { continue };
            let standing = standing(accepted, code, &published, before);
            ledger.record_report(accepted, code, standing);
            counted.push((accepted, standing));
        }
        for &(platform, arch) in ledger.reports.keys() {
            let streak = ledger.count_streak(platform, arch);
            ledger.streaks.insert((platform, arch), streak);
        }
        ledger.summary = summarize(&counted);
        ledger
    }

    fn record_pass(&mut self, platform: Platform, arch: &Arch, code: Digest) {
        self.passed_on.entry((platform, code)).or_default().insert(arch.clone());
    }

    fn record_report(&mut self, accepted: &'a AcceptedReport, code: Digest, standing: Standing) {
        let platform = accepted.report.package.platform;
        let arch = &accepted.arch;
        let runs = self.runs.entry((platform, arch.clone(), code)).or_default();
        if accepted.report.passed {
            runs.passed += 1;
        } else {
            runs.failed += 1;
        }
        if accepted.report.passed && standing != Standing::Foreign {
            self.record_pass(platform, arch, code);
        }
        self.reports.entry((platform, arch)).or_default().push((accepted, standing));
    }

    fn runs(&self, platform: Platform, arch: &Arch, code: Digest) -> RunCounts {
        self.runs.get(&(platform, arch.clone(), code)).copied().unwrap_or_default()
    }

    /// What a feed records of these reports, or `None` if there are none.
    pub fn summary(&self) -> Option<ReportsSummary> {
        self.summary.clone()
    }

    /// The reports for an arch on a platform, in the order of their acceptance.
    pub fn reports<'s>(
        &'s self,
        platform: Platform,
        arch: &'s Arch,
    ) -> &'s [(&'s AcceptedReport, Standing)] {
        // The annotation shortens the keys' lifetime to that of `arch`.
        let reports: &BTreeMap<(Platform, &Arch), _> = &self.reports;
        reports.get(&(platform, arch)).map_or(&[], Vec::as_slice)
    }

    /// How many passing reports count towards promoting an experimental arch.
    ///
    /// Those count that came after the last failing report, unless their code has ever failed.
    pub fn streak(&self, platform: Platform, arch: &Arch) -> u32 {
        self.streaks.get(&(platform, arch)).copied().unwrap_or(0)
    }

    fn count_streak(&self, platform: Platform, arch: &Arch) -> u32 {
        let mut streak = 0;
        for (accepted, standing) in self.reports(platform, arch).iter().rev() {
            if *standing == Standing::Foreign {
                continue;
            }
            if !accepted.report.passed {
                break;
            }
            let code = accepted.report.code.digest();
            let has_failed = code.is_some_and(|code| self.runs(platform, arch, code).failed > 0);
            if !has_failed {
                streak += 1;
            }
        }
        streak
    }

    /// Finds an arch on which the very code that a package has for `arch` has passed.
    pub fn same_code_arch(&self, entry: &PackageEntry, arch: &Arch) -> Option<&Arch> {
        let code = entry.code_for(arch)?;
        let passed_on = self.passed_on.get(&(entry.platform, code))?;
        // The same bytes may mean other instructions in another generation.
        passed_on.iter().find(|other| self.is_same_generation(arch, other))
    }

    /// The former name of [`Self::same_code_arch`].
    #[deprecated(note = "renamed to `same_code_arch`")]
    pub fn twin(&self, entry: &PackageEntry, arch: &Arch) -> Option<&Arch> {
        self.same_code_arch(entry, arch)
    }

    fn is_same_generation(&self, a: &Arch, b: &Arch) -> bool {
        if a == b {
            return true;
        }
        let (Some(a), Some(b)) = (self.catalog.info(a), self.catalog.info(b)) else { return false };
        let share_generic_target = a.generic.is_some() && a.generic == b.generic;
        a.family == b.family || share_generic_target
    }

    /// Returns the entry with its evidence, failures and trials recomputed from the reports.
    pub fn with_evidence(&self, entry: &PackageEntry) -> PackageEntry {
        let mut entry = entry.with_experimental();
        self.update_levels(&mut entry);
        self.update_trials(&mut entry);
        entry
    }

    /// The former name of [`Self::with_evidence`].
    #[deprecated(note = "renamed to `with_evidence`")]
    pub fn weigh(&self, entry: &PackageEntry) -> PackageEntry {
        self.with_evidence(entry)
    }

    fn update_levels(&self, entry: &mut PackageEntry) {
        let listed: BTreeSet<String> = entry.archs.iter().map(Arch::to_string).collect();
        entry.failing.clear();
        for (arch, code) in code_by_chip(entry) {
            let runs = self.runs(entry.platform, &arch, code);
            let level = if entry.level_for(Some(&arch)) == Level::Verified {
                Level::Verified
            } else if runs.passed > 0 {
                Level::Reported
            } else if runs.failed == 0 && self.same_code_arch(entry, &arch).is_some() {
                Level::SameCode
            } else {
                Level::Built
            };
            let key = arch_key(&arch);
            // A chip that only runs another arch's code is listed once something is known of it.
            if level > Level::Built || listed.contains(&key) {
                entry.evidence.insert(key.clone(), level.to_string());
            } else {
                entry.evidence.remove(&key);
            }
            if runs.failed > 0 {
                entry.failing.insert(key, runs.failed);
            }
        }
    }

    /// Promotes the archs that have enough passing reports, and moves the others' images aside.
    fn update_trials(&self, entry: &mut PackageEntry) {
        for (key, trial) in &mut entry.experimental {
            let Ok(arch) = key.parse() else { continue };
            trial.passed = self.streak(entry.platform, &arch);
            trial.promoted = !entry.failing.contains_key(key) && trial.passed >= trial.needed;
            if trial.promoted {
                continue;
            }
            let is_on_trial = |listed: &Arch| !listed.is_ptx() && listed.base() == arch;
            trial.images = entry.images.extract_if(.., |image| is_on_trial(&image.arch)).collect();
            entry.archs.retain(|listed| !is_on_trial(listed));
        }
    }
}

fn standing(
    accepted: &AcceptedReport,
    code: Digest,
    published: &BTreeSet<CodeOnChip>,
    before: Option<&ReportsSummary>,
) -> Standing {
    let platform = accepted.report.package.platform;
    let matched_before =
        before.is_some_and(|before| before.matched.contains(&accepted.accepted.id));
    if published.contains(&(platform, accepted.arch.clone(), code)) {
        Standing::Current
    } else if accepted.accepted.origin.is_ours() || matched_before {
        Standing::OtherBuild
    } else {
        Standing::Foreign
    }
}

fn summarize(reports: &[(&AcceptedReport, Standing)]) -> Option<ReportsSummary> {
    if reports.is_empty() {
        return None;
    }
    let mut ids = BTreeSet::new();
    let mut matched = BTreeSet::new();
    let mut lines = Vec::new();
    for (report, standing) in reports {
        let acceptance = &report.accepted;
        ids.insert(acceptance.id.clone());
        if *standing != Standing::Foreign && !acceptance.origin.is_ours() {
            matched.insert(acceptance.id.clone());
        }
        lines.push(format!("{} {}", acceptance.id, acceptance.origin));
    }
    let sha256 = Digest::of(lines.join("\n").as_bytes());
    Some(ReportsSummary { ids, sha256, matched })
}

/// Each chip that a package has code for, with that code's hash.
fn code_by_chip(entry: &PackageEntry) -> Vec<(Arch, Digest)> {
    let mut chips = Vec::new();
    for (arch, code) in &entry.code {
        if let Ok(arch) = arch.parse() {
            chips.push((arch, *code));
        }
    }
    chips
}
