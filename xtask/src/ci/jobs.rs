//! From planned packages to jobs. It is pure, like the plan.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::{Digest, Manifest, Smoke};
use serde::Serialize;

use crate::matrix::Matrix;
use crate::plan::{Package, Skipped};
use crate::toolchain::installs_itself;

/// The most jobs that GitHub makes from one matrix.
pub const MAX_JOBS: usize = 256;

#[derive(Serialize)]
pub struct Jobs {
    pub jobs: Vec<Build>,
    pub smoke: Vec<SmokeTest>,
    pub skipped: Vec<Skipped>,
    /// The selectors for all that the jobs build.
    pub args: String,
}

#[derive(Serialize)]
pub struct Build {
    pub name: String,
    pub host: Platform,
    pub runner: Vec<String>,
    pub packages: Vec<String>,
    /// What `{package}` stands for in their paths, which differs from their names under `--arch`.
    pub settings: Vec<String>,
    pub archs: BTreeSet<Arch>,
    /// For `build`. No word in it needs quotes.
    pub args: String,
    /// The same for jobs that install the same toolchains, and so may have units in common.
    pub cache: String,
}

#[derive(Serialize)]
pub struct SmokeTest {
    pub name: String,
    pub host: Platform,
    pub runner: Vec<String>,
    pub arch: String,
    pub packages: Vec<String>,
    /// The archives' names, without `.zip`.
    pub stems: Vec<String>,
    /// A pattern for the artifacts that hold them.
    pub artifacts: String,
}

pub struct Planner<'a> {
    pub matrix: &'a Matrix,
    /// Under `--arch`, the variants that were named with it.
    pub by_arch: Option<&'a [String]>,
    /// The hash of the lock file, if there is one.
    pub lock: Option<Digest>,
    pub max_jobs: usize,
}

/// Packages of one host that are built together.
type Group<'a> = Vec<&'a Package<'a>>;

/// The platform whose runner builds a package.
///
/// It is Linux where fatship compiles all the device code and Linux can build the engine. That code
/// is then compiled once, and the bytes are those of a release made on one Linux machine.
pub fn host(matrix: &Matrix, package: &Package) -> Platform {
    let prefers_linux = !matrix.engine_traits().has_own_device_code
        && !matrix.ci.native.contains(&package.platform);
    if prefers_linux && package.obstacle_on(Some(Platform::LinuxX86_64)).is_none() {
        Platform::LinuxX86_64
    } else {
        package.platform
    }
}

impl<'a> Planner<'a> {
    /// There are more than `max_jobs` only if there are more hosts.
    pub fn jobs(&self, all: &'a [Package<'a>]) -> Jobs {
        let (mut packages, mut skipped) = (Vec::new(), Vec::new());
        for package in all {
            match package.unbuildable.clone() {
                Some(reason) => skipped.push(Skipped { name: package.name.clone(), reason }),
                None => packages.push(package),
            }
        }
        let mut groups = self.sharing(&packages);
        while groups.len() > self.max_jobs && self.join_smallest(&mut groups) {}
        let jobs: Vec<Build> = groups.iter().map(|group| self.build(group)).collect();
        let smoke = self.smoke(&packages, &jobs);
        Jobs { jobs, smoke, skipped, args: self.selectors(&packages) }
    }

    fn host(&self, group: &[&Package]) -> Platform {
        host(self.matrix, group[0])
    }

    /// Groups in which no unit, and no variant, is built twice on one host.
    fn sharing(&self, packages: &[&'a Package<'a>]) -> Vec<Group<'a>> {
        let mut groups: Vec<(Group, BTreeSet<String>)> = Vec::new();
        for &package in packages {
            let host = self.host(&[package]);
            let mut shares =
                BTreeSet::from([format!("{host} {} {}", package.backend, package.variant)]);
            for decision in package.compiled() {
                let toolchain = decision.toolchain.map_or("", |toolchain| &toolchain.name);
                let unit = |arch| format!("{host} {toolchain} {} {arch}", decision.name);
                shares.extend(decision.archs.iter().map(unit));
            }
            let place = groups.iter().position(|(_, other)| !other.is_disjoint(&shares));
            let related: Vec<_> =
                groups.extract_if(.., |(_, other)| !other.is_disjoint(&shares)).collect();
            let mut group = Vec::new();
            for (members, other) in related {
                group.extend(members);
                shares.extend(other);
            }
            group.push(package);
            groups.insert(place.unwrap_or(groups.len()), (group, shares));
        }
        groups.into_iter().map(|(group, _)| group).collect()
    }

    /// Joins the two least groups of the host that has most. False if each host has only one.
    fn join_smallest(&self, groups: &mut Vec<Group<'a>>) -> bool {
        let mut hosts: BTreeMap<Platform, Vec<usize>> = BTreeMap::new();
        for (index, group) in groups.iter().enumerate() {
            hosts.entry(self.host(group)).or_default().push(index);
        }
        let mut indexes = hosts.into_values().max_by_key(Vec::len).unwrap_or_default();
        let work = |package: &&Package| {
            1 + package.compiled().map(|c| c.archs.len() * c.sources.len()).sum::<usize>()
        };
        indexes.sort_by_cached_key(|&index| groups[index].iter().map(work).sum::<usize>());
        let [one, other, ..] = indexes[..] else { return false };
        let later = groups.remove(one.max(other));
        groups[one.min(other)].extend(later);
        true
    }

    fn build(&self, group: &Group) -> Build {
        let (host, first) = (self.host(group), group[0]);
        let variants: BTreeSet<&str> = group.iter().map(|package| &*package.variant).collect();
        let more =
            if variants.len() > 1 { format!("+{}", variants.len() - 1) } else { String::new() };
        let toolchains = group.iter().flat_map(|package| package.toolchains());
        let toolchains: BTreeMap<&str, _> = toolchains.map(|t| (t.name.as_str(), t)).collect();
        // `--locked` would refuse a toolchain that does not install itself.
        let locked = self.lock.is_some() && toolchains.values().all(|t| installs_itself(t));
        let installs = format!(
            "{} {} {} {}",
            commas(toolchains.values()),
            commas(group.iter().map(|package| package.platform)),
            commas(self.lock),
            commas(&self.matrix.ci.rust),
        );
        Build {
            name: format!("{}{more}", Manifest::package_name(host, first.backend, &first.variant)),
            host,
            runner: self.matrix.ci.runner(host),
            packages: group.iter().map(|package| package.name.clone()).collect(),
            settings: group.iter().map(|package| package.name_of_settings()).collect(),
            archs: group.iter().flat_map(|package| package.archs.clone()).collect(),
            args: self.selectors(group) + if locked { " --locked" } else { "" },
            cache: format!("{host}-{}", Digest::of(installs.as_bytes()).short()),
        }
    }

    /// The selectors that give just these packages.
    fn selectors(&self, packages: &[&Package]) -> String {
        let (archs, variants) = match self.by_arch {
            Some(variants) => (commas(packages.iter().flat_map(|p| &p.archs)), commas(variants)),
            None => (String::new(), commas(packages.iter().map(|package| &package.variant))),
        };
        let platforms = commas(packages.iter().map(|package| package.platform));
        let flags = [("arch", archs), ("variant", variants), ("platform", platforms)];
        let given = flags.iter().filter(|(_, list)| !list.is_empty());
        given.map(|(flag, list)| format!("--{flag} {list}")).collect::<Vec<_>>().join(" ")
    }

    /// One job for each GPU runner, with every package that its card runs.
    fn smoke(&self, packages: &[&Package], builds: &[Build]) -> Vec<SmokeTest> {
        let matrix = self.matrix;
        let smoke = matrix.engine.as_ref().map(|engine| &engine.smoke);
        if !matches!(smoke, Some(Smoke::Selftest | Smoke::Command { gpu: Some(_), .. })) {
            return Vec::new();
        }
        let tests = matrix.ci.gpus.iter().filter_map(|gpu| {
            let fits = |package: &&&Package| {
                package.platform == gpu.platform && package.covers(&gpu.arch.value, &matrix.catalog)
            };
            let fitting: Vec<&&Package> = packages.iter().filter(fits).collect();
            let holders =
                builds.iter().filter(|job| fitting.iter().any(|p| job.packages.contains(&p.name)));
            let artifacts = match holders.map(|job| job.name.as_str()).collect::<Vec<_>>()[..] {
                [] => return None,
                [one] => format!("packages-{one}"),
                ref several => format!("packages-{{{}}}", several.join(",")),
            };
            let arch = gpu.arch.value.base().slug();
            Some(SmokeTest {
                name: format!("{}-{arch}", gpu.platform),
                host: gpu.platform,
                runner: gpu.labels.clone(),
                arch,
                packages: fitting.iter().map(|package| package.name.clone()).collect(),
                stems: fitting
                    .iter()
                    .map(|p| self.stem(p.platform, p.backend, &p.variant))
                    .collect(),
                artifacts,
            })
        });
        tests.collect()
    }

    fn stem(&self, platform: Platform, backend: Backend, variant: &str) -> String {
        let manifest = Manifest::new(self.matrix.product.clone(), platform, backend, variant);
        manifest.archive_name().trim_end_matches(".zip").to_owned()
    }
}

/// In order, each once.
fn commas(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: BTreeSet<String> = items.into_iter().map(|item| item.to_string()).collect();
    Vec::from_iter(items).join(",")
}
