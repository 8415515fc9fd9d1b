//! What must hold for the packages of a release, before any is sent.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use fatship_feed_gen::release::{BuiltPackage, PlannedPackage, Site};
use fatship_feed_gen::{Level, PackageEntry, version};
use fatship_gpu::{Catalog, join};
use fatship_packaging::build::audit;

use crate::plan::{Package, Plan};
use crate::term;
use crate::term::findings;
use crate::term::{Problem, Problems};

/// Refuses if the plan has a package that is not among these.
pub fn complete(plan: &Plan, packages: &[BuiltPackage]) -> Result<()> {
    let found: BTreeSet<&String> = packages.iter().map(|built| &built.manifest.name).collect();
    let missing = join(
        plan.packages.iter().map(|package| &package.name).filter(|name| !found.contains(name)),
    );
    if missing.is_empty() {
        return Ok(());
    }
    let help = "build each and name its archive too, or select fewer with --variant and --platform";
    Err(Problem::new(format!("the release lacks {missing}")).help(help).into())
}

pub fn planned(package: &Package) -> PlannedPackage {
    PlannedPackage {
        platform: package.platform,
        backend: package.backend,
        archs: package.archs.clone(),
    }
}

/// Refuses if any PC loses its package. If that is allowed, each loss follows `warning` instead.
pub fn no_drops(drops: &[String], is_allowed: bool, warning: &str) -> Result<()> {
    let mut problems = Vec::new();
    for lost in drops {
        if is_allowed {
            term::warn(format_args!("{warning} {lost}"));
        } else {
            let problem = Problem::new(format!("this release would drop {lost}"));
            problems.push(problem.help("build those too, or pass --allow-drop"));
        }
    }
    Problems::check(problems)
}

/// The packages that the site's published feed does not have.
pub fn unpublished<'a>(packages: &'a [BuiltPackage], site: &Site) -> Vec<&'a BuiltPackage> {
    let listed: BTreeSet<_> = site
        .published()
        .iter()
        .flat_map(|signed| signed.feed.entries())
        .map(|entry| entry.sha256)
        .collect();
    packages.iter().filter(|built| !listed.contains(&built.sha256())).collect()
}

/// Warns of packages that were built from different commits, or refuses if one tag is to name them all.
pub fn one_commit(packages: &[&BuiltPackage], is_tagged: bool) -> Result<()> {
    let mut names_by_commit: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for manifest in packages.iter().map(|built| &built.manifest) {
        let commit = manifest.commit.as_deref().unwrap_or("no commit");
        names_by_commit.entry(commit).or_default().push(&manifest.name);
    }
    if names_by_commit.len() > 1 {
        let lines: Vec<String> = names_by_commit
            .iter()
            .map(|(commit, names)| format!("{commit}: {}", join(names)))
            .collect();
        let message = "these packages were built from different commits";
        let help = "build them from one, or release the later ones with --add";
        if is_tagged {
            return Err(Problem::new(message).output(lines.join("\n")).help(help).into());
        }
        term::warn(format_args!("{message}:\n{}", lines.join("\n")));
    }
    let dirty = packages.iter().filter(|built| built.manifest.dirty);
    let dirty = join(dirty.map(|built| &built.manifest.name));
    if !dirty.is_empty() {
        term::warn(format_args!("uncommitted changes went into {dirty}"));
    }
    Ok(())
}

/// Audits archives that this run did not build. With `allow_findings`, each finding only warns.
pub fn audit_all(
    packages: &[&BuiltPackage],
    catalog: &Catalog,
    allow_findings: bool,
) -> Result<()> {
    let bar = term::bar("Auditing", packages.len() as u64, "{pos}/{len}");
    for built in bar.wrap_iter(packages.iter()) {
        let name = &built.manifest.name;
        bar.set_message(name);
        let report = audit(&built.archive, catalog, |_| {})?;
        if !allow_findings {
            let way_out = "; or release it as it is with --allow-findings";
            findings::refuse_with(name, &report.findings, way_out)?;
        }
        for finding in &report.findings {
            term::warn(format_args!("{name}: {} {}", finding.file, finding.problem));
        }
    }
    Ok(())
}

/// Warns if the version that replaces the published one is not known to be newer.
pub fn announce_order(new: &str, published: &str) {
    match version::compare(new, published) {
        Some(Ordering::Less) => term::warn(format_args!(
            "version {new} replaces the newer {published}, and clients will go back to it"
        )),
        Some(Ordering::Greater) => {}
        Some(Ordering::Equal) if new == published => {}
        Some(Ordering::Equal) | None => term::warn(format_args!(
            "version {new} replaces {published}, and their names do not tell which is newer"
        )),
    }
}

/// Warns that a version to withdraw cannot be checked for a mistake, if the site no longer has it.
pub fn announce_if_pruned(site: &Site, version: &str) {
    let Some(feed) = site.newest().map(|signed| &signed.feed) else { return };
    let Some(kept) = &feed.kept else { return };
    let is_known = feed.version.as_deref() == Some(version)
        || feed.has_withdrawn(version)
        || kept.iter().any(|own| own.version == version);
    if !is_known {
        term::warn(format_args!(
            "{version} is older than every version here, and is taken to have been pruned"
        ));
    }
}

/// Warns of what becomes of a killed release's packages, unless this release has them again.
pub fn announce_unfinished(site: &Site, entries: &[PackageEntry], packages: &[BuiltPackage]) {
    let Some(newest) = site.newest() else { return };
    let published = site.published().map(|signed| signed.feed.entries()).unwrap_or_default();
    for entry in newest.feed.entries() {
        let has_its_bytes = |other: &PackageEntry| other.sha256 == entry.sha256;
        let is_given = packages.iter().any(|built| {
            built.manifest.name == entry.name && built.manifest.product.version == entry.version
        });
        if is_given || published.iter().any(has_its_bytes) {
            continue;
        }
        let fate = if entries.iter().any(has_its_bytes) { "goes live now" } else { "is left out" };
        term::warn(format_args!(
            "{} {} is from feed {}, whose release did not finish, and {fate}",
            entry.name, entry.version, newest.feed.sequence
        ));
    }
}

/// Refuses if one of these packages lists a chip that has too little evidence and is not experimental.
pub fn enough_evidence(entries: &[PackageEntry], minimum: Level, catalog: &Catalog) -> Result<()> {
    let mut problems = Vec::new();
    for entry in entries {
        let mut below_minimum = Vec::new();
        for chip in entry.archs.iter().filter(|arch| !arch.is_ptx() && !catalog.is_generic(arch)) {
            let level = entry.level_for(Some(chip));
            if level < minimum {
                below_minimum.push(format!("{chip} ({level})"));
            }
        }
        if !below_minimum.is_empty() {
            let message =
                format!("{} is below `{minimum}` for {}", entry.name, join(below_minimum));
            let help = "run `fatship smoke` on such a card, accept an owner's report, or list the arch under `evidence.experimental` and build again";
            problems.push(Problem::new(message).help(help));
        }
    }
    Problems::check(problems)
}

/// Prints which experimental archs this release promotes, and which archs it makes experimental.
pub fn announce_experimental_changes(site: &Site, entries: &[PackageEntry]) {
    let before = site.published().map(|live| live.feed.entries()).unwrap_or_default();
    let before: HashMap<&String, &PackageEntry> =
        before.iter().map(|old| (&old.name, old)).collect();
    for entry in entries {
        for (arch, trial) in &entry.experimental {
            let old = before.get(&entry.name).filter(|old| old.code.contains_key(arch));
            let was_picked_by_default = old
                .is_some_and(|old| old.experimental.get(arch).is_none_or(|trial| trial.promoted));
            match (was_picked_by_default, trial.promoted) {
                (false, true) => term::step("Promoted", format_args!("{arch} in {}", entry.name)),
                (true, false) => term::warn(format_args!(
                    "{arch} in {} is now picked only with --experimental",
                    entry.name
                )),
                _ => {}
            }
        }
    }
}
