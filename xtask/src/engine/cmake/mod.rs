//! Builds an engine with CMake and Ninja, in a tree of its own for each package.
//!
//! The `cmake` crate is not used: it takes its settings from a build script's variables, prints
//! for cargo, and panics where a failure must be read and explained.

mod archs;
mod compile;
mod failure;
mod forecast;
mod libraries;
mod log;
mod steps;
mod tree;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context as _, Result};
use fatship_packaging::Cpu;

use super::contents::Contents;
use super::cpu_floor;
use super::interface::{Builder, Built, Engine, PackageBuild};
use super::native::invocation::{Folders, Invocation, slashed};
use super::native::tools::{self, Tools};
use super::native::{ccache, launcher, outputs, runtime};
use crate::cache::Layout;
use crate::cache::hashes::Hashes;
use crate::compile::{Context, Tally};
use crate::matrix::Matrix;
use crate::matrix::cmake::CmakeEngine;
use crate::plan::{CmakePlan, Package};
use crate::source;
use crate::term::Problem;
use crate::toolchain::host::Host;
use crate::toolchain::install::{Environments, Request};
use forecast::Forecast;
use log::Log;
use steps::Steps;
use tree::Tree;

pub struct Cmake<'a> {
    pub matrix: &'a Matrix,
    pub settings: &'a CmakeEngine,
}

impl Engine for Cmake<'_> {
    fn requests(&self, _packages: &[&Package]) -> Result<Vec<Request>> {
        let mut requests = tools::requests(self.matrix);
        requests.extend(self.settings.launcher.then(ccache::request));
        Ok(requests)
    }

    fn open<'a>(&'a self, environments: &'a Environments) -> Result<Box<dyn Builder + 'a>> {
        let Self { matrix, settings } = *self;
        let source = source::folder(matrix, &settings.source, environments)?;
        if !source.join("CMakeLists.txt").is_file() {
            let problem = Problem::new(format!("{} has no CMakeLists.txt", source.display()))
                .help("point `source`, or its `path`, at the folder of the project's top one");
            return Err(matrix.error([problem.at(settings.source.path.span.clone())]));
        }
        Ok(Box::new(CmakeBuilder {
            matrix,
            settings,
            environments,
            source,
            ccache: OnceLock::new(),
        }))
    }
}

struct CmakeBuilder<'a> {
    matrix: &'a Matrix,
    settings: &'a CmakeEngine,
    environments: &'a Environments,
    /// The folder of the top CMakeLists.txt.
    source: PathBuf,
    /// It is looked for once, and only when a package is built.
    ccache: OnceLock<Option<PathBuf>>,
}

impl CmakeBuilder<'_> {
    /// The folder that is configured. SYCL code often has a project of its own within the source.
    fn top(&self, plan: &CmakePlan) -> Result<PathBuf> {
        let Some(folder) = plan.folder else { return Ok(self.source.clone()) };
        let top = self.source.join(&folder.value);
        if !top.join("CMakeLists.txt").is_file() {
            let problem = Problem::new(format!("{} has no CMakeLists.txt", top.display()));
            let help = "`folder` is relative to the engine's `source`";
            return Err(self.matrix.error([problem.help(help).at(folder.span.clone())]));
        }
        Ok(top)
    }

    fn ccache(&self) -> Option<&Path> {
        self.ccache.get_or_init(|| ccache::find(self.environments)).as_deref()
    }

    /// Finds the sources and the tools for one package, and settles its variables.
    fn steps<'a>(
        &'a self,
        context: &'a Context<'a>,
        package: &'a Package<'a>,
        host: &Host,
        tree: &Tree,
    ) -> Result<Steps<'a>> {
        let plan = package.cmake.as_ref().context("the plan has no CMake settings")?;
        let environments = self.environments;
        let hashes = Hashes::open(&Layout::find()?);
        let mut inputs = Vec::new();
        for (name, source) in &plan.inputs {
            inputs.push((*name, source::folder(self.matrix, source, environments)?));
        }
        let top = self.top(plan)?;
        let folders = Folders { source: &self.source, build: &tree.build, inputs, crates: None };
        let gcc = host.gcc.as_ref();
        let mut invocation =
            Invocation::new(context, package, plan, &folders, gcc, &hashes, environments)?;

        let oldest = self.settings.version.clone().max(invocation.oldest_cmake.clone());
        let tools = Tools::find(environments, oldest)?;
        invocation.define("CMAKE_MAKE_PROGRAM", slashed(&tools.ninja));
        invocation.path.extend(tools.folder_for_path()?);
        invocation.define("CMAKE_INSTALL_PREFIX", slashed(&tree.install));
        invocation.define("CMAKE_EXPORT_COMPILE_COMMANDS", "ON");
        if environments.offline {
            invocation.define("FETCHCONTENT_FULLY_DISCONNECTED", "ON");
        }
        let Tools { cmake, version, ninja } = &tools;
        let description = format!("{} {version} {}", cmake.display(), ninja.display());
        invocation.identity.insert("CMake".into(), description);
        if self.settings.launcher
            && let Some(state) = launcher::state_of_deriving(context, package)?
        {
            invocation.identity.insert("the use of derived code".into(), state);
        }
        if plan.folder.is_some() {
            invocation.identity.insert("the source's folder".into(), top.display().to_string());
        }
        let needs_ccache = self.settings.launcher && context.only_archs.is_empty();
        let ccache = if needs_ccache { self.ccache() } else { None };
        Ok(Steps {
            matrix: self.matrix,
            context,
            ccache,
            engine: self.settings,
            top,
            package,
            plan,
            tools,
            invocation,
            hashes,
        })
    }
}

impl Builder for CmakeBuilder<'_> {
    fn source_folder(&self) -> Option<&Path> {
        Some(&self.source)
    }

    /// Windows libraries and their data go beside the main program, so its place is needed early.
    fn add_inputs(&self, package: &Package, contents: &mut Contents) -> Result<()> {
        if let Some(program) = &self.settings.program {
            contents.bundle.set_engine(package.fill(program).value.trim_start_matches("./"));
        }
        Ok(())
    }

    fn configure<'a>(
        &'a self,
        context: &'a Context<'a>,
        package: &'a Package<'a>,
        host: &Host,
        contents: &Contents,
    ) -> Result<Box<dyn PackageBuild + 'a>> {
        let mut tree = Tree::open(&self.matrix.dir, &package.name)?;
        let steps = self.steps(context, package, host, &tree)?;
        let mut log = Log::create(&tree.log)?;
        steps.configure(&mut tree, &mut log)?;

        let commands = steps.commands(&tree)?;
        steps.refuse_native(&commands)?;
        let cpu = cpu_floor::of_ninja(package, &commands)?;
        let forecast = Forecast::read(&steps.ninja(&tree), &steps.targets(), &tree.build)?;
        forecast.check(self.matrix, package, steps.plan)?;
        libraries::check_linked(self.matrix, package, &contents.roots, &forecast.linked)?;

        let workers = context.limits.workers(self.settings.memory_mib);
        Ok(Box::new(CmakeBuild {
            steps,
            tree,
            log,
            commands,
            workers,
            cpu,
            has_locked_gcc: host.gcc.is_some(),
        }))
    }

    fn uses_all_cores(&self) -> bool {
        true
    }
}

/// A tree that is ready to compile. No other build touches it while this lives.
struct CmakeBuild<'a> {
    steps: Steps<'a>,
    tree: Tree,
    log: Log,
    /// The commands that build the targets, one to a line.
    commands: String,
    workers: usize,
    /// The level of CPU that its compiles need, if that is above the baseline.
    cpu: Option<Cpu>,
    has_locked_gcc: bool,
}

impl PackageBuild for CmakeBuild<'_> {
    fn compile_device_code(&mut self) -> Result<Tally> {
        let objects = self.steps.hip_objects(&self.tree, &self.commands)?;
        if objects.is_empty() {
            return Ok(Tally::default());
        }
        self.steps.compile(&mut self.tree, &mut self.log, self.workers, &objects, &self.commands)
    }

    fn finish(&mut self, contents: &mut Contents) -> Result<Built> {
        let Steps { matrix, engine, package, plan, .. } = self.steps;
        let targets = self.steps.targets();
        let units = self.steps.compile(
            &mut self.tree,
            &mut self.log,
            self.workers,
            &targets,
            &self.commands,
        )?;
        let outputs = match plan.files.as_slice() {
            [] => self.steps.install(&self.tree, &mut self.log)?,
            patterns => {
                let build = &self.tree.build;
                let help = format!("see {}; is its target among `targets`?", build.display());
                outputs::matching(matrix, package, patterns, &[build], &help)?
            }
        };
        self.steps.hashes.save();
        archs::check(matrix, package, &outputs)?;

        for (place, path) in &outputs {
            contents.bundle.add(place, path, false)?;
        }
        contents.bundle.raise_cpu_floor(self.cpu);
        let unclear = |problem: Problem| {
            problem.help("name it: `cmake: { program: … }`").at(engine.span.clone())
        };
        contents
            .choose_program(engine.program.as_ref(), &package.name, unclear)
            .map_err(|problem| matrix.error([problem]))?;

        runtime::follow_imports(package, &mut contents.bundle, self.has_locked_gcc)?;
        Ok(Built {
            has_written_to_cache: true,
            units,
            read: self.tree.files_read().cloned().collect(),
            ..Built::default()
        })
    }
}
