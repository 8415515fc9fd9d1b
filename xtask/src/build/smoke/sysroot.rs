//! Finds the Arm glibc that qemu needs to run a `linux-aarch64` package.

use std::path::{Path, PathBuf};

use fatship_gpu::Version;
use fatship_packaging::Manifest;
use fatship_packaging::smoke::Sysroot;

use crate::toolchain::install;
use crate::util::files;

const VARIABLE: &str = "QEMU_LD_PREFIX";
const CONDA_TRIPLE: &str = "aarch64-conda-linux-gnu";
const DEBIAN: &str = "/usr/aarch64-linux-gnu";
const LOADER: &str = "lib/ld-linux-aarch64.so.1";

/// The sysroot for a package, or why there is none. `named` is the one that qemu is given with `-L`.
pub fn find(manifest: &Manifest, named: Option<&Path>) -> Result<Sysroot, String> {
    let from_variable = std::env::var_os(VARIABLE).filter(|root| !root.is_empty());
    if let Some(root) = named.map(PathBuf::from).or(from_variable.map(PathBuf::from)) {
        if !root.join(LOADER).is_file() {
            let source = if named.is_some() { "-L" } else { VARIABLE };
            return Err(format!("{source} names {}, which has no {LOADER}", root.display()));
        }
        return Ok(Sysroot::new(std::path::absolute(&root).unwrap_or(root)));
    }

    let mut candidates: Vec<Sysroot> =
        install::all_installed().iter().map(|prefix| of_environment(prefix)).collect();
    // A cargo engine's environment has glibc alone, and a CMake engine's has libstdc++ too.
    candidates.sort_by_key(|sysroot| sysroot.library_dirs.is_empty());
    candidates.push(Sysroot::new(DEBIAN.into()));
    candidates.retain(|sysroot| sysroot.root.join(LOADER).is_file());

    let needed = manifest.floors.glibc.as_ref();
    let found = candidates.into_iter().find(|sysroot| glibc_of(&sysroot.root).as_ref() >= needed);
    found.ok_or_else(|| {
        let version = needed.map(|version| format!(" {version} or newer")).unwrap_or_default();
        format!(
            "qemu has no Arm glibc{version}: install Debian's libc6-arm64-cross and libstdc++6-arm64-cross, or set {VARIABLE} to a sysroot"
        )
    })
}

fn of_environment(prefix: &Path) -> Sysroot {
    let target = prefix.join(CONDA_TRIPLE);
    let mut dirs = vec![target.join("lib"), target.join("lib64")];
    dirs.extend(files::children(&prefix.join("lib/gcc").join(CONDA_TRIPLE)));
    dirs.retain(|dir| {
        ["libstdc++.so.6", "libgcc_s.so.1"].iter().any(|name| dir.join(name).is_file())
    });
    let mut sysroot = Sysroot::new(target.join("sysroot"));
    sysroot.library_dirs = dirs;
    sysroot
}

/// The newest symbol version in a sysroot's C library.
fn glibc_of(root: &Path) -> Option<Version> {
    const PREFIX: &[u8] = b"\0GLIBC_";
    let mut paths = ["lib", "lib64"].into_iter().map(|dir| root.join(dir).join("libc.so.6"));
    let library = paths.find_map(|path| fs_err::read(path).ok())?;
    let version_at = |at: usize| {
        let name = library[at + PREFIX.len()..].split(|byte| *byte == 0).next()?;
        str::from_utf8(name).ok()?.parse().ok()
    };
    memchr::memmem::find_iter(&library, PREFIX).filter_map(version_at).max()
}
