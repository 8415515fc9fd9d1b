//! What the pipeline asks of every kind of engine, in the order in which it asks.
//!
//! What the plan must know of a kind is in the matrix's `EngineTraits`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::Arch;
use fatship_packaging::build::Dependency;

use super::contents::Contents;
use crate::compile::{Context, Tally};
use crate::plan::Package;
use crate::toolchain::host::Host;
use crate::toolchain::install::{Environments, Request};

/// An engine as the matrix declares it. Nothing has been fetched or built yet.
pub trait Engine {
    /// What this machine lacks for a package that the plan lets it build.
    fn missing_input(&self, _package: &Package) -> Option<String> {
        None
    }

    /// A folder of the user's that goes into a package whole.
    fn packaged_folder(&self, _package: &Package) -> Option<PathBuf> {
        None
    }

    /// What building these packages may install beside their compilers, for `fatship lock`.
    fn requests(&self, _packages: &[&Package]) -> Result<Vec<Request>> {
        Ok(Vec::new())
    }

    /// Finds or fetches the source, so that a wrong one fails before any compiler is installed.
    fn open<'a>(&'a self, environments: &'a Environments) -> Result<Box<dyn Builder + 'a>>;
}

/// An engine whose source is at hand.
pub trait Builder: Sync {
    /// A folder in which `bundle.data` and `bundle.licenses` are looked for too.
    fn source_folder(&self) -> Option<&Path> {
        None
    }

    /// Adds what is known before anything is built. The `bundle` rules are applied after this.
    fn add_inputs(&self, _package: &Package, _contents: &mut Contents) -> Result<()> {
        Ok(())
    }

    /// Prepares one package's build, and refuses every mistake that shows before a compile.
    ///
    /// By default there is nothing to build.
    fn configure<'a>(
        &'a self,
        _context: &'a Context<'a>,
        _package: &'a Package<'a>,
        _host: &Host,
        _contents: &Contents,
    ) -> Result<Box<dyn PackageBuild + 'a>> {
        Ok(Box::new(NothingToBuild))
    }

    /// Whether [`PackageBuild::finish`] takes all the cores, so that packages must be made one at a time.
    fn uses_all_cores(&self) -> bool {
        false
    }
}

/// One package's build. The files that it adds stay in place until it is dropped.
pub trait PackageBuild: Send {
    /// Does the work that must succeed for every package before any is archived.
    fn compile(&mut self) -> Result<()> {
        Ok(())
    }

    /// Compiles its own device code for the context's archs into the cache. Nothing else is then done.
    fn compile_device_code(&mut self) -> Result<Tally> {
        Ok(Tally::default())
    }

    /// Does the rest, and adds the engine's files and the libraries that they import.
    fn finish(&mut self, contents: &mut Contents) -> Result<Built>;
}

struct NothingToBuild;

impl PackageBuild for NothingToBuild {
    fn finish(&mut self, _: &mut Contents) -> Result<Built> {
        Ok(Built::default())
    }
}

/// What a build has to tell, beside its files.
#[derive(Default)]
pub struct Built {
    /// Other people's code that was linked into the engine, for the SBOM and the licence files.
    pub linked: Vec<Dependency>,
    /// Whether it was linked against this machine's glibc, for want of the locked one.
    pub uses_machine_glibc: bool,
    /// Whether it may have made the cache larger.
    pub has_written_to_cache: bool,
    /// Its own units of device code.
    pub units: Tally,
    /// The sources and headers that it was compiled from, where the build tool tells.
    pub read: Vec<PathBuf>,
    /// The archs that it built, if it may have given the planned ones another form.
    pub archs: Option<Vec<Arch>>,
}
