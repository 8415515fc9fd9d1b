//! Builds a Rust engine with cargo, so that its bytes do not depend on the folder or the user.
//!
//! The engine either loads the fatbins that fatship compiles, or has build scripts that compile its
//! own kernels. Only then does it get the package's archs and toolchain.

mod archs;
mod build;
mod cmake_file;
mod crates;
mod failure;
mod folder;
mod inputs;
mod job;
mod messages;
mod product;
mod project;
mod readers;
mod rustflags;
mod target;
mod toolchain;
mod units;
pub mod workspace;
mod wrappers;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use anyhow::Result;
use fatship_packaging::Digest;

pub use job::TAKE_ONE_ARCH;

use super::contents::Contents;
use super::interface::{Builder, Built, Engine, PackageBuild};
use super::native::{ccache, outputs, runtime, tools};
use crate::compile::{Context, Tally};
use crate::matrix::Matrix;
use crate::matrix::cargo::CargoEngine;
use crate::plan::Package;
use crate::toolchain::host::Host;
use crate::toolchain::host::gcc::LINUX_RUNTIME;
use crate::toolchain::install::{Environments, Request};
use job::Job;
use product::Product;
use project::Project;
use target::Rust;

pub struct Cargo<'a> {
    pub matrix: &'a Matrix,
    pub settings: &'a CargoEngine,
}

impl Engine for Cargo<'_> {
    fn requests(&self, packages: &[&Package]) -> Result<Vec<Request>> {
        let rust = Rust::find(&self.settings.path)?;
        let has_own_kernels = self.settings.has_own_kernels;
        let mut requests = Vec::new();
        for package in packages {
            requests.extend(target::requests(package, &rust, has_own_kernels));
        }
        if has_own_kernels {
            requests.push(ccache::request());
            requests.extend(tools::requests(self.matrix));
        }
        Ok(requests)
    }

    fn open<'a>(&'a self, environments: &'a Environments) -> Result<Box<dyn Builder + 'a>> {
        let project = Project::open(self.matrix, self.settings, environments)?;
        Ok(Box::new(CargoBuilder { project, products: Mutex::default() }))
    }
}

struct CargoBuilder<'a> {
    project: Project<'a>,
    /// Those that a package still holds, by their job's key.
    products: Mutex<HashMap<Digest, Weak<Product>>>,
}

impl CargoBuilder<'_> {
    /// Runs a job, unless an earlier package has the same.
    fn build(&self, job: &Job) -> Result<(Arc<Product>, Tally)> {
        let mut products = self.products.lock().unwrap_or_else(PoisonError::into_inner);
        let key = job.key()?;
        if let Some(product) = products.get(&key).and_then(Weak::upgrade) {
            return Ok((product, Tally::default()));
        }
        let (product, units) = build::run(&self.project, job)?;
        let product = Arc::new(product);
        products.insert(key, Arc::downgrade(&product));
        Ok((product, units))
    }
}

impl Builder for CargoBuilder<'_> {
    fn configure<'a>(
        &'a self,
        context: &'a Context<'a>,
        package: &'a Package<'a>,
        host: &Host,
        _: &Contents,
    ) -> Result<Box<dyn PackageBuild + 'a>> {
        let job = Job::new(&self.project, context, package, host)?;
        let has_locked_gcc = host.gcc.is_some();
        Ok(Box::new(CargoBuild { builder: self, job, has_locked_gcc, product: None }))
    }

    fn uses_all_cores(&self) -> bool {
        self.project.settings.has_own_kernels
    }
}

struct CargoBuild<'a> {
    builder: &'a CargoBuilder<'a>,
    job: Job<'a>,
    has_locked_gcc: bool,
    product: Option<Arc<Product>>,
}

impl PackageBuild for CargoBuild<'_> {
    /// A build with kernels takes long, so it waits until the package before it is done.
    fn compile(&mut self) -> Result<()> {
        if !self.builder.uses_all_cores() {
            self.product = Some(self.builder.build(&self.job)?.0);
        }
        Ok(())
    }

    fn finish(&mut self, contents: &mut Contents) -> Result<Built> {
        let Job { context, package, .. } = self.job;
        let (product, units) = self.builder.build(&self.job)?;
        self.product = Some(product.clone());
        let added = product.add_to(&mut contents.bundle)?;
        contents.set_program(product.outputs[0].0.clone());
        contents.bundle.raise_cpu_floor(product.cpu.max(self.job.cpu));
        let mut archs = None;
        if package.engine_takes_toolchain {
            let found = outputs::units(context.matrix, &added);
            archs = Some(archs::claims(&context.matrix.catalog, package, &found)?);
        }

        contents.bundle.follow_imports()?;
        // Every Rust program imports libgcc_s, and alone needs no newer one than a PC has.
        let mut others = LINUX_RUNTIME.iter().filter(|library| !library.starts_with("libgcc_s"));
        if self.has_locked_gcc && others.any(|library| contents.bundle.imports(library)) {
            runtime::follow_imports(package, &mut contents.bundle, true)?;
        }
        let has_code = contents.bundle.has_device_code() || package.compiled().next().is_some();
        if !has_code
            && !package.archs.is_empty()
            && package.rules.iter().all(|rule| rule.hook.is_empty())
        {
            return Err(archs::no_device_code(package).into());
        }
        Ok(Built {
            linked: product.crates.clone(),
            uses_machine_glibc: self.job.target.uses_machine_glibc,
            has_written_to_cache: package.engine_takes_toolchain,
            units,
            read: product.read.clone(),
            archs,
        })
    }
}
