//! The locked GCC for a platform, with its C library: MinGW, or an old glibc.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::{Os, Platform, Version};
use fatship_packaging::Floors;

use crate::cache::ToolchainsLayout;
use crate::matrix::ToolchainKind;
use crate::plan::Package;
use crate::toolchain::install::Request;
use crate::util::files;
use crate::util::process::{Tool, flag, shell_words};

const MINGW: u32 = 15;
const GCC: u32 = 14;
/// The newest GCC that nvcc takes, from each of these versions of CUDA on.
const GCC_FOR_CUDA: [([u32; 2], u32); 4] =
    [([12, 8], GCC), ([12, 4], 13), ([12, 0], 12), ([11, 4], 11)];
const GCC_FOR_OLDER_CUDA: u32 = 9;
const OLDEST_GLIBC: [u32; 2] = [2, 17];

/// GCC's run-time libraries. A PC may have them too, but often older than the built code needs.
pub const LINUX_RUNTIME: [&str; 5] =
    ["libstdc++.so.6", "libgcc_s.so.1", "libgomp.so.1", "libatomic.so.1", "libquadmath.so.0"];
const WINDOWS_RUNTIME: [&str; 5] = [
    "libstdc++-6.dll",
    "libgcc_s_seh-1.dll",
    "libgomp-1.dll",
    "libatomic-1.dll",
    "libquadmath-0.dll",
];

pub fn mingw() -> Request {
    Request::new("mingw", &Version::new(&[MINGW]), &["gxx_impl_win-64"])
}

/// The GCC and C library to install for a package. `found` is its GPU compiler's version, if known.
pub fn request(package: &Package, found: Option<&Version>) -> Request {
    let subdir = match package.platform {
        Platform::WindowsX86_64 => return mingw(),
        Platform::LinuxAarch64 => "linux-aarch64",
        _ => "linux-64",
    };
    let glibc = match &package.policy.floors.glibc {
        Some(floor) if *floor < Floors::default_glibc() => Version::new(&OLDEST_GLIBC),
        _ => Floors::default_glibc(),
    };
    let cuda = package.toolchain.filter(|toolchain| toolchain.kind == ToolchainKind::Cuda);
    let major = cuda.and_then(|cuda| found.or(cuda.version.as_ref())).map_or(GCC, newest_for_cuda);
    Request {
        name: format!("gcc-{major}-glibc-{glibc}-{}", package.platform),
        specs: vec![format!("gxx_impl_{subdir} {major}.*"), format!("sysroot_{subdir} {glibc}.*")],
        ..Request::default()
    }
}

/// The newest GCC that this CUDA's nvcc accepts. A series stands for its newest version.
fn newest_for_cuda(cuda: &Version) -> u32 {
    let reached = GCC_FOR_CUDA.iter().find(|(since, _)| {
        let since = Version::new(since);
        *cuda >= since || since.is_in(cuda)
    });
    reached.map_or(GCC_FOR_OLDER_CUDA, |(_, gcc)| *gcc)
}

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cxx,
}

/// An installed GCC from conda-forge, for one platform.
pub struct Gcc {
    pub platform: Platform,
    prefix: PathBuf,
    triple: &'static str,
    /// The folder of its own headers and libraries.
    home: PathBuf,
    /// Copies of its run-time libraries that are fit to ship.
    pub runtime: PathBuf,
}

impl Gcc {
    pub fn open(prefix: PathBuf, platform: Platform) -> Result<Self> {
        let triple = match platform {
            Platform::WindowsX86_64 => "x86_64-w64-mingw32",
            Platform::LinuxAarch64 => "aarch64-conda-linux-gnu",
            _ => "x86_64-conda-linux-gnu",
        };
        let home = files::children(&prefix.join("lib/gcc").join(triple)).pop();
        let home = home.with_context(|| format!("{} has no GCC for {triple}", prefix.display()))?;
        let gcc = Self { platform, runtime: prefix.join("runtime"), prefix, triple, home };
        gcc.prepare_runtime()?;
        Ok(gcc)
    }

    /// One of its programs, such as `g++` or `ar`.
    pub fn program(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(format!("{}-{name}", self.triple))
    }

    /// The flag that keeps conda-forge's GCC from writing its own folder into each program that it links.
    pub fn without_rpath(&self) -> Option<OsString> {
        let original = self.home.join("builtin.specs");
        original.is_file().then(|| flag("-specs=", &original))
    }

    /// The name of its folder, which has the hash of its locked packages.
    pub fn name(&self) -> String {
        files::name_of(&self.prefix)
    }

    pub fn sysroot(&self) -> PathBuf {
        self.prefix.join(self.triple).join("sysroot")
    }

    pub fn is_for_windows(&self) -> bool {
        self.platform.os() == Os::Windows
    }

    pub fn is_native(&self) -> bool {
        Platform::host() == Some(self.platform)
    }

    /// Makes stripped copies of the run-time libraries, since debug information is nine tenths of their size.
    fn prepare_runtime(&self) -> Result<()> {
        let _guard = files::lock(&self.runtime.with_extension("lock"), "GCC's libraries")?;
        if self.runtime.is_dir() {
            return Ok(());
        }
        let work = self.runtime.with_extension("part");
        fs_err::create_dir_all(&work)?;
        // The environment's own libraries are the newest, which suits the GPU driver that loads beside them.
        let newest = self.is_native().then(|| self.prefix.join("lib"));
        let own = [self.home.clone(), self.prefix.join(self.triple).join("lib")];
        let folders: Vec<PathBuf> = newest.into_iter().chain(own).collect();
        for name in if self.is_for_windows() { WINDOWS_RUNTIME } else { LINUX_RUNTIME } {
            let Some(file) = folders.iter().map(|dir| dir.join(name)).find(|file| file.is_file())
            else {
                continue;
            };
            let strip = Tool::new(self.program("strip")).env("SOURCE_DATE_EPOCH", "1");
            strip.arg("--strip-unneeded").arg(file).arg("-o").arg(work.join(name)).read()?;
        }
        let licence = self.prefix.join("share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION");
        if licence.is_file() {
            fs_err::copy(licence, work.join("COPYING.RUNTIME"))?;
        }
        Ok(fs_err::rename(work, &self.runtime)?)
    }

    /// Flags for every C, C++ and HIP compile.
    ///
    /// MSVC's headers declare the newest Windows' functions, and MinGW's an old one's. A `-D` would
    /// clash with a project that chooses a version itself, so a header changes only the default.
    pub fn flags(&self) -> Result<Vec<OsString>> {
        const HEADER: &str =
            "#ifndef _WIN32_WINNT\n#define _WIN32_WINNT 0x0A00\n#endif\n#include_next <_mingw.h>\n";
        if !self.is_for_windows() {
            return Ok(Vec::new());
        }
        let folder = self.prefix.join("windows-10");
        if !folder.join("_mingw.h").is_file() {
            files::write(&folder.join("_mingw.h"), HEADER.as_bytes())?;
        }
        Ok(vec![flag("-isystem", &folder)])
    }

    /// Writes a script that runs a clang with this GCC's C and C++ libraries, and gives its path.
    ///
    /// Flags would not do. HIP's CMake packages ask the bare compiler for its built-in functions and
    /// then link with compiler-rt, which a Linux SDK has only for itself.
    pub fn wrap_clang(
        &self,
        clang: &Path,
        flags: &[OsString],
        language: Language,
    ) -> Result<PathBuf> {
        let mut first = self.clang_flags();
        first.extend_from_slice(flags);
        let (name, mode) = match language {
            Language::C => ("clang", "--driver-mode=gcc"),
            Language::Cxx => ("clang++", "--driver-mode=g++"),
        };
        let text = format!(
            "#!/bin/sh\nexec {} {mode} {} \"$@\" {}\n",
            shell_words([clang])?,
            without_unused_warnings(&first)?,
            without_unused_warnings(&["--rtlib=libgcc".into()])?,
        );
        ToolchainsLayout::find()?.write_script(name, &text)
    }

    fn clang_flags(&self) -> Vec<OsString> {
        let mut flags: Vec<OsString> = vec!["-fuse-ld=lld".into()];
        if self.is_for_windows() {
            flags.push("--target=x86_64-w64-windows-gnu".into());
            flags.push(flag("--sysroot=", &self.sysroot().join("usr")));
            // The GPU's target defines this for the host too, and <iostream> then asks for an ELF symbol.
            flags.push("-U__ELF__".into());
            // GCC's libraries have their thread-local variables in this form, as for std::call_once.
            flags.extend(["-Xarch_host".into(), "-femulated-tls".into()]);
        } else {
            flags.push(flag("--sysroot=", &self.sysroot()));
            // A program that the build itself runs must find this GCC's libraries.
            flags.extend(["-Xlinker".into(), flag("-rpath=", &self.runtime)]);
        }
        let headers = self.home.join("include/c++");
        for folder in [headers.clone(), headers.join(self.triple), headers.join("backward")] {
            flags.extend(["-stdlib++-isystem".into(), folder.into()]);
        }
        flags.extend([flag("-B", &self.home), flag("-L", &self.home)]);
        flags
    }
}

/// Quotes flags for a shell, and tells clang not to warn where a step has no use for them.
fn without_unused_warnings(flags: &[OsString]) -> Result<String> {
    Ok(format!("--start-no-unused-arguments {} --end-no-unused-arguments", shell_words(flags)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nvcc_gets_a_gcc_that_it_takes() {
        for (cuda, gcc) in [("13.0", 14), ("12", 14), ("12.6", 13), ("12.0", 12), ("11.8", 11)] {
            assert_eq!(newest_for_cuda(&cuda.parse().unwrap()), gcc, "{cuda}");
        }
    }
}
