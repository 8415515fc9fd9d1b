//! What must hold for the packages of a release, before any is sent.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use fatship_feed_gen::release::{BuiltPackage, Site};
use fatship_feed_gen::{Level, PackageEntry};
use fatship_gpu::{Catalog, join};
use fatship_packaging::build::audit;

use crate::plan::Plan;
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

/// The packages that the site's feed does not have.
pub fn new_ones<'a>(packages: &'a [BuiltPackage], site: &Site) -> Vec<&'a BuiltPackage> {
    let listed: BTreeSet<_> = site
        .newest()
        .iter()
        .flat_map(|signed| signed.feed.entries())
        .map(|entry| entry.sha256)
        .collect();
    packages.iter().filter(|built| !listed.contains(&built.sha256())).collect()
}

/// One tag will stand for them all.
pub fn one_commit(packages: &[&BuiltPackage]) -> Result<()> {
    let mut commits: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for manifest in packages.iter().map(|built| &built.manifest) {
        commits
            .entry(manifest.commit.as_deref().unwrap_or("no commit"))
            .or_default()
            .push(&manifest.name);
    }
    if commits.len() > 1 {
        let lines: Vec<String> =
            commits.iter().map(|(commit, names)| format!("{commit}: {}", join(names))).collect();
        let problem = Problem::new("these packages were built from different commits")
            .output(lines.join("\n"));
        return Err(problem
            .help("build them from one, or release the later ones with --add")
            .into());
    }
    let dirty = join(
        packages.iter().filter(|built| built.manifest.dirty).map(|built| &built.manifest.name),
    );
    if !dirty.is_empty() {
        term::warn(format_args!("uncommitted changes went into {dirty}"));
    }
    Ok(())
}

/// Audits archives that this run did not build.
pub fn audited(packages: &[&BuiltPackage], catalog: &Catalog) -> Result<()> {
    packages.iter().try_for_each(|built| {
        let _bar = term::busy("Auditing", &built.manifest.name);
        findings::refuse(&built.manifest.name, &audit(&built.archive, catalog, |_| {})?.findings)
    })
}

/// Refuses if one of these packages lists a chip that has too little evidence and is not experimental.
pub fn enough_evidence(
    entries: &[PackageEntry],
    packages: &[BuiltPackage],
    minimum: Level,
    catalog: &Catalog,
) -> Result<()> {
    let names: BTreeSet<&String> = packages.iter().map(|built| &built.manifest.name).collect();
    let released = entries.iter().filter(|entry| names.contains(&entry.name));
    let short = |entry: &PackageEntry| {
        let chips = entry.archs.iter().filter(|arch| !arch.is_ptx() && !catalog.is_generic(arch));
        let short = chips.filter(|arch| entry.level_for(Some(arch)) < minimum);
        let short = join(short.map(|arch| format!("{arch} ({})", entry.level_for(Some(arch)))));
        let help = "run `fatship smoke` on such a card, accept an owner's report, or list the arch under `evidence.experimental` and build again";
        (!short.is_empty()).then(|| {
            Problem::new(format!("{} is below `{minimum}` for {short}", entry.name)).help(help)
        })
    };
    Problems::check(released.filter_map(short).collect())
}

/// Says which archs this release promotes, and which it takes from users who have not opted in.
pub fn announce_trials(site: &Site, entries: &[PackageEntry]) {
    let before = site.newest().map(|live| live.feed.entries()).unwrap_or_default();
    let before: HashMap<&String, &PackageEntry> =
        before.iter().map(|old| (&old.name, old)).collect();
    for entry in entries {
        for (arch, trial) in &entry.experimental {
            let old = before.get(&entry.name).filter(|old| old.code.contains_key(arch));
            let was_picked = old
                .is_some_and(|old| old.experimental.get(arch).is_none_or(|trial| trial.promoted));
            match (was_picked, trial.promoted) {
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
