//! Intel's oneAPI: its compiler, its other parts, and its CPU device.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fatship_packaging::smoke::CpuDevice;

use super::compiler::Compiler;
use super::discover;
use crate::files::{self, name_of};
use crate::matrix::ToolchainKind;

/// What stands before the version in `icpx --version`.
pub const BANNER: &str = "DPC++/C++ Compiler ";

/// icpx is a small driver in front of a clang and the tools that make SPIR-V.
pub fn parts(compiler: &mut Compiler) -> Result<()> {
    if cfg!(unix) && which::which("g++").is_err() {
        bail!("it needs g++ for the C++ library, and there is none on PATH");
    }
    let program = dunce::canonicalize(&compiler.program)?;
    let tools = ["clang", "sycl-post-link", "llvm-spirv", "clang-offload-wrapper"]
        .map(|name| format!("compiler/{name}{}", std::env::consts::EXE_SUFFIX));
    let others = ["icpx.cfg", "icx.cfg", "../lib/libsycl.so"].map(String::from);
    let parts = tools.iter().chain(&others).map(|name| program.with_file_name(name));
    compiler.parts.extend(parts.filter(|part| part.is_file()));
    Ok(())
}

/// Intel's installer puts oneMKL, TBB and the rest beside the compiler, each with its versions.
pub fn siblings(root: &Path) -> Vec<PathBuf> {
    let parent = root.parent().filter(|parent| name_of(parent) == "compiler");
    let top = parent.and_then(Path::parent).map(files::children).unwrap_or_default();
    let newest = top.iter().filter(|dir| name_of(dir) != "compiler").map(|dir| dir.join("latest"));
    newest.filter(|dir| dir.is_dir()).collect()
}

/// The OpenCL driver for the CPU: that of the install in `roots`, else of any on this machine.
pub fn cpu_device(roots: &[PathBuf]) -> Option<CpuDevice> {
    let of_install = |roots: &[PathBuf]| {
        let find = |name: &str| roots.iter().map(|root| root.join(name)).find(|f| f.is_file());
        let drivers = ["lib/intel-ocl-cpu/libintelocl.so", "lib/libintelocl.so"];
        let windows = ["Library/bin/intelocl64.dll", "bin/intelocl64.dll"];
        let mut device = CpuDevice::new(drivers.into_iter().chain(windows).find_map(find)?);
        // The driver's own needs, which a package does not have. conda-forge's TBB is built for a
        // newer libstdc++ than most systems have.
        let needs = ["libOpenCL.so.1", "libtbb.so.12", "libtbbmalloc.so.2", "libstdc++.so.6"];
        device.libraries = needs.iter().filter_map(|name| find(&format!("lib/{name}"))).collect();
        Some(device)
    };
    of_install(roots).or_else(|| {
        discover::installs(ToolchainKind::Oneapi).iter().find_map(|program| {
            let root = dunce::canonicalize(program).ok()?.ancestors().nth(2)?.to_owned();
            of_install(&[vec![root.clone()], siblings(&root)].concat())
        })
    })
}
