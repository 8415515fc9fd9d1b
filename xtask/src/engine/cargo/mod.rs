//! Builds a Rust engine with cargo, so that its bytes do not depend on the folder or the user.

mod build;
mod crates;
mod target;
mod workspace;

use std::collections::hash_map::{Entry, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context as _, Result};
use fatship_gpu::Platform;

use super::contents::Contents;
use super::interface::{Builder, Built, Engine, PackageBuild};
use crate::compile::Context;
use crate::matrix::{CargoEngine, Matrix};
use crate::plan::Package;
use crate::term::Problem;
use crate::toolchain::host::Host;
use crate::toolchain::install::{Environments, Request};
use build::{Program, Project};
use target::{Rust, Target};
use workspace::Workspace;

pub struct Cargo<'a> {
    pub matrix: &'a Matrix,
    pub settings: &'a CargoEngine,
}

impl Engine for Cargo<'_> {
    fn requests(&self, packages: &[&Package]) -> Result<Vec<Request>> {
        let rust = Rust::find(&self.settings.path)?;
        Ok(packages.iter().flat_map(|package| target::requests(package.platform, &rust)).collect())
    }

    fn open<'a>(&'a self, environments: &'a Environments) -> Result<Box<dyn Builder + 'a>> {
        let settings = self.settings;
        let refuse =
            |problem: Problem| self.matrix.error([problem.at(settings.package.span.clone())]);
        if !settings.path.is_dir() {
            let problem = Problem::new(format!("there is no folder {}", settings.path.display()));
            return Err(refuse(problem.help("correct the engine's `path`")));
        }
        let rust = Rust::find(&settings.path)?;
        let workspace = Workspace::find(settings).map_err(refuse)?;
        let project = Project { settings, environments, workspace, rust };
        Ok(Box::new(CargoBuilder { project, shared: Mutex::default() }))
    }
}

struct CargoBuilder<'a> {
    project: Project<'a>,
    shared: Mutex<Shared>,
}

/// What packages share.
#[derive(Default)]
struct Shared {
    targets: HashMap<Platform, Target>,
    /// By platform and defines, which is all that a program depends on.
    programs: HashMap<(Platform, Vec<String>), Arc<Program>>,
}

impl CargoBuilder<'_> {
    /// Builds a package's program, unless an earlier package has the same.
    fn program(&self, context: &Context, package: &Package) -> Result<Arc<Program>> {
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (package.platform, package.defines.clone());
        if let Some(program) = shared.programs.get(&key) {
            return Ok(program.clone());
        }
        let target = match shared.targets.entry(package.platform) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(self.project.target(package.platform)?),
        };
        let program = Arc::new(self.project.build(context, package, target)?);
        shared.programs.insert(key, program.clone());
        Ok(program)
    }
}

impl Builder for CargoBuilder<'_> {
    fn configure<'a>(
        &'a self,
        context: &'a Context<'a>,
        package: &'a Package<'a>,
        _: &Host,
        _: &Contents,
    ) -> Result<Box<dyn PackageBuild + 'a>> {
        Ok(Box::new(CargoBuild { builder: self, context, package, program: None }))
    }
}

struct CargoBuild<'a> {
    builder: &'a CargoBuilder<'a>,
    context: &'a Context<'a>,
    package: &'a Package<'a>,
    program: Option<Arc<Program>>,
}

impl PackageBuild for CargoBuild<'_> {
    fn compile(&mut self) -> Result<()> {
        self.program = Some(self.builder.program(self.context, self.package)?);
        Ok(())
    }

    fn finish(&mut self, contents: &mut Contents) -> Result<Built> {
        let program = self.program.as_ref().context("the engine was not compiled")?;
        contents.bundle.add(&program.name, &program.file, false)?;
        contents.set_program(program.name.clone());
        contents.bundle.follow_imports()?;
        Ok(Built {
            linked: program.crates.clone(),
            uses_machine_glibc: program.uses_machine_glibc,
            ..Built::default()
        })
    }
}
