//! Divides the planned packages among CI jobs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use fatship_gpu::{Arch, Platform};
use fatship_packaging::{Digest, Manifest, Product, Smoke};
use serde::Serialize;

use super::{locking, shards};
use crate::matrix::Matrix;
use crate::matrix::ci::GpuRunner;
use crate::plan::{Package, Skipped};
use crate::project::Project;

/// The most jobs that GitHub makes from one matrix.
pub const MAX_JOBS: usize = 256;

/// The jobs of one workflow run.
#[derive(Serialize)]
pub struct Jobs {
    pub jobs: Vec<BuildJob>,
    /// The jobs that each compile one class of archs for one of `jobs`, and make no package.
    pub shards: Vec<BuildJob>,
    pub smoke: Vec<SmokeJob>,
    pub skipped: Vec<Skipped>,
    /// The selectors for all that the jobs build.
    pub args: String,
}

/// A job that builds some packages on one runner.
#[derive(Clone, Serialize)]
pub struct BuildJob {
    pub name: String,
    pub host: Platform,
    pub runner: Vec<String>,
    pub packages: Vec<String>,
    /// What `{package}` stands for in their paths, which differs from their names under `--arch`.
    pub settings: Vec<String>,
    pub archs: BTreeSet<Arch>,
    /// The arguments for `fatship build`. None of them needs quotes.
    pub args: String,
    /// The cache key. Jobs that install the same toolchains share it, since they may have units in
    /// common.
    pub cache: String,
    /// A pattern for the artifacts with the cache entries of its shards, or nothing if it has none.
    pub entries: String,
}

/// A job that runs the smoke test of some packages on a runner with a GPU.
#[derive(Serialize)]
pub struct SmokeJob {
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

/// What decides how packages are divided among jobs.
pub struct Planner<'a> {
    pub matrix: &'a Matrix,
    pub product: &'a Product,
    /// The flags that give every job the same version and source, if the matrix alone does not.
    pub pinned: Vec<String>,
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
/// is then compiled once, and the bytes are those of a release made on one Linux machine. An engine
/// with its own kernels goes there only for Windows, and only if fatship sets up the cross-build.
pub fn host(matrix: &Matrix, package: &Package) -> Platform {
    let is_set_up = package.platform == Platform::WindowsX86_64
        && package.hosts == [Platform::WindowsX86_64, Platform::LinuxX86_64]
        && package.toolchains().all(|toolchain| toolchain.path.is_none());
    let prefers_linux = (is_set_up || !matrix.engine_traits().has_own_device_code)
        && !matrix.ci.native.contains(&package.platform);
    if prefers_linux && package.obstacle_on(Some(Platform::LinuxX86_64)).is_none() {
        Platform::LinuxX86_64
    } else {
        package.platform
    }
}

/// The project's packages, each with the host of its job.
pub fn packages(project: &Project) -> Result<Vec<Package<'_>>> {
    let mut packages = project.plan()?.packages;
    for package in &mut packages {
        package.host = Some(host(&project.matrix, package));
    }
    Ok(packages)
}

/// The branches that are taken for the default one.
pub fn branches(matrix: &Matrix) -> Vec<&str> {
    matrix.ci.branch.as_deref().map_or(vec!["main", "master"], |branch| vec![branch])
}

impl<'a> Planner<'a> {
    /// Plans at most `max_jobs` build jobs, unless there are more hosts than that.
    pub fn jobs(&self, all: &'a [Package<'a>]) -> Jobs {
        let mut packages = Vec::new();
        let mut skipped = Vec::new();
        for package in all {
            match package.unbuildable.clone() {
                Some(reason) => skipped.push(Skipped { name: package.name.clone(), reason }),
                None => packages.push(package),
            }
        }
        let mut groups = self.group_by_shared_work(&packages);
        while groups.len() > self.max_jobs {
            if !self.merge_two_smallest(&mut groups) {
                break;
            }
        }
        let mut jobs = Vec::new();
        let mut shards = Vec::new();
        for group in &groups {
            let mut job = self.build_job(group);
            let classes = shards::classes(self.matrix, group);
            shards.extend(classes.iter().map(|archs| shard(&job, archs)));
            if !classes.is_empty() {
                job.entries = format!("entries-{}-*", job.name);
            }
            jobs.push(job);
        }
        let smoke = self.smoke_jobs(&packages, &jobs);
        Jobs { jobs, shards, smoke, skipped, args: self.selectors(&packages) }
    }

    fn host(&self, group: &[&Package]) -> Platform {
        host(self.matrix, group[0])
    }

    /// Groups the packages so that no unit, and no variant, is built twice on one host.
    fn group_by_shared_work(&self, packages: &[&'a Package<'a>]) -> Vec<Group<'a>> {
        let mut groups: Vec<(Group, BTreeSet<String>)> = Vec::new();
        for &package in packages {
            // The package and all groups that share work with it become one, where the first was.
            let mut keys = self.work_keys(package);
            let place = groups.iter().position(|(_, group_keys)| !group_keys.is_disjoint(&keys));
            let related: Vec<_> =
                groups.extract_if(.., |(_, group_keys)| !group_keys.is_disjoint(&keys)).collect();
            let mut group = Vec::new();
            for (members, group_keys) in related {
                group.extend(members);
                keys.extend(group_keys);
            }
            group.push(package);
            groups.insert(place.unwrap_or(groups.len()), (group, keys));
        }
        groups.into_iter().map(|(group, _)| group).collect()
    }

    /// A key for each piece of work that another package on the same host could share: the variant,
    /// and each component for each of its archs.
    fn work_keys(&self, package: &Package) -> BTreeSet<String> {
        let host = host(self.matrix, package);
        let mut keys = BTreeSet::from([format!("{host} {} {}", package.backend, package.variant)]);
        for component in package.compiled() {
            let toolchain = component.toolchain.map_or("", |toolchain| &toolchain.name);
            for arch in &component.archs {
                keys.insert(format!("{host} {toolchain} {} {arch}", component.name));
            }
        }
        keys
    }

    /// Merges the two smallest groups of the host that has the most groups. Returns false if each
    /// host has only one.
    fn merge_two_smallest(&self, groups: &mut Vec<Group<'a>>) -> bool {
        let mut hosts: BTreeMap<Platform, Vec<usize>> = BTreeMap::new();
        for (index, group) in groups.iter().enumerate() {
            hosts.entry(self.host(group)).or_default().push(index);
        }
        let mut indexes = hosts.into_values().max_by_key(Vec::len).unwrap_or_default();
        indexes.sort_by_cached_key(|&index| estimated_work(&groups[index]));
        let [one, other, ..] = indexes[..] else { return false };
        let later = groups.remove(one.max(other));
        groups[one.min(other)].extend(later);
        true
    }

    fn build_job(&self, group: &Group) -> BuildJob {
        let host = self.host(group);
        let toolchains = group.iter().flat_map(|package| package.toolchains());
        let toolchains: BTreeMap<&str, _> =
            toolchains.map(|toolchain| (toolchain.name.as_str(), toolchain)).collect();
        let locked = self.lock.is_some() && locking::is_complete(self.matrix, group);
        let installs = format!(
            "{} {} {} {}",
            commas(toolchains.values()),
            commas(group.iter().map(|package| package.platform)),
            commas(self.lock),
            commas(&self.matrix.ci.rust),
        );
        BuildJob {
            name: job_name(host, group),
            host,
            runner: self.matrix.ci.runner(host),
            packages: group.iter().map(|package| package.name.clone()).collect(),
            settings: group.iter().map(|package| package.placeholder_name.clone()).collect(),
            archs: group.iter().flat_map(|package| package.archs.clone()).collect(),
            args: self.selectors(group) + if locked { " --locked" } else { "" },
            cache: format!("{host}-{}", Digest::of(installs.as_bytes()).short()),
            entries: String::new(),
        }
    }

    /// The selectors that give just these packages.
    fn selectors(&self, packages: &[&Package]) -> String {
        let (archs, variants) = match self.by_arch {
            Some(named) => {
                let archs = commas(packages.iter().flat_map(|package| &package.archs));
                // A job with one part of a split variant would choose the variant for that arch alone.
                if self.matrix.variants.iter().any(|variant| variant.split) {
                    (archs, commas(packages.iter().map(|package| package.settings_variant)))
                } else {
                    (archs, commas(named))
                }
            }
            None => (String::new(), commas(packages.iter().map(|package| &package.variant))),
        };
        let platforms = commas(packages.iter().map(|package| package.platform));
        let mut flags = Vec::new();
        for (flag, list) in [("arch", archs), ("variant", variants), ("platform", platforms)] {
            if !list.is_empty() {
                flags.push(format!("--{flag} {list}"));
            }
        }
        flags.extend(self.pinned.iter().cloned());
        flags.join(" ")
    }

    /// One job for each GPU runner, if the engine has a smoke test that uses a GPU.
    fn smoke_jobs(&self, packages: &[&Package], builds: &[BuildJob]) -> Vec<SmokeJob> {
        let smoke = self.matrix.engine.as_ref().map(|engine| &engine.smoke);
        if !matches!(smoke, Some(Smoke::Selftest | Smoke::Command { gpu: Some(_), .. })) {
            return Vec::new();
        }
        self.matrix.ci.gpus.iter().filter_map(|gpu| self.smoke_job(gpu, packages, builds)).collect()
    }

    /// The job that tests every package that a runner's card runs, or `None` if it runs none.
    fn smoke_job(
        &self,
        gpu: &GpuRunner,
        packages: &[&Package],
        builds: &[BuildJob],
    ) -> Option<SmokeJob> {
        let mut tested = packages.to_vec();
        tested.retain(|package| {
            package.platform == gpu.platform
                && package.covers(&gpu.arch.value, &self.matrix.catalog)
        });
        let artifacts = artifact_pattern(&tested, builds)?;
        let arch = gpu.arch.value.base().slug();
        Some(SmokeJob {
            name: format!("{}-{arch}", gpu.platform),
            host: gpu.platform,
            runner: gpu.labels.clone(),
            arch,
            packages: tested.iter().map(|package| package.name.clone()).collect(),
            stems: tested.iter().map(|package| self.archive_stem(package)).collect(),
            artifacts,
        })
    }

    fn archive_stem(&self, package: &Package) -> String {
        let product = self.product.clone();
        let manifest = Manifest::new(product, package.platform, package.backend, &package.variant);
        manifest.archive_name().trim_end_matches(".zip").to_owned()
    }
}

/// The job that compiles these archs for a build job. It is named after the first of them.
fn shard(job: &BuildJob, archs: &BTreeSet<Arch>) -> BuildJob {
    BuildJob {
        name: format!("{}-{}", job.name, commas(archs.first())),
        args: format!("{} --compile-only {}", job.args, commas(archs)),
        ..job.clone()
    }
}

/// A job is named after its host and its first package, with `+2` if it has two more variants.
fn job_name(host: Platform, group: &[&Package]) -> String {
    let first = group[0];
    let name = Manifest::package_name(host, first.backend, &first.variant);
    let variants: BTreeSet<&str> = group.iter().map(|package| package.variant.as_str()).collect();
    if variants.len() > 1 { format!("{name}+{}", variants.len() - 1) } else { name }
}

/// One for each package, and one for each source file that it compiles for each arch.
fn estimated_work(group: &[&Package]) -> usize {
    let mut work = group.len();
    for component in group.iter().flat_map(|package| package.compiled()) {
        work += component.archs.len() * component.sources.len();
    }
    work
}

/// A pattern for the artifacts of the jobs that build these packages, or `None` if no job does.
fn artifact_pattern(packages: &[&Package], builds: &[BuildJob]) -> Option<String> {
    let mut job_names = Vec::new();
    for job in builds {
        if packages.iter().any(|package| job.packages.contains(&package.name)) {
            job_names.push(job.name.as_str());
        }
    }
    match job_names.as_slice() {
        [] => None,
        [one] => Some(format!("packages-{one}")),
        several => Some(format!("packages-{{{}}}", several.join(","))),
    }
}

/// The items sorted, each once, with commas between them.
fn commas(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: BTreeSet<String> = items.into_iter().map(|item| item.to_string()).collect();
    Vec::from_iter(items).join(",")
}
