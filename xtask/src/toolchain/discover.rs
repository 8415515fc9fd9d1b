//! Where compilers are installed: on a machine, and within an install.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use fatship_gpu::Version;

use super::{environments, xcode};
use crate::files::{children, matching, name_of};
use crate::matrix::ToolchainKind;
use crate::tool::Tool;

/// Where a ROCm root keeps its clang: classic Linux, TheRock, Windows.
const SDK_CLANG: [&str; 3] = ["llvm/bin", "lib/llvm/bin", "bin"];
const SDK_BITCODE: [&str; 2] = ["amdgcn/bitcode", "lib/llvm/amdgcn/bitcode"];
const ROCM_SDK: &str = "rocm-sdk";
/// The start of the folders that TheRock's wheels install.
pub const WHEEL: &str = "_rocm_sdk_";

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
    let path = env::var_os("PATH").unwrap_or_default();
    let path: Vec<PathBuf> = env::split_paths(&path).filter(|dir| dir.is_absolute()).collect();
    let has_wheels = |dir: &&PathBuf| !programs(dir, ROCM_SDK).is_empty();
    let rocm = || {
        let usual = matching(&["/opt/rocm*", "/opt/rocm/core*", "C:/Program Files/AMD/ROCm/*"]);
        let wheels = path.iter().filter(has_wheels).cloned().collect();
        [wheels, variables(&["ROCM_PATH", "HIP_PATH", "VIRTUAL_ENV"]), usual].concat()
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
        ToolchainKind::Oneapi => {
            let usual =
                ["/opt/intel/oneapi/compiler/*", "C:/Program Files (x86)/Intel/oneAPI/compiler/*"];
            let own = dirs::home_dir().map(|home| home.join("intel/oneapi")).into_iter().collect();
            [variables(&["CMPLR_ROOT", "ONEAPI_ROOT"]), own, matching(&usual)].concat()
        }
        ToolchainKind::Xcode => {
            let selected = xcode::selected().into_iter().collect();
            [variables(&["DEVELOPER_DIR"]), selected, matching(&["/Applications/Xcode*.app"])]
                .concat()
        }
    };
    // On PATH, the wheels' hipcc and xcodebuild are stubs that do not show where their install is.
    let is_stub = |dir: &&PathBuf| match kind {
        ToolchainKind::Rocm => has_wheels(dir),
        _ => kind == ToolchainKind::Xcode,
    };
    let on_path =
        path.iter().filter(|dir| !is_stub(dir)).flat_map(|dir| programs(dir, driver(kind)));
    let roots = environments::all_installed().into_iter().chain(roots);
    let mut seen = HashSet::new();
    on_path
        .chain(roots.filter_map(|root| compiler_in(&root, Some(kind))))
        .filter(|program| dunce::canonicalize(program).is_ok_and(|real| seen.insert(real)))
        .collect()
}

/// The compiler in an install's root or `bin` folder.
pub fn compiler_in(root: &Path, kind: Option<ToolchainKind>) -> Option<PathBuf> {
    let first = |dirs: &[&str], name| first_in(root, dirs, name);
    let of_kind = |kind| match kind {
        ToolchainKind::Llvm => {
            first(&["bin", "Library/bin", "llvm/bin", "lib/llvm/bin", ""], "clang")
        }
        ToolchainKind::Rocm => {
            let root = rocm_root(root);
            let first = |dirs: &[&str], name| first_in(&root, dirs, name);
            let clang = first(&SDK_CLANG, "clang").filter(|clang| sdk_of(clang).is_some());
            clang.or_else(|| first(&["bin", ""], "hipcc"))
        }
        ToolchainKind::Cuda => first(&["bin", "Library/bin", ""], driver(kind)),
        ToolchainKind::Oneapi => {
            first(&["bin", "Library/bin", "compiler/latest/bin", ""], driver(kind))
        }
        ToolchainKind::Xcode => first(&["Contents/Developer/usr/bin", "usr/bin"], driver(kind)),
    };
    match kind {
        Some(kind) => of_kind(kind),
        None => {
            use ToolchainKind::{Cuda, Llvm, Oneapi, Rocm, Xcode};
            [Rocm, Cuda, Oneapi, Llvm, Xcode].into_iter().find_map(of_kind)
        }
    }
}

fn first_in(root: &Path, dirs: &[&str], name: &str) -> Option<PathBuf> {
    dirs.iter().find_map(|dir| programs(&root.join(dir), name).pop())
}

/// The `rocm-sdk` of a Python environment that has TheRock's wheels.
fn rocm_sdk_in(dir: &Path) -> Option<PathBuf> {
    first_in(dir, &["bin", "Scripts", ""], ROCM_SDK)
}

/// The ROCm that a folder stands for: that of its wheels, TheRock's `core` in it, or itself.
pub fn rocm_root(dir: &Path) -> PathBuf {
    let of_wheels = rocm_sdk_in(dir).and_then(|program| {
        let answer = Tool::new(&program).args(["path", "--root"]).read().ok();
        let devel = answer.and_then(|text| Some(PathBuf::from(text.lines().next_back()?.trim())));
        // Without the `devel` wheel there is no whole tree, but the compiler is in `core`.
        devel.filter(|root| root.is_dir()).or_else(|| {
            let venv = program.ancestors().nth(2)?;
            let sites = ["lib/python3*/site-packages", "Lib/site-packages"];
            let core = |site| matching(venv, &format!("{site}/{WHEEL}core*")).ok()?.pop();
            sites.into_iter().find_map(core)
        })
    });
    // The wheels as fatship lays them out.
    let of_wheels = of_wheels.or_else(|| {
        let mut folders = ["devel", "core"]
            .into_iter()
            .flat_map(|name| matching(dir, &format!("{WHEEL}{name}*")).unwrap_or_default());
        folders.find(|folder| folder.join("include/hip").is_dir())
    });
    let core = || {
        let version = |path: &PathBuf| match name_of(path).strip_prefix("core")? {
            // The link to the chosen version.
            "" => Some(Version::new(&[u32::MAX])),
            rest => rest.strip_prefix('-')?.parse().ok(),
        };
        let cores = children(dir).into_iter().filter(|core| core.join("lib/llvm").is_dir());
        cores.filter(|core| version(core).is_some()).max_by_key(version)
    };
    let is_root = || dir.join("include/hip").is_dir();
    of_wheels.or_else(|| core().filter(|_| !is_root())).unwrap_or_else(|| dir.to_owned())
}

/// All that is installed beside a ROCm root, if that is a wheel's folder.
pub fn beside_wheel(root: &Path) -> Vec<PathBuf> {
    root.parent().filter(|_| name_of(root).starts_with(WHEEL)).map(children).unwrap_or_default()
}

/// The ROCm root and device library folder that a clang belongs to.
pub fn sdk_of(clang: &Path) -> Option<(PathBuf, PathBuf)> {
    let dir = clang.parent()?;
    let mut roots = SDK_CLANG
        .iter()
        .filter(|sub| dir.ends_with(sub))
        .filter_map(|sub| dir.ancestors().nth(sub.split('/').count()));
    let root = roots.find(|root| root.join("include/hip/hip_runtime.h").is_file())?;
    Some((root.to_owned(), bitcode_in(root)?))
}

/// The folder of a ROCm's device libraries.
pub fn bitcode_in(root: &Path) -> Option<PathBuf> {
    SDK_BITCODE.iter().map(|sub| root.join(sub)).find(|bitcode| bitcode.is_dir())
}

fn driver(kind: ToolchainKind) -> &'static str {
    match kind {
        ToolchainKind::Llvm => "clang",
        ToolchainKind::Rocm => "hipcc",
        ToolchainKind::Cuda => "nvcc",
        ToolchainKind::Oneapi => "icpx",
        ToolchainKind::Xcode => "xcodebuild",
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
