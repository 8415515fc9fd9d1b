//! Finds the compilers of this machine, and asks an install what it is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_packaging::smoke::CpuDevice;

use super::answers::Answers;
use super::compiler::Compiler;
use super::install;
use super::kinds::{self, Kind, Probed, oneapi};
use super::programs::folders_on_path;
use crate::matrix::ToolchainKind;

/// Every compiler on this machine that may be of this kind, each once.
pub fn installs(kind: ToolchainKind) -> Vec<PathBuf> {
    let kind = kinds::of(kind);
    let mut programs: Vec<PathBuf> =
        folders_on_path().iter().flat_map(|dir| kind.on_path(dir)).collect();
    for root in [install::all_installed(), kind.usual_roots()].concat() {
        programs.extend(kind.compiler_in(&root));
    }
    let mut seen = HashSet::new();
    programs.retain(|program| dunce::canonicalize(program).is_ok_and(|real| seen.insert(real)));
    programs
}

/// Examines a compiler, or the install in a folder. `expected` says which is meant where there are several.
pub fn probe(path: &Path, expected: Option<ToolchainKind>, answers: Answers) -> Result<Compiler> {
    if !path.exists() {
        bail!("there is no such file or folder");
    }
    let program = match expected.map(kinds::of) {
        _ if !path.is_dir() => path.to_owned(),
        Some(kind) => kind.compiler_in(path).context(kind.why_not_an_install())?,
        None => {
            let found = kinds::all().into_iter().find_map(|kind| kind.compiler_in(path));
            found.context(Probed::NO_COMPILER)?
        }
    };
    let probed = Probed::new(&program, expected, answers);
    for kind in kinds::all() {
        if let Some(compiler) = kind.recognise(&probed)? {
            return Ok(compiler);
        }
    }
    bail!("its --version is not that of clang, hipcc, nvcc, icpx or glslc")
}

/// The device on which SYCL code runs on the CPU: that of the oneAPI at `root`, or else of any here.
pub fn cpu_device(root: Option<&Path>) -> Option<CpuDevice> {
    let of_install = |root: &Path| {
        oneapi::cpu_device(&[vec![root.to_owned()], oneapi::Oneapi.siblings(root)].concat())
    };
    root.and_then(of_install).or_else(|| {
        let programs = installs(ToolchainKind::Oneapi);
        programs.iter().find_map(|icpx| of_install(&oneapi::root_of(icpx)?))
    })
}
