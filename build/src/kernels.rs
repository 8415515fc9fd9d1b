//! Device code to compile: a whole package's, or one component's.

use fatship_gpu::{Arch, Backend, arch_lists};

use crate::compiler::Compiler;
use crate::error::Error;

/// The archs and the compiler of a package, or of one of its components.
#[derive(Debug, Clone)]
pub struct Kernels {
    pub(crate) backend: Backend,
    pub(crate) archs: Vec<Arch>,
    pub(crate) compiler: Option<Compiler>,
    /// The component's name, if it is one.
    pub(crate) component: Option<String>,
    /// Whether it is a component with another compiler than the package's.
    #[cfg_attr(not(feature = "cmake"), expect(dead_code))]
    pub(crate) has_own_toolchain: bool,
    /// Whether fatship has set CMake up, through a toolchain file.
    pub(crate) is_planned: bool,
}

impl Kernels {
    /// What it is compiled for. A backend such as the CPU has no archs.
    pub fn archs(&self) -> &[Arch] {
        &self.archs
    }

    /// Its GPU compiler. It is an error if there is none.
    pub fn compiler(&self) -> Result<&Compiler, Error> {
        let fix = match self.backend {
            Backend::Cuda | Backend::Hip if self.is_planned => {
                "add one under `toolchains` in the matrix"
            }
            Backend::Cuda => "put nvcc on PATH, set NVCC or CUDA_HOME, or run `fatship build`",
            Backend::Hip => "put hipcc on PATH, set HIPCC or ROCM_PATH, or run `fatship build`",
            _ => "ask for one only if `backend()` is CUDA or HIP",
        };
        self.compiler.as_ref().ok_or(Error::NoCompiler { backend: self.backend, fix })
    }

    /// A build that compiles CUDA or HIP sources for its archs. For any other backend, it compiles C++.
    pub fn cc(&self) -> Result<cc::Build, Error> {
        let mut build = cc::Build::new();
        build.cpp(true);
        if self.backend.vendor().is_none() {
            return Ok(build);
        }
        let Compiler { program, flags, .. } = self.compiler()?;
        // `cc`'s own flags are for the host's compiler. nvcc's debug mode would make the kernels crawl.
        build.compiler(program).no_default_flags(true).warnings(false).flag("-O3");
        if self.backend == Backend::Cuda {
            // `cc` adds CXXFLAGS as they are.
            build.flag("-forward-unknown-to-host-compiler");
        }
        let is_for_windows = std::env::var_os("CARGO_CFG_WINDOWS").is_some();
        match self.backend {
            Backend::Cuda if is_for_windows => build.flags(["-x", "cu"]),
            Backend::Cuda => build.flags(["-x", "cu", "-Xcompiler", "-fPIC"]),
            _ if is_for_windows => build.flags(["-x", "hip"]),
            _ => build.flags(["-x", "hip", "-fPIC"]),
        };
        build.flags(arch_lists::flags(&self.archs).split(' ')).flags(flags);
        Ok(build)
    }

    /// A release build of the CMake project in a folder, for its archs.
    ///
    /// A component's is built and installed in a folder of `OUT_DIR` that has its name.
    #[cfg(feature = "cmake")]
    pub fn cmake(&self, source: impl AsRef<std::path::Path>) -> Result<cmake::Config, Error> {
        let source = source.as_ref();
        let mut config = cmake::Config::new(source);
        if let Some(name) = &self.component {
            if self.has_own_toolchain {
                return Err(Error::OwnToolchain(name.clone()));
            }
            let out_dir = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
            config.out_dir(out_dir.join(name));
        }
        println!("cargo::rerun-if-changed={}", source.display());
        config.profile("Release");
        config
            .define("CMAKE_POSITION_INDEPENDENT_CODE", "ON")
            .define("CMAKE_INSTALL_LIBDIR", "lib");

        let (lists, flags): (&[&str], _) = match self.backend {
            Backend::Cuda => (&arch_lists::CUDA_VARIABLES, "CUDAFLAGS"),
            Backend::Hip => (&arch_lists::HIP_VARIABLES, "HIPFLAGS"),
            _ => return Ok(config),
        };
        for name in lists {
            config.define(name, arch_lists::cmake(&self.archs));
        }
        let Some(compiler) = &self.compiler else { return Ok(config) };
        // CMake refuses hipcc, and finds the clang behind it by itself.
        if self.backend == Backend::Cuda && !self.is_planned {
            config.define("CMAKE_CUDA_COMPILER", &compiler.program);
        }
        let mut all = std::env::var_os(flags).unwrap_or_default();
        for flag in &compiler.flags {
            all.push(format!(" {}", quoted(flag)));
        }
        config.env(flags, all);
        Ok(config)
    }
}

/// A flag as one word of the command lines that CMake writes.
#[cfg(feature = "cmake")]
fn quoted(flag: &str) -> String {
    if cfg!(windows) {
        format!("\"{}\"", flag.replace('"', "\\\""))
    } else {
        format!("'{}'", flag.replace('\'', r"'\''"))
    }
}
