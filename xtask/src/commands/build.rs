//! `fatship build`: plan, toolchains, compile, stage, audit, archive, smoke.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use fatship_gpu::Arch;
use fatship_packaging::build::Stage;
use fatship_packaging::smoke::Record;
use serde::Serialize;

use super::project::Project;
use super::smoke::Tester;
use crate::assemble::{Assembler, Revision};
use crate::cli::{Build, Cli, Selectors};
use crate::compile::sources::Sources;
use crate::compile::{self, jobs};
use crate::dist::{Delivered, Dist};
use crate::engine::{cargo, cmake};
use crate::gather::{Gathered, gather, prebuilt_dir};
use crate::matrix::{EngineSource, Matrix};
use crate::plan::Package;
use crate::plan::hosts::{self, Skipped};
use crate::problem::Problem;
use crate::provide::{Provided, Skippable, provide};
use crate::toolchain::{self, environments::Environments};
use crate::{files, ui, upkeep};

/// Each package under way takes its unpacked size on the disk, twice.
const MOST_AT_ONCE: usize = 4;

#[derive(Serialize)]
pub struct Report {
    pub packages: Vec<Built>,
    skipped: Vec<Skipped>,
    pub compiled: usize,
    pub cached: usize,
}

#[derive(Serialize)]
pub struct Built {
    name: String,
    pub archive: PathBuf,
    archs: Vec<Arch>,
    unchanged: bool,
    smoke: Record,
}

pub fn run(cli: &Cli, args: &Build) -> Result<ExitCode> {
    let selectors = &args.selectors;
    let is_everything = selectors.arch.is_empty() && selectors.variant.is_empty();
    // Whoever names a compiler, or asks for the locked ones, must not get less without a failure.
    let is_exact = args.network.locked || !selectors.toolchain.is_empty();
    let skippable = match cross_builds(selectors) {
        Skippable::CrossBuilds if is_everything && !is_exact => Skippable::All,
        skippable => skippable,
    };
    let project = Project::open(cli, selectors)?;
    let report = build_available(&project, args, &Tester::new(&args.smoke)?, skippable)?;
    if cli.json {
        ui::json(&report)?;
    } else {
        let here = std::env::current_dir()?;
        report
            .packages
            .iter()
            .for_each(|p| ui::out(p.archive.strip_prefix(&here).unwrap_or(&p.archive).display()));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn build(project: &Project, args: &Build) -> Result<Report> {
    let tester = Tester::new(&args.smoke)?;
    build_testing(project, args, &tester)
}

pub fn build_testing(project: &Project, args: &Build, tester: &Tester) -> Result<Report> {
    build_available(project, args, tester, cross_builds(&args.selectors))
}

/// A platform that is asked for by name must be built.
fn names_platforms(selectors: &Selectors) -> bool {
    !selectors.platform.is_empty() && !selectors.all
}

fn cross_builds(selectors: &Selectors) -> Skippable {
    if names_platforms(selectors) { Skippable::None } else { Skippable::CrossBuilds }
}

fn build_available(
    project: &Project,
    args: &Build,
    tester: &Tester,
    skippable: Skippable,
) -> Result<Report> {
    let matrix = &project.matrix;
    let (packages, mut skipped) = buildable(matrix, project.plan()?.packages, args)?;
    let limit = upkeep::limit()?;
    let sources = Sources::find(matrix, &packages)?;
    let dist = Dist::open(&args.out.clone().unwrap_or_else(|| matrix.dir.join("dist")))?;

    if let Some(EngineSource::Prebuilt(prebuilt)) =
        matrix.engine.as_ref().map(|engine| &engine.source)
    {
        packages
            .iter()
            .try_for_each(|package| dist.check_outside(&prebuilt_dir(matrix, package, prebuilt)))?;
    }

    let environments = Environments::open(&matrix.dir, args.network.offline, args.network.locked)?;
    let engine =
        matrix.cargo_engine().map(|engine| cargo::Builder::new(matrix, engine, &environments));
    let mut engine = engine.transpose()?;
    let cmake =
        matrix.cmake_engine().map(|engine| cmake::Builder::new(matrix, engine, &environments));
    let cmake = cmake.transpose()?;
    let Provided { packages, hosts, compilers, skipped: unprovided } =
        provide(matrix, packages, &environments, skippable)?;
    skipped.extend(unprovided);

    let source = cmake.as_ref().map(|cmake| cmake.source.as_path());
    let gathered = packages.iter().zip(&hosts);
    let gathered =
        gathered.map(|(package, host)| gather(matrix, package, &compilers, host, source));
    let gathered = gathered.collect::<Result<Vec<_>>>()?;

    let limits = jobs::Limits::detect(args.jobs.map(usize::from));
    let context = compile::Context {
        matrix,
        sources: &sources,
        compilers: &compilers,
        limits,
        explain: args.explain,
    };
    // Every tree is configured first, so that a mistake in the last costs no compile of the first.
    let mut trees = Vec::new();
    for ((package, host), gathered) in packages.iter().zip(&hosts).zip(&gathered) {
        let plan = cmake.as_ref().zip(package.cmake.as_ref());
        let tree =
            plan.map(|(cmake, plan)| cmake.configure(&context, package, plan, host.gcc.as_ref()));
        let tree = tree.transpose()?;
        if let Some(tree) = &tree {
            gathered.check_linked(matrix, package, &tree.linked)?;
        }
        trees.push(tree);
    }
    let objects = compile::compile(&context, &packages)?;
    if let Some(engine) = &mut engine {
        packages
            .iter()
            .try_for_each(|package| engine.build(package, &sources, limits.workers(1024)))?;
    }

    let assembler =
        Assembler { context: &context, objects: &objects, revision: Revision::of(&matrix.dir) };
    let deliver = |package: &Package, mut gathered: Gathered, tree: Option<cmake::Configured>| {
        let tree = tree.map(cmake::Configured::build).transpose()?;
        if let Some(tree) = &tree {
            gathered.add_cmake(matrix, package, tree)?;
        }
        let _bar = ui::busy("Packaging", &package.name);
        let scratch = files::scratch()?;
        let mut stage = Stage::new(scratch.path());
        let program = engine.as_ref().and_then(|engine| engine.program(package));
        let manifest = assembler.stage(package, gathered, program, &mut stage)?;
        let sdk =
            package.toolchain.and_then(|t| toolchain::root(t, compilers.get(t.name.as_str())));
        let Delivered { archive, smoke, unchanged } =
            dist.deliver(&manifest, stage.dir(), &tester.trial(&manifest, sdk)?)?;
        let verb = if unchanged { "Unchanged" } else { "Packaged" };
        ui::step(verb, format_args!("{}: {}", package.name, smoke.summary));
        let built = Built { name: manifest.name, archive, archs: manifest.archs, unchanged, smoke };
        anyhow::Ok((built, tree.map(|tree| tree.counts).unwrap_or_default()))
    };
    // CMake takes all the cores itself, and a user's hook may not bear a second one beside it.
    let has_hook =
        packages.iter().flat_map(|package| &package.rules).any(|rule| !rule.hook.is_empty());
    let workers =
        if cmake.is_some() || has_hook { 1 } else { limits.workers(1024).min(MOST_AT_ONCE) };
    let failed = AtomicBool::new(false);
    let work = packages.iter().zip(gathered).zip(trees);
    let delivered = jobs::run(work, workers, |((package, gathered), tree)| {
        let result = (!failed.load(Ordering::Relaxed)).then(|| deliver(package, gathered, tree));
        result.inspect(|result| _ = failed.fetch_or(result.is_err(), Ordering::Relaxed))
    });

    let (compiled, cached) = (objects.compiled, objects.cached);
    let mut report = Report { packages: Vec::new(), skipped, compiled, cached };
    for result in delivered.into_iter().flatten() {
        let (built, counts) = result?;
        report.packages.push(built);
        report.compiled += counts.compiled;
        report.cached += counts.cached;
    }
    upkeep::tidy(&files::cache_dir()?, limit, report.compiled > 0 || cmake.is_some());
    for Skipped { name, reason } in &report.skipped {
        ui::warn(format_args!("{name} is not built here: {reason}"));
    }
    let (built, compiled) =
        (ui::count(report.packages.len(), "package"), ui::count(report.compiled, "unit"));
    ui::step("Finished", format_args!("{built}; {compiled} compiled, {} cached", report.cached));
    Ok(report)
}

/// The names of the packages that [`build`] would make.
pub fn names(project: &Project, args: &Build) -> Result<Vec<String>> {
    let (packages, _) = buildable(&project.matrix, project.plan()?.packages, args)?;
    Ok(packages.into_iter().map(|package| package.name).collect())
}

/// Parts the packages into those that this host can build and the rest.
///
/// The rest are an error if they are all there is, or if their platform was asked for by name.
fn buildable<'a>(
    matrix: &Matrix,
    all: Vec<Package<'a>>,
    args: &Build,
) -> Result<(Vec<Package<'a>>, Vec<Skipped>)> {
    let obstacle = |package: &Package| match matrix.engine.as_ref().map(|e| &e.source) {
        Some(EngineSource::Prebuilt(prebuilt)) => {
            let dir = prebuilt_dir(matrix, package, prebuilt);
            (!dir.is_dir()).then(|| format!("its prebuilt engine is not in {}", dir.display()))
        }
        _ => hosts::obstacle(matrix, package),
    };
    let (mut packages, mut skipped) = (Vec::new(), Vec::new());
    for package in all {
        match obstacle(&package) {
            Some(reason) => skipped.push(Skipped { name: package.name, reason }),
            None => packages.push(package),
        }
    }
    if packages.is_empty() || names_platforms(&args.selectors) {
        let refuse = |Skipped { name, reason }: &Skipped| {
            Problem::new(format!("{name} cannot be built here: {reason}"))
        };
        matrix.check(skipped.iter().map(refuse).collect())?;
    }
    Ok((packages, skipped))
}
