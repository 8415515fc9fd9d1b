//! Finds libraries and files on the build machine.

use std::io;
use std::path::{Path, PathBuf};

use fatship_gpu::{Os, Platform, Version};

use crate::FileError;
use crate::library_name::{is_called, stem};

/// Where the installs of ROCm, CUDA, conda and Debian keep libraries, from their root.
const LINUX: &[&str] = &[
    "",
    "lib",
    "lib64",
    "lib/{cpu}-linux-gnu",
    "targets/{cpu}-linux/lib",
    "lib/rocm_sysdeps/lib",
    "lib/llvm/lib",
    "llvm/lib",
];
const WINDOWS: &[&str] = &["", "bin", "bin/x64", "Library/bin", "lib"];

/// The folders under these roots that may hold the platform's libraries.
pub fn folders(roots: &[PathBuf], platform: Platform) -> Vec<PathBuf> {
    let cpu = if platform == Platform::LinuxAarch64 { "aarch64" } else { "x86_64" };
    let layout = if platform.os() == Os::Windows { WINDOWS } else { LINUX };
    let all =
        roots.iter().flat_map(|root| layout.iter().map(|sub| root.join(sub.replace("{cpu}", cpu))));
    all.filter(|folder| folder.is_dir()).collect()
}

/// The files in `folder` that may be the library `name`. An exact match comes first, and the others
/// follow from newest to oldest.
pub fn candidates(folder: &Path, name: &str, os: Os) -> Vec<PathBuf> {
    let is_library = |file: &str| match os {
        Os::Linux => file.contains(".so"),
        Os::Windows => file.to_lowercase().ends_with(".dll"),
        Os::Macos => file.ends_with(".dylib"),
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let mut files: Vec<String> =
        files.filter(|file| file == name || (is_library(file) && is_called(file, name))).collect();
    // A name without a version is preferred, since it links to the library that the SDK builds
    // against.
    files.sort_by_key(|file| {
        let version = file.split_once(".so.").and_then(|(_, version)| Version::leading(version));
        // `vcruntime140` means vcruntime140.dll, although vcruntime140_1.dll is called that too.
        let has_suffix = stem(file) != stem(name);
        let newest = std::cmp::Reverse((version, file.clone()));
        (file != name, has_suffix, !file.ends_with(".so"), newest)
    });
    files.into_iter().map(|file| folder.join(file)).filter(|path| path.is_file()).collect()
}

/// Every file under `dir`, sorted and following links. Each has its path relative to `dir`, and its
/// full path.
pub fn tree(dir: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(dir).min_depth(1).follow_links(true).sort_by_file_name() {
        let entry = entry.map_err(walk_error)?;
        let Some(name) = entry.path().strip_prefix(dir).ok().and_then(Path::to_str) else {
            return Err(FileError::NameNotUnicode { path: entry.into_path() }.into());
        };
        if entry.file_type().is_file() {
            files.push((name.replace(std::path::MAIN_SEPARATOR, "/"), entry.into_path()));
        }
    }
    Ok(files)
}

fn walk_error(error: walkdir::Error) -> io::Error {
    match error.path() {
        Some(path) if path.is_symlink() && !path.exists() => {
            FileError::BrokenLink { path: path.to_owned() }.into()
        }
        _ => io::Error::other(error.to_string()),
    }
}
