//! Runs the stages of a build, in order.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Arch, Platform};
use fatship_packaging::Product;
use fatship_packaging::build::Stage;
use fatship_packaging::smoke::Record;
use serde::Serialize;

use super::archive::{Archived, Dist};
use super::compilers::{Provided, Skippable, provide};
use super::inputs;
use super::revision::Revision;
use super::smoke::{self, Tester};
use super::stage::Stager;
use crate::cache::remote::Remote;
use crate::cache::{self, Layout, gc};
use crate::compile::{self, Sources, Tally};
use crate::derive;
use crate::engine::{self, Builder, Contents, Engine, PackageBuild};
use crate::plan::{Package, Skipped};
use crate::project::Project;
use crate::term::{self, Problem};
use crate::toolchain::install::{Environments, Network, leftovers};
use crate::util::jobs::{self, Limits};
use crate::{toolchain, version};

/// Each package under way takes twice its unpacked size on the disk.
const MAX_PACKAGES_AT_ONCE: usize = 4;
/// The memory that staging and testing one package is taken to need.
const PACKAGE_MEMORY_MIB: u64 = 1024;

pub struct Options {
    /// Where the archives go, if not into `dist` beside the matrix.
    pub out: Option<PathBuf>,
    /// The folder of the lock file, if that is not beside the matrix.
    pub lock_dir: Option<PathBuf>,
    /// Whether to say why each unit is compiled.
    pub explain: bool,
    /// Whether derived units are also compiled, and compared.
    pub verify: bool,
    pub no_derive: bool,
    /// If any are named, only these archs are compiled, into the cache, and no package is made.
    pub only_archs: Vec<Arch>,
    /// The most compiles at once, if not the number of cores.
    pub jobs: Option<NonZeroUsize>,
    pub network: Network,
    pub smoke: smoke::Options,
    pub skippable: Skippable,
}

impl Options {
    /// For a build that another command makes for its own use.
    pub fn into_folder(out: &Path, network: Network, skippable: Skippable) -> Self {
        Self {
            out: Some(out.to_owned()),
            lock_dir: None,
            explain: false,
            verify: false,
            no_derive: false,
            only_archs: Vec::new(),
            jobs: None,
            network,
            smoke: smoke::Options::default(),
            skippable,
        }
    }
}

/// What a build has made.
#[derive(Serialize)]
pub struct BuildOutcome {
    pub packages: Vec<PackageOutcome>,
    skipped: Vec<Skipped>,
    #[serde(flatten)]
    pub units: Tally,
}

#[derive(Serialize)]
pub struct PackageOutcome {
    name: String,
    pub archive: PathBuf,
    archs: Vec<Arch>,
    unchanged: bool,
    smoke: Record,
}

/// One package on its way through the pipeline.
struct PendingPackage<'a> {
    package: &'a Package<'a>,
    contents: Contents<'a>,
    engine_build: Box<dyn PackageBuild + 'a>,
}

/// A package that is in the output folder, and what its engine's build did.
struct FinishedPackage {
    package: PackageOutcome,
    units: Tally,
    has_written_to_cache: bool,
}

/// Builds, tests and archives every package of the plan that this machine can build.
pub fn run(project: &Project, options: &Options) -> Result<BuildOutcome> {
    build(project, options, None)
}

/// Does what [`run`] does, but puts the archives into `scratch`, and leaves the lock file as it is.
pub fn dry_run(project: &Project, options: &Options, scratch: &Path) -> Result<BuildOutcome> {
    build(project, options, Some(scratch))
}

fn build(project: &Project, options: &Options, dry_run_in: Option<&Path>) -> Result<BuildOutcome> {
    let matrix = &project.matrix;
    let tester = Tester::new(&options.smoke)?;
    let engine = engine::of(matrix);
    let (packages, mut skipped) = buildable(project, &*engine, options.skippable)?;
    let cache_limit = gc::limit()?;
    let derive = derive::Options::read(options.no_derive, options.verify)?;
    let remote = Remote::for_build()?;
    check_only_archs(&packages, &options.only_archs)?;
    let sources = Sources::find(matrix, &packages)?;
    let environments = environments(project, options, dry_run_in)?;
    let product = version::product(matrix, &environments)?;
    let out = options.out.clone().unwrap_or_else(|| matrix.dir.join("dist"));
    let dist = match dry_run_in {
        Some(scratch) => Dist::copy_of(&out, &product, scratch)?,
        None => Dist::open(&out)?,
    };
    for folder in packages.iter().filter_map(|package| engine.packaged_folder(package)) {
        dist.check_outside(&folder)?;
    }

    let builder = engine.open(&environments)?;
    let Provided { packages, hosts, compilers, skipped: without_compiler } =
        provide(matrix, packages, &environments, options.skippable)?;
    skipped.extend(without_compiler);

    // Each step is done for every package before the next, so that a mistake in the last package
    // costs no compile of the first.
    let mut all_contents = Vec::new();
    for (package, host) in packages.iter().zip(&hosts) {
        all_contents.push(inputs::collect(matrix, package, &compilers, host, &*builder)?);
    }
    let context = compile::Context {
        matrix,
        sources: &sources,
        compilers: &compilers,
        limits: Limits::detect(options.jobs.map(usize::from)),
        explain: options.explain,
        derive,
        remote: remote.as_ref(),
        only_archs: &options.only_archs,
    };
    let mut work = Vec::new();
    for ((package, host), contents) in packages.iter().zip(&hosts).zip(all_contents) {
        let engine_build = builder.configure(&context, package, host, &contents)?;
        work.push(PendingPackage { package, contents, engine_build });
    }
    let objects = compile::compile(&context, &packages)?;
    let mut units = objects.tally();
    if !options.only_archs.is_empty() {
        for PendingPackage { engine_build, .. } in &mut work {
            units += engine_build.compile_device_code()?;
        }
        gc::prune_after_work(&Layout::find()?, cache_limit);
        let outcome = BuildOutcome { packages: Vec::new(), skipped, units };
        summarise(&outcome);
        return Ok(outcome);
    }
    for PendingPackage { engine_build, .. } in &mut work {
        engine_build.compile()?;
    }

    let workers = packages_at_once(&packages, &*builder, context.limits);
    let stager = Stager {
        context: &context,
        objects: &objects,
        product: &product,
        revision: Revision::of(&matrix.dir),
    };
    let finished = jobs::try_run(work, workers, |work| finish(work, &stager, &tester, &dist))?;

    for done in &finished {
        units += done.units;
    }
    if units.compiled + units.derived > 0 || finished.iter().any(|done| done.has_written_to_cache) {
        gc::prune_after_work(&Layout::find()?, cache_limit);
    } else {
        gc::prune_if_due(&Layout::find()?, cache_limit);
    }
    if dry_run_in.is_none() {
        leftovers::remove();
        if options.out.is_none() {
            let names: Vec<&str> = packages.iter().map(|package| package.name.as_str()).collect();
            dist.remove_other_versions(&product, &names)?;
        }
    }
    let packages = finished.into_iter().map(|done| done.package).collect();
    let outcome = BuildOutcome { packages, skipped, units };
    summarise(&outcome);
    Ok(outcome)
}

fn environments(
    project: &Project,
    options: &Options,
    dry_run_in: Option<&Path>,
) -> Result<Environments> {
    let dir = options.lock_dir.as_ref().unwrap_or(&project.matrix.dir);
    let mut environments = Environments::open(dir, options.network)?;
    if let Some(scratch) = dry_run_in {
        environments.record_in(scratch)?;
    }
    Ok(environments)
}

/// Refuses to compile only an arch that no package has.
fn check_only_archs(packages: &[Package], only: &[Arch]) -> Result<(), Problem> {
    let planned: BTreeSet<Arch> =
        packages.iter().flat_map(|package| &package.archs).map(Arch::base).collect();
    match only.iter().find(|arch| !planned.contains(arch)) {
        Some(arch) => Err(Problem::new(format!("no selected package has {arch}"))
            .help("give --compile-only some of the archs that `fatship plan` lists")),
        None => Ok(()),
    }
}

/// How many packages may be staged and tested at the same time.
fn packages_at_once(packages: &[Package], builder: &dyn Builder, limits: Limits) -> usize {
    // A user's hook may not work beside a second copy of itself.
    let mut rules = packages.iter().flat_map(|package| &package.rules);
    let has_hook = rules.any(|rule| !rule.hook.is_empty());
    if builder.uses_all_cores() || has_hook {
        return 1;
    }
    limits.workers(PACKAGE_MEMORY_MIB).min(MAX_PACKAGES_AT_ONCE)
}

/// Finishes one package's engine, and then stages, audits, archives and tests the package.
fn finish(
    work: PendingPackage,
    stager: &Stager,
    tester: &Tester,
    dist: &Dist,
) -> Result<FinishedPackage> {
    let PendingPackage { package, mut contents, mut engine_build } = work;
    let built = engine_build.finish(&mut contents)?;
    let engine::Built { units, has_written_to_cache, .. } = built;

    let _bar = term::busy("Packaging", &package.name);
    let scratch = cache::scratch()?;
    let mut stage = Stage::new(scratch.path());
    let manifest = stager.stage(package, contents, built, &mut stage)?;
    let compilers = stager.context.compilers;
    let sdk =
        package.toolchain.and_then(|own| toolchain::root(own, compilers.get(own.name.as_str())));
    let trial = tester.trial(&manifest, sdk.as_deref())?;
    let Archived { archive, smoke, unchanged } = dist.add(&manifest, stage.dir(), &trial)?;

    let verb = if unchanged { "Unchanged" } else { "Packaged" };
    term::step(verb, format_args!("{}: {}", package.name, smoke.summary));
    let package =
        PackageOutcome { name: manifest.name, archive, archs: manifest.archs, unchanged, smoke };
    Ok(FinishedPackage { package, units, has_written_to_cache })
}

fn summarise(outcome: &BuildOutcome) {
    for Skipped { name, reason } in &outcome.skipped {
        term::warn(format_args!("{name} is not built here: {reason}"));
    }
    let packages = term::count(outcome.packages.len(), "package");
    let Tally { compiled, cached, derived } = outcome.units;
    let compiled = term::count(compiled, "unit");
    let derived = if derived > 0 { format!(", {derived} derived") } else { String::new() };
    term::step(
        "Finished",
        format_args!("{packages}; {compiled} compiled, {cached} cached{derived}"),
    );
}

/// The product and the packages that [`run`] would make, or with a folder, [`dry_run`].
pub fn forecast<'a>(
    project: &'a Project,
    options: &Options,
    dry_run_in: Option<&Path>,
) -> Result<(Product, Vec<Package<'a>>)> {
    let (packages, _) = buildable(project, &*engine::of(&project.matrix), options.skippable)?;
    let environments = environments(project, options, dry_run_in)?;
    Ok((version::product(&project.matrix, &environments)?, packages))
}

/// Divides the plan into the packages that this machine can build, and the rest.
///
/// The rest are an error if they are all there is, or if nothing may be skipped.
fn buildable<'a>(
    project: &'a Project,
    engine: &dyn Engine,
    skippable: Skippable,
) -> Result<(Vec<Package<'a>>, Vec<Skipped>)> {
    let mut packages = Vec::new();
    let mut skipped = Vec::new();
    for package in project.plan()?.packages {
        match package.obstacle_on(Platform::host()).or_else(|| engine.missing_input(&package)) {
            Some(reason) => skipped.push(Skipped { name: package.name, reason }),
            None => packages.push(package),
        }
    }
    if packages.is_empty() || skippable == Skippable::None {
        let refuse = |Skipped { name, reason }: &Skipped| {
            Problem::new(format!("{name} cannot be built here: {reason}"))
        };
        project.matrix.check(skipped.iter().map(refuse).collect())?;
    }
    Ok((packages, skipped))
}
