//! NVIDIA's CUDA toolkit, whose compiler is nvcc.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_gpu::{Arch, Catalog, Os, Platform, Suffix, Version};

use super::interface::{Kind, Probed};
use crate::matrix::{CUDA_DRIVER, NCCL, Toolchain, ToolchainKind};
use crate::toolchain::cmake_setup::{CmakeSetup, CmakeTarget};
use crate::toolchain::compiler::{Compiler, Driver};
use crate::toolchain::host::msvc;
use crate::toolchain::install::Request;
use crate::toolchain::programs::{first_in, folders_in_variables, folders_matching, programs};
use crate::util::{files, process};

pub struct Cuda;

impl Kind for Cuda {
    fn request(&self, toolchain: &Toolchain, host: Option<Platform>) -> Option<Request> {
        let version = toolchain.version.as_ref()?;
        let mut cuda = Request::new("cuda", version, &["cuda-nvcc-tools", "cuda-nvcc-impl"]);
        for library in &toolchain.libraries {
            cuda.name += &format!("-{library}");
            match library.as_str() {
                CUDA_DRIVER => {}
                NCCL => cuda.specs.push(NCCL.into()),
                "nvrtc" => cuda.specs.push(format!("cuda-nvrtc-dev {version}.*")),
                // It has versions of its own, and follows the toolkit's through nvcc.
                _ => cuda.specs.push(format!("lib{library}-dev")),
            }
        }
        // Projects that link these mostly call the driver too: its NVML, and its stub.
        if !toolchain.libraries.is_empty() {
            cuda.optional.push(format!("cuda-nvml-dev {version}.*"));
            if host.map_or(cfg!(target_os = "linux"), |host| host.os() == Os::Linux) {
                cuda.specs.push(format!("cuda-driver-dev {version}.*"));
            }
        }
        Some(cuda)
    }

    fn on_path(&self, dir: &Path) -> Vec<PathBuf> {
        programs(dir, "nvcc")
    }

    fn usual_roots(&self) -> Vec<PathBuf> {
        let usual = [
            "/usr/local/cuda*",
            "/opt/cuda",
            "C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v*",
        ];
        [folders_in_variables(&["CUDA_PATH", "CUDA_HOME"]), folders_matching(&usual)].concat()
    }

    fn compiler_in(&self, root: &Path) -> Option<PathBuf> {
        first_in(root, &["bin", "Library/bin", ""], "nvcc")
    }

    fn recognise(&self, probed: &Probed) -> Result<Option<Compiler>> {
        let banner = probed.banner()?;
        if !banner.contains("Cuda compilation tools") {
            return Ok(None);
        }
        let Some(version) = probed.version_after(", V")? else { return Ok(None) };
        let mut nvcc = Compiler::new(ToolchainKind::Cuda, Nvcc, probed.program, version, banner);
        nvcc.msvc = msvc::find(first_unusable_msvc(&nvcc.version))?;
        nvcc.parts.extend(parts(&nvcc)?);
        Ok(Some(nvcc))
    }

    /// Another major version would need another driver than the variant stands for.
    fn serves(&self, found: &Version, wanted: &Version, is_fallback: bool) -> bool {
        if is_fallback { found.major() == wanted.major() } else { found.is_in(wanted) }
    }
}

/// The Linux toolkit's stub of the driver, which has every function and finds no card.
pub fn driver_stub(root: &Path) -> Option<PathBuf> {
    let patterns = ["lib64/stubs/libcuda.so", "targets/*/lib/stubs/libcuda.so"];
    patterns.iter().find_map(|pattern| files::matching(root, pattern).ok()?.pop())
}

/// nvcc refuses a Visual Studio that is newer than itself.
fn first_unusable_msvc(cuda: &Version) -> Option<Version> {
    if *cuda < Version::new(&[12, 4]) {
        Some(Version::new(&[14, 40]))
    } else if *cuda < Version::new(&[13, 2]) {
        Some(Version::new(&[14, 50]))
    } else {
        None
    }
}

/// Finds nvcc's own programs, its device library and the host compiler that preprocesses for it.
fn parts(nvcc: &Compiler) -> Result<Vec<PathBuf>> {
    let text = dry_run(nvcc)?;
    let setting = |name: &str| {
        let start = format!("#$ {name}=");
        text.lines().rev().find_map(|line| line.strip_prefix(&start)).map(str::trim)
    };
    let lists = ["_HERE_", "CICC_PATH", "PATH"].into_iter().filter_map(setting);
    let search_path = std::env::join_paths(lists.flat_map(std::env::split_paths))?;
    let find = |name| which::which_in(name, Some(&search_path), ".").ok();

    let mut parts = Vec::new();
    for name in ["nvcc", "cicc", "ptxas", "fatbinary"] {
        parts.push(find(name).with_context(|| format!("its {name} is not installed"))?);
    }
    parts.extend(find("gcc"));
    if let Some(dir) = setting("NVVMIR_LIBRARY_DIR") {
        parts.extend(files::children(dir.as_ref()));
    }
    if let Some(dir) = setting("_HERE_") {
        parts.push(Path::new(dir).join("nvcc.profile"));
    }
    parts.retain(|part| part.is_file());
    Ok(parts)
}

/// What nvcc prints when asked how it would compile. Its settings are lines that start with `#$`.
fn dry_run(nvcc: &Compiler) -> Result<String> {
    let scratch = tempfile::tempdir()?;
    fs_err::write(scratch.path().join("empty.hip"), "")?;
    let tool = nvcc.tool().dir(scratch.path());
    let output = tool.args(["--dryrun", "-x", "cu", "-cubin", "empty.hip"]).output()?;
    let text = process::text(&output);
    if !output.status.success() {
        let host = if cfg!(windows) { "Visual Studio's C++ build tools" } else { "g++" };
        let reason = text.lines().rfind(|line| !line.starts_with("#$")).unwrap_or_default();
        bail!("it does not start ({}); nvcc needs {host}", reason.trim());
    }
    Ok(text)
}

struct Nvcc;

impl Driver for Nvcc {
    fn name(&self) -> &'static str {
        "nvcc"
    }

    fn cmake_setup(&self, compiler: &Compiler, target: &CmakeTarget) -> Result<CmakeSetup> {
        let mut setup = CmakeSetup {
            language: "CUDA",
            program: compiler.program.clone(),
            defines: vec![("CUDAToolkit_ROOT", target.root.to_owned())],
            ..CmakeSetup::default()
        };
        let is_family =
            |arch: &Arch| matches!(arch, Arch::Nvidia(own) if own.suffix == Suffix::Family);
        if target.archs.iter().any(is_family) {
            setup.oldest_cmake = Some(Version::new(&[4, 1]));
        }
        if let Some(gcc) = target.gcc {
            setup.defines.push(("CMAKE_CUDA_HOST_COMPILER", gcc.program("g++")));
        }
        Ok(setup)
    }

    fn knows(&self, compiler: &Compiler, catalog: &Catalog, arch: &Arch) -> bool {
        matches!(arch, Arch::Nvidia(_)) && catalog.compiles(&compiler.version, arch)
    }

    fn uses_shell(&self) -> bool {
        true
    }

    /// nvcc preprocesses with cl.exe, which is on `PATH` only in a developer prompt.
    fn msvc_args(&self, cl: &Path) -> Vec<OsString> {
        vec!["-ccbin".into(), cl.into()]
    }

    fn device_args(&self, _compiler: &Compiler, arch: &Arch, _is_generic: bool) -> Vec<OsString> {
        let form = if arch.is_ptx() { "-ptx" } else { "-cubin" };
        let arch = format!("-arch={arch}");
        ["-x", "cu", "-Wno-deprecated-gpu-targets", form, &arch].map(OsString::from).into()
    }

    fn depfile_args(&self, depfile: &Path) -> Vec<OsString> {
        vec!["-MD".into(), "-MT".into(), "unit".into(), "-MF".into(), depfile.into()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvcc_needs_an_msvc_that_is_no_newer_than_itself() {
        for (cuda, limit) in [("12.2", Some("14.40")), ("12.9", Some("14.50")), ("13.2", None)] {
            let found = first_unusable_msvc(&cuda.parse().unwrap());
            assert_eq!(found.map(|msvc| msvc.to_string()).as_deref(), limit, "{cuda}");
        }
    }
}
