//! Upstream clang and lld, with no HIP headers and no device libraries.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::{Arch, Platform, Version};

use super::clang;
use super::interface::{Kind, Precedence, Probed};
use super::rocm::Rocm;
use crate::matrix::{Toolchain, ToolchainKind};
use crate::toolchain::cmake_setup::{CmakeSetup, CmakeTarget};
use crate::toolchain::compiler::{Compiler, Driver};
use crate::toolchain::install::{Environments, Request};
use crate::toolchain::programs::{executable, first_in, folders_matching, programs};
use crate::util::process::flag;

const DEFAULT_VERSION: u32 = 22;
/// The first clang whose code object v5 is stable. Older ones keep their own default.
const FIRST_WITH_CODE_OBJECT_V5: u32 = 17;

pub struct Llvm;

impl Kind for Llvm {
    fn request(&self, toolchain: &Toolchain, _host: Option<Platform>) -> Option<Request> {
        let version = version_to_install(toolchain);
        let clang = format!("clang-{}", version.major());
        Some(Request::new("llvm", &version, &[&clang, "lld"]))
    }

    fn cmake_request(&self, toolchain: &Toolchain) -> Option<Request> {
        Some(bundler_request(&version_to_install(toolchain)))
    }

    fn on_path(&self, dir: &Path) -> Vec<PathBuf> {
        programs(dir, "clang")
    }

    fn usual_roots(&self) -> Vec<PathBuf> {
        [folders_matching(&["/usr/lib/llvm-*", "C:/Program Files/LLVM"]), Rocm.usual_roots()]
            .concat()
    }

    fn compiler_in(&self, root: &Path) -> Option<PathBuf> {
        first_in(root, &["bin", "Library/bin", "llvm/bin", "lib/llvm/bin", ""], "clang")
    }

    fn recognise(&self, probed: &Probed) -> Result<Option<Compiler>> {
        let Some(version) = probed.version_after(clang::BANNER)? else { return Ok(None) };
        let compiler =
            Compiler::new(ToolchainKind::Llvm, Clang, probed.program, version, probed.banner()?);
        clang::examine(compiler, &probed.answers).map(Some)
    }

    fn precedence(&self) -> Precedence {
        Precedence::Last
    }

    /// Any clang of the machine's will do, if it knows the archs.
    fn serves(&self, found: &Version, wanted: &Version, is_fallback: bool) -> bool {
        is_fallback || found.is_in(wanted)
    }
}

fn version_to_install(toolchain: &Toolchain) -> Version {
    toolchain.version.clone().unwrap_or_else(|| Version::new(&[DEFAULT_VERSION]))
}

struct Clang;

impl Driver for Clang {
    fn name(&self) -> &'static str {
        "clang"
    }

    fn cmake_setup(&self, compiler: &Compiler, target: &CmakeTarget) -> Result<CmakeSetup> {
        let mut flags: Vec<OsString> = vec!["-nogpuinc".into(), "-nogpulib".into()];
        if let Some(dir) = bundler(compiler, target.environments)? {
            flags.push(flag("-B", &dir));
        }
        let program = compiler.program.clone();
        let mut setup = CmakeSetup { language: "HIP", program, flags, ..CmakeSetup::default() };
        if let Some(gcc) = target.gcc {
            setup.wrap_clang(gcc)?;
        }
        Ok(setup)
    }

    fn device_args(&self, compiler: &Compiler, arch: &Arch, is_generic: bool) -> Vec<OsString> {
        // Device code takes its type sizes from the host triple, so every host uses the same.
        let own = ["--target=x86_64-unknown-linux-gnu", "-nogpuinc", "-nogpulib"];
        let mut args = clang::device_args(arch, is_generic, own.map(OsString::from).into());
        // Generic targets need v6. Exact ones stay on v5, which older runtimes load too.
        if !is_generic && compiler.version.major() >= FIRST_WITH_CODE_OBJECT_V5 {
            args.push("-mcode-object-version=5".into());
        }
        args
    }

    fn depfile_args(&self, depfile: &Path) -> Vec<OsString> {
        clang::depfile_args(depfile)
    }
}

/// The locked clang comes without `clang-offload-bundler`, which in turn needs `llvm-objcopy`.
fn bundler_request(llvm: &Version) -> Request {
    Request::new("clang-tools", &Version::new(&[llvm.major()]), &["clang-tools", "llvm-tools"])
}

/// The folder of a bundler for a clang that has none. It takes one to embed code in a host object.
fn bundler(clang: &Compiler, environments: &Environments) -> Result<Option<PathBuf>> {
    let name = executable("clang-offload-bundler");
    if dunce::canonicalize(&clang.program)?.with_file_name(name).is_file() {
        return Ok(None);
    }
    let prefix = environments.install(&bundler_request(&clang.version));
    let prefix = prefix.with_context(|| format!("{clang} has no clang-offload-bundler"))?;
    Ok(Some(prefix.join(if cfg!(windows) { "Library/bin" } else { "bin" })))
}
