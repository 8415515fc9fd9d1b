//! Intel's oneAPI: its compiler, its other parts, and its CPU device.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_gpu::Platform;
use fatship_packaging::smoke::CpuDevice;

use super::interface::{Kind, Probed};
use crate::matrix::{Toolchain, ToolchainKind};
use crate::toolchain::cmake_setup::{CmakeSetup, CmakeTarget};
use crate::toolchain::compiler::{Compiler, Driver};
use crate::toolchain::install::Request;
use crate::toolchain::programs::{
    executable, first_in, folders_in_variables, folders_matching, programs,
};
use crate::util::files::{self, name_of};

/// What stands before the version in `icpx --version`.
const BANNER: &str = "DPC++/C++ Compiler ";

pub struct Oneapi;

impl Kind for Oneapi {
    fn request(&self, toolchain: &Toolchain, host: Option<Platform>) -> Option<Request> {
        // `dpcpp_linux-64` would add a GCC whose libstdc++ few users have.
        let is_windows = host == Some(Platform::WindowsX86_64);
        let package = if is_windows { "dpcpp_impl_win-64" } else { "dpcpp_impl_linux-64" };
        let mut oneapi = Request::new("oneapi", toolchain.version.as_ref()?, &[package]);
        // SYCL's runtime leads to libxml2, whose usual build would put ICU in every package.
        oneapi.constraints.push("icu <0".into());
        Some(oneapi)
    }

    fn on_path(&self, dir: &Path) -> Vec<PathBuf> {
        programs(dir, "icpx")
    }

    fn usual_roots(&self) -> Vec<PathBuf> {
        let usual =
            ["/opt/intel/oneapi/compiler/*", "C:/Program Files (x86)/Intel/oneAPI/compiler/*"];
        let mut roots = folders_in_variables(&["CMPLR_ROOT", "ONEAPI_ROOT"]);
        roots.extend(dirs::home_dir().map(|home| home.join("intel/oneapi")));
        roots.extend(folders_matching(&usual));
        roots
    }

    fn compiler_in(&self, root: &Path) -> Option<PathBuf> {
        first_in(root, &["bin", "Library/bin", "compiler/latest/bin", ""], "icpx")
    }

    fn why_not_an_install(&self) -> &'static str {
        "there is no icpx in it"
    }

    fn recognise(&self, probed: &Probed) -> Result<Option<Compiler>> {
        let banner = probed.banner()?;
        if !banner.contains(BANNER) {
            return Ok(None);
        }
        let version = probed.version_after(BANNER)?.context("its --version has no number")?;
        if cfg!(unix) && which::which("g++").is_err() {
            bail!("it needs g++ for the C++ library, and there is none on PATH");
        }
        let mut icpx = Compiler::new(ToolchainKind::Oneapi, Icpx, probed.program, version, banner);
        icpx.parts.extend(parts(&dunce::canonicalize(probed.program)?));
        Ok(Some(icpx))
    }

    /// Intel's installer puts oneMKL, TBB and the rest beside the compiler, each with its versions.
    fn siblings(&self, root: &Path) -> Vec<PathBuf> {
        let products = top_folder(root).map(files::children).unwrap_or_default();
        let others = products.iter().filter(|dir| name_of(dir) != "compiler");
        others.map(|dir| dir.join("latest")).filter(|dir| dir.is_dir()).collect()
    }

    fn how_to_install(&self, toolchain: &Toolchain, _is_for_other_systems: bool) -> Option<String> {
        let help = "name an install with --toolchain PATH or `path`, or give a `version` for fatship to install";
        toolchain.version.is_none().then(|| help.to_owned())
    }
}

/// The folder of all of Intel's products, if `root` is `compiler/VERSION` in one.
fn top_folder(root: &Path) -> Option<&Path> {
    root.parent().filter(|dir| dir.ends_with("compiler"))?.parent()
}

/// icpx is a small driver in front of a clang and the tools that make SPIR-V.
fn parts(icpx: &Path) -> Vec<PathBuf> {
    let tools = ["clang", "sycl-post-link", "llvm-spirv", "clang-offload-wrapper"]
        .map(|name| format!("compiler/{}", executable(name)));
    let others = ["icpx.cfg", "icx.cfg", "../lib/libsycl.so"].map(String::from);
    let parts = tools.iter().chain(&others).map(|name| icpx.with_file_name(name));
    parts.filter(|part| part.is_file()).collect()
}

/// The root of the install that an icpx is in.
pub fn root_of(icpx: &Path) -> Option<PathBuf> {
    Some(dunce::canonicalize(icpx).ok()?.ancestors().nth(2)?.to_owned())
}

/// The OpenCL driver for the CPU, if the folders of an install have it.
pub fn cpu_device(roots: &[PathBuf]) -> Option<CpuDevice> {
    const DRIVERS: [&str; 4] = [
        "lib/intel-ocl-cpu/libintelocl.so",
        "lib/libintelocl.so",
        "Library/bin/intelocl64.dll",
        "bin/intelocl64.dll",
    ];
    // A package does not have these. conda-forge's TBB needs a newer libstdc++ than most systems have.
    const NEEDED_BY_DRIVER: [&str; 4] =
        ["lib/libOpenCL.so.1", "lib/libtbb.so.12", "lib/libtbbmalloc.so.2", "lib/libstdc++.so.6"];
    let find = |name| roots.iter().map(|root| root.join(name)).find(|file| file.is_file());
    let mut device = CpuDevice::new(DRIVERS.into_iter().find_map(find)?);
    device.libraries = NEEDED_BY_DRIVER.into_iter().filter_map(find).collect();
    Some(device)
}

struct Icpx;

impl Driver for Icpx {
    fn name(&self) -> &'static str {
        "icpx"
    }

    /// SYCL is C++ to CMake. The project adds `-fsycl` to the targets that have kernels.
    fn cmake_setup(&self, compiler: &Compiler, target: &CmakeTarget) -> Result<CmakeSetup> {
        let root = target.root;
        let icx = compiler.program.with_file_name(executable("icx"));
        // On Windows CMake drives only the one that takes MSVC's options.
        let program = if cfg!(windows) { icx.clone() } else { compiler.program.clone() };
        let roots = [vec![root.to_owned()], Oneapi.siblings(root)].concat();
        let prefixes: Vec<&OsStr> = roots.iter().map(|root| root.as_os_str()).collect();
        let prefixes = prefixes.join(OsStr::new(";"));
        let defines = vec![("CMAKE_C_COMPILER", icx), ("CMAKE_PREFIX_PATH", prefixes.into())];
        // setvars.sh would set these, and projects and Intel's own CMake packages look for them.
        let mut env = vec![("CMPLR_ROOT", root.into())];
        env.push(("ONEAPI_ROOT", top_folder(root).unwrap_or(root).into()));
        if let Some(mkl) = roots.iter().find(|root| root.ends_with("mkl/latest")) {
            env.push(("MKLROOT", mkl.into()));
        }
        Ok(CmakeSetup { language: "CXX", program, defines, env, ..CmakeSetup::default() })
    }

    fn root(&self, compiler: &Compiler) -> Option<PathBuf> {
        root_of(&compiler.program)
    }
}
