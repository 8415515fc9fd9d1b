//! The package that a build script builds for.

use std::path::Path;

use fatship_gpu::{Arch, Backend, join, probe};

use crate::compiler::Compiler;
use crate::error::Error;
use crate::kernels::Kernels;
use crate::variables::Variables;

/// The version of fatship's variables that this crate reads.
const PLAN_VERSION: &str = "1";

/// The package that is being built.
pub struct Package {
    variables: Variables,
    kernels: Kernels,
}

impl Package {
    /// The package that fatship describes, or else one for this PC's card.
    ///
    /// It sets `cfg(fatship_backend = "…")`. It also tells cargo which variables it has read, and
    /// cargo then no longer runs the script for every changed file: name your sources with
    /// `cargo::rerun-if-changed`.
    pub fn from_env() -> Result<Self, Error> {
        let package = Self::read(Variables::of_process(), || probe::system().native_archs())?;
        let backends = join(Backend::NAMES.iter().map(|name| format!("\"{name}\"")));
        println!("cargo::rustc-check-cfg=cfg(fatship_backend, values({backends}))");
        println!("cargo::rustc-check-cfg=cfg(fatship_component, values(any()))");
        println!("cargo::rustc-cfg=fatship_backend=\"{}\"", package.backend());
        Ok(package)
    }

    pub(crate) fn read(
        variables: Variables,
        archs_of_pc: impl FnOnce() -> Vec<Arch>,
    ) -> Result<Self, Error> {
        let is_planned = match variables.get("FATSHIP_PLAN") {
            Some(version) if version == PLAN_VERSION => true,
            Some(version) => return Err(Error::NewerPlan(version.display().to_string())),
            // fatship sets this for every Rust engine.
            None if variables.text("FATSHIP_DEFINES").is_some() => return Err(Error::NoPlan),
            None => false,
        };
        let named = named_backend(&variables)?;
        let mut archs = variables.archs("FATSHIP_ARCHS")?.unwrap_or_default();
        if archs.is_empty() && named.is_none_or(|backend| backend.vendor().is_some()) {
            archs = archs_of_pc();
            let backend = named.or(archs.first().map(|arch| arch.vendor().backend()));
            archs.retain(|arch| Some(arch.vendor().backend()) == backend);
            archs.sort();
            archs.dedup();
            if archs.is_empty() {
                return Err(Error::NoGpu);
            }
        }
        let backend = named.unwrap_or_else(|| archs[0].vendor().backend());
        check_vendor(&archs, backend)?;

        let compiler = if is_planned {
            Compiler::planned(&variables, backend, "")
        } else {
            Compiler::find(&variables, backend)
        };
        let kernels = Kernels {
            backend,
            archs,
            compiler,
            component: None,
            has_own_toolchain: false,
            is_planned,
        };
        Ok(Self { variables, kernels })
    }

    /// The API that the package computes with.
    pub fn backend(&self) -> Backend {
        self.kernels.backend
    }

    /// The package's own archs and compiler, for kernels that belong to no component.
    pub fn kernels(&self) -> &Kernels {
        &self.kernels
    }

    /// A component of the matrix, or `None` if it has no arch in this package.
    ///
    /// For one that has, it sets `cfg(fatship_component = "NAME")`.
    pub fn component(&self, name: &str) -> Result<Option<Kernels>, Error> {
        let mut kernels = self.kernels.clone();
        let suffix = format!("_{}", name.to_uppercase().replace(['-', '.'], "_"));
        if kernels.is_planned {
            let known = self.variables.text("FATSHIP_COMPONENTS").unwrap_or_default();
            if !known.split(',').any(|own| own == name) {
                return Err(Error::UnknownComponent { name: name.to_owned(), known });
            }
            kernels.compiler = Compiler::planned(&self.variables, kernels.backend, &suffix);
            let program = |of: &Kernels| of.compiler.as_ref().map(|own| own.program.clone());
            kernels.has_own_toolchain = program(&kernels) != program(&self.kernels);
        }
        if let Some(archs) = self.variables.archs(&format!("FATSHIP_ARCHS{suffix}"))? {
            check_vendor(&archs, kernels.backend)?;
            kernels.archs = archs;
        }
        if kernels.archs.is_empty() {
            return Ok(None);
        }
        println!("cargo::rustc-cfg=fatship_component={name:?}");
        kernels.component = Some(name.to_owned());
        Ok(Some(kernels))
    }

    /// Links CUDA's or HIP's runtime, and the C++ library. Call it after the kernels' own libraries.
    pub fn link_runtime(&self) {
        let runtime = match self.backend() {
            Backend::Cuda => "cudart",
            Backend::Hip => "amdhip64",
            _ => return,
        };
        let sdk = self.kernels.compiler.as_ref().and_then(|compiler| compiler.sdk.as_deref());
        // The linker searches a distribution's own folders anyway.
        if let Some(sdk) = sdk.filter(|sdk| *sdk != Path::new("/usr")) {
            let mut folders =
                ["lib64", "lib/x64", "lib"].into_iter().map(|folder| sdk.join(folder));
            if let Some(folder) = folders.find(|folder| folder.is_dir()) {
                println!("cargo::rustc-link-search=native={}", folder.display());
            }
        }
        println!("cargo::rustc-link-lib=dylib={runtime}");
        if std::env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|abi| abi != "msvc") {
            println!("cargo::rustc-link-lib=dylib=stdc++");
        }
    }
}

fn named_backend(variables: &Variables) -> Result<Option<Backend>, Error> {
    const NAME: &str = "FATSHIP_BACKEND";
    let Some(text) = variables.get(NAME) else { return Ok(None) };
    let parsed = text.to_string_lossy().parse::<Backend>();
    parsed
        .map(Some)
        .map_err(|error| Error::Variable { name: NAME.into(), problem: error.to_string() })
}

fn check_vendor(archs: &[Arch], backend: Backend) -> Result<(), Error> {
    match archs.iter().find(|arch| Some(arch.vendor()) != backend.vendor()) {
        Some(arch) => Err(Error::ForeignArch { arch: arch.clone(), backend }),
        None => Ok(()),
    }
}
