//! Where compilers are installed: on a machine, and within an install.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use super::environments;
use crate::files::{children, name_of};
use crate::matrix::ToolchainKind;

/// Where a ROCm root keeps its clang: classic Linux, TheRock, Windows.
const SDK_CLANG: [&str; 3] = ["llvm/bin", "lib/llvm/bin", "bin"];
const SDK_BITCODE: [&str; 2] = ["amdgcn/bitcode", "lib/llvm/amdgcn/bitcode"];

/// Every compiler on this machine that may be of this kind, each once.
pub fn installs(kind: ToolchainKind) -> Vec<PathBuf> {
    let variables = |names: &[&str]| -> Vec<PathBuf> {
        names.iter().filter_map(env::var_os).map(PathBuf::from).collect()
    };
    let matching = |patterns: &[&str]| -> Vec<PathBuf> {
        patterns
            .iter()
            .flat_map(|pattern| glob::glob(pattern).into_iter().flatten().flatten())
            .collect()
    };
    let rocm = || {
        let usual = matching(&["/opt/rocm*", "/opt/rocm/core*", "C:/Program Files/AMD/ROCm/*"]);
        [variables(&["ROCM_PATH", "HIP_PATH"]), usual].concat()
    };
    let roots = match kind {
        ToolchainKind::Llvm => {
            [matching(&["/usr/lib/llvm-*", "C:/Program Files/LLVM"]), rocm()].concat()
        }
        ToolchainKind::Rocm => rocm(),
        ToolchainKind::Cuda => {
            let usual = [
                "/usr/local/cuda*",
                "/opt/cuda",
                "C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v*",
            ];
            [variables(&["CUDA_PATH", "CUDA_HOME"]), matching(&usual)].concat()
        }
        ToolchainKind::Oneapi | ToolchainKind::Xcode => Vec::new(),
    };
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path)
        .filter(|dir| dir.is_absolute())
        .flat_map(|dir| programs(&dir, driver(kind)));
    let roots = environments::all_installed().into_iter().chain(roots);
    let mut seen = HashSet::new();
    on_path
        .chain(roots.filter_map(|root| compiler_in(&root, Some(kind))))
        .filter(|program| dunce::canonicalize(program).is_ok_and(|real| seen.insert(real)))
        .collect()
}

/// The compiler in an install's root or `bin` folder.
pub fn compiler_in(root: &Path, kind: Option<ToolchainKind>) -> Option<PathBuf> {
    let first =
        |dirs: &[&str], name| dirs.iter().find_map(|dir| programs(&root.join(dir), name).pop());
    let of_kind = |kind| match kind {
        ToolchainKind::Llvm => {
            first(&["bin", "Library/bin", "llvm/bin", "lib/llvm/bin", ""], "clang")
        }
        ToolchainKind::Rocm => first(&SDK_CLANG, "clang")
            .filter(|clang| sdk_of(clang).is_some())
            .or_else(|| first(&["bin", ""], "hipcc")),
        _ => first(&["bin", "Library/bin", ""], driver(kind)),
    };
    match kind {
        Some(kind) => of_kind(kind),
        None => [ToolchainKind::Rocm, ToolchainKind::Cuda, ToolchainKind::Llvm]
            .into_iter()
            .find_map(of_kind),
    }
}

/// The ROCm root and device library folder that a clang belongs to.
pub fn sdk_of(clang: &Path) -> Option<(PathBuf, PathBuf)> {
    let dir = clang.parent()?;
    let mut roots = SDK_CLANG
        .iter()
        .filter(|sub| dir.ends_with(sub))
        .filter_map(|sub| dir.ancestors().nth(sub.split('/').count()));
    let root = roots.find(|root| root.join("include/hip/hip_runtime.h").is_file())?;
    let bitcode = SDK_BITCODE.iter().map(|sub| root.join(sub)).find(|bitcode| bitcode.is_dir())?;
    Some((root.to_owned(), bitcode))
}

fn driver(kind: ToolchainKind) -> &'static str {
    match kind {
        ToolchainKind::Llvm => "clang",
        ToolchainKind::Rocm => "hipcc",
        ToolchainKind::Cuda => "nvcc",
        ToolchainKind::Oneapi => "icpx",
        ToolchainKind::Xcode => "metal",
    }
}

/// The programs in `dir` called `name-22` and the like, oldest first, and then plain `name`.
fn programs(dir: &Path, name: &str) -> Vec<PathBuf> {
    let rank = |path: &PathBuf| match name_of(path)
        .strip_suffix(env::consts::EXE_SUFFIX)?
        .strip_prefix(name)?
    {
        "" => Some(u32::MAX),
        rest => rest.strip_prefix('-')?.parse().ok(),
    };
    let mut found: Vec<PathBuf> =
        children(dir).into_iter().filter(|path| rank(path).is_some() && path.is_file()).collect();
    found.sort_by_key(rank);
    found
}
