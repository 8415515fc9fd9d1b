//! Where things are in a ROCm install: a classic one, Windows', or TheRock's wheels.

use std::path::{Path, PathBuf};

use fatship_gpu::Version;

use super::programs::first_in;
use crate::util::files::{self, children, matching, name_of};
use crate::util::process::Tool;

/// Where a ROCm root keeps its clang: on classic Linux, in TheRock, and on Windows.
pub const CLANG_FOLDERS: [&str; 3] = ["llvm/bin", "lib/llvm/bin", "bin"];
const BITCODE_FOLDERS: [&str; 2] = ["amdgcn/bitcode", "lib/llvm/amdgcn/bitcode"];
/// The program that TheRock's wheels add to a Python environment.
pub const ROCM_SDK: &str = "rocm-sdk";
/// The start of the name of each folder that TheRock's wheels install.
pub const WHEEL: &str = "_rocm_sdk_";

/// The ROCm that a folder stands for: that of its wheels, TheRock's `core` in it, or itself.
pub fn root(dir: &Path) -> PathBuf {
    root_of_python_environment(dir)
        .or_else(|| root_of_unpacked_wheels(dir))
        .or_else(|| newest_core(dir))
        .unwrap_or_else(|| dir.to_owned())
}

fn root_of_python_environment(dir: &Path) -> Option<PathBuf> {
    let program = first_in(dir, &["bin", "Scripts", ""], ROCM_SDK)?;
    let answer = Tool::new(&program).args(["path", "--root"]).read().unwrap_or_default();
    let devel = answer.lines().next_back().map(|line| PathBuf::from(line.trim()));
    if let Some(devel) = devel.filter(|root| root.is_dir()) {
        return Some(devel);
    }
    // Without the `devel` wheel there is no whole tree, but the compiler is in `core`.
    let environment = program.ancestors().nth(2)?;
    let core_in = |site| matching(environment, &format!("{site}/{WHEEL}core*")).ok()?.pop();
    ["lib/python3*/site-packages", "Lib/site-packages"].into_iter().find_map(core_in)
}

/// The wheels as fatship lays them out.
fn root_of_unpacked_wheels(dir: &Path) -> Option<PathBuf> {
    let folders_of = |wheel| matching(dir, &format!("{WHEEL}{wheel}*")).unwrap_or_default();
    ["devel", "core"].into_iter().flat_map(folders_of).find(|folder| has_headers(folder))
}

/// TheRock's `core` or `core-VERSION`, in a folder that is no ROCm root itself.
fn newest_core(dir: &Path) -> Option<PathBuf> {
    if has_headers(dir) {
        return None;
    }
    let version = |path: &PathBuf| match name_of(path).strip_prefix("core")? {
        // This is the link to the chosen version.
        "" => Some(Version::new(&[u32::MAX])),
        rest => rest.strip_prefix('-')?.parse().ok(),
    };
    let cores = children(dir).into_iter().filter(|core| core.join("lib/llvm").is_dir());
    cores.filter(|core| version(core).is_some()).max_by_key(version)
}

fn has_headers(dir: &Path) -> bool {
    dir.join("include/hip").is_dir()
}

/// All that is installed beside a ROCm root, if that is a wheel's folder.
pub fn beside_wheel(root: &Path) -> Vec<PathBuf> {
    root.parent().filter(|_| name_of(root).starts_with(WHEEL)).map(children).unwrap_or_default()
}

/// The ROCm root and the folder of device libraries that a clang belongs to.
pub fn sdk_of(clang: &Path) -> Option<(PathBuf, PathBuf)> {
    let dir = clang.parent()?;
    let layouts = CLANG_FOLDERS.iter().filter(|folder| dir.ends_with(folder));
    let mut roots = layouts.filter_map(|folder| dir.ancestors().nth(folder.split('/').count()));
    let root = roots.find(|root| root.join("include/hip/hip_runtime.h").is_file())?;
    Some((root.to_owned(), bitcode_in(root)?))
}

/// The folder of a ROCm's device libraries.
pub fn bitcode_in(root: &Path) -> Option<PathBuf> {
    BITCODE_FOLDERS.iter().map(|sub| root.join(sub)).find(|bitcode| bitcode.is_dir())
}

/// The version of the ROCm at `root`, by its wheels' names or its version files.
pub fn version(root: &Path) -> Option<Version> {
    let of_wheel = |path: &PathBuf| Version::leading(name_of(path).strip_prefix("rocm_sdk_core-")?);
    if let Some(version) = beside_wheel(root).iter().find_map(of_wheel) {
        return Some(version);
    }
    let read = |name: &str| files::read_text(&root.join(name), 1 << 16).ok();
    if let Some(version) = read(".info/version").and_then(|text| Version::leading(&text)) {
        return Some(version);
    }
    let text = ["share/hip/version", "bin/.hipVersion"].into_iter().find_map(read)?;
    let number = |key| text.lines().find_map(|line| line.strip_prefix(key)?.trim().parse().ok());
    Some(Version::new(&[number("HIP_VERSION_MAJOR=")?, number("HIP_VERSION_MINOR=")?]))
}
