//! A compiler that was found, and how to call it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Arch, Catalog, Version};

use super::cmake_setup::{CmakeSetup, CmakeTarget};
use super::host::msvc;
use crate::matrix::ToolchainKind;
use crate::util::process::Tool;

/// The compiler of each toolchain, by the toolchain's name.
pub type Compilers<'a> = BTreeMap<&'a str, Compiler>;

pub struct Compiler {
    pub kind: ToolchainKind,
    pub driver: Box<dyn Driver>,
    pub program: PathBuf,
    /// The release of LLVM, ROCm, CUDA, oneAPI, Xcode or glslc.
    pub version: Version,
    /// What it prints when it is asked for its version.
    pub banner: String,
    /// The programs and libraries that do its work, whose content is its identity.
    pub parts: Vec<PathBuf>,
    /// For clang, the AMD processors that it knows.
    pub processors: Vec<Arch>,
    /// For a ROCm on Linux, the root of the Windows SDK that it compiles against.
    pub windows_sdk: Option<PathBuf>,
    /// On Windows, the MSVC whose headers it uses.
    pub msvc: Option<find_msvc_tools::Tool>,
}

/// How one sort of compiler program is called. A kind of toolchain may have several, as ROCm has.
///
/// Only `name` and `cmake_setup` are needed for a compiler that works through CMake alone.
pub trait Driver: Send + Sync {
    /// What messages call it, such as `hipcc`.
    fn name(&self) -> &'static str;

    fn cmake_setup(&self, compiler: &Compiler, target: &CmakeTarget) -> Result<CmakeSetup>;

    /// The root of its install, if the driver knows better than the program's path tells.
    fn root(&self, _compiler: &Compiler) -> Option<PathBuf> {
        None
    }

    /// Whether it can compile for an arch.
    fn knows(&self, compiler: &Compiler, _catalog: &Catalog, arch: &Arch) -> bool {
        compiler.processors.contains(&arch.base())
    }

    /// Whether it starts its own programs through a shell, which expands `$` and backticks.
    fn uses_shell(&self) -> bool {
        false
    }

    /// The arguments that tell it about MSVC's `cl.exe`.
    fn msvc_args(&self, _cl: &Path) -> Vec<OsString> {
        Vec::new()
    }

    /// The arguments that make it compile one source to device code for one arch.
    fn device_args(&self, _compiler: &Compiler, _arch: &Arch, _is_generic: bool) -> Vec<OsString> {
        Vec::new()
    }

    /// The arguments that make it list every file that it reads.
    fn depfile_args(&self, _depfile: &Path) -> Vec<OsString> {
        Vec::new()
    }

    /// Whether it links bitcode libraries into device code, which it lists in no depfile.
    fn links_device_libraries(&self) -> bool {
        false
    }
}

impl Compiler {
    /// A compiler whose only known part is its own program.
    pub fn new(
        kind: ToolchainKind,
        driver: impl Driver + 'static,
        program: &Path,
        version: Version,
        banner: &str,
    ) -> Self {
        Self {
            kind,
            driver: Box::new(driver),
            program: program.to_owned(),
            version,
            banner: banner.to_owned(),
            parts: vec![program.to_owned()],
            processors: Vec::new(),
            windows_sdk: None,
            msvc: None,
        }
    }

    pub fn knows(&self, catalog: &Catalog, arch: &Arch) -> bool {
        self.driver.knows(self, catalog, arch)
    }

    /// Whether the shell through which it starts its programs would change an argument.
    pub fn would_expand(&self, arg: &OsStr) -> bool {
        self.driver.uses_shell() && arg.as_encoded_bytes().iter().any(|byte| b"$`".contains(byte))
    }

    /// The part with this name, such as `fatbinary`.
    pub fn part(&self, name: &str) -> Option<&PathBuf> {
        self.parts.iter().find(|part| part.file_stem().is_some_and(|stem| stem == name))
    }

    /// The compiler, with no arguments but those that it needs to start on this system.
    pub fn tool(&self) -> Tool {
        let tool = Tool::new(&self.program);
        match &self.msvc {
            Some(cl) => tool.args(self.driver.msvc_args(cl.path())).envs(msvc::variables(cl)),
            None => tool,
        }
    }

    /// The arguments that make it compile one source to device code for one arch.
    pub fn device_args(&self, arch: &Arch, is_generic: bool) -> Vec<OsString> {
        let mut args: Vec<OsString> = vec!["-O3".into(), "-std=c++17".into()];
        args.extend(self.driver.device_args(self, arch, is_generic));
        args
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.driver.name(), self.version)
    }
}
