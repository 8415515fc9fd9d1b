//! What a GPU compiler means for a CMake build.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Arch, Version};

use super::host::gcc::{Gcc, Language};
use super::install::Environments;

/// The build that a compiler is to be set up for.
pub struct CmakeTarget<'a> {
    /// The root of the SDK that has the platform's libraries.
    pub root: &'a Path,
    pub archs: &'a [Arch],
    /// The locked GCC, if the host code must use its C and C++ libraries.
    pub gcc: Option<&'a Gcc>,
    pub environments: &'a Environments,
}

#[derive(Default)]
pub struct CmakeSetup {
    /// CMake's name for the language that it compiles. It is empty if CMake has none.
    pub language: &'static str,
    /// The program that CMake is to call, and the flags that it needs.
    pub program: PathBuf,
    pub flags: Vec<OsString>,
    /// Further cache variables, which the matrix may override.
    pub defines: Vec<(&'static str, PathBuf)>,
    pub env: Vec<(&'static str, OsString)>,
    /// Folders to put first on `PATH`.
    pub path: Vec<PathBuf>,
    /// Files that it reads and no depfile names.
    pub reads: Vec<PathBuf>,
    /// The oldest CMake that can drive it.
    pub oldest_cmake: Option<Version>,
}

impl CmakeSetup {
    /// Puts a script in front of its clang, which then uses the locked GCC's libraries.
    pub fn wrap_clang(&mut self, gcc: &Gcc) -> Result<()> {
        let flags = std::mem::take(&mut self.flags);
        self.program = gcc.wrap_clang(&self.program, &flags, Language::Cxx)?;
        // CMake would look for clang's scanner beside the script.
        self.defines.push(("CMAKE_CXX_SCAN_FOR_MODULES", "OFF".into()));
        Ok(())
    }
}
