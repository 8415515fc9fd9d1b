//! The C and C++ compilers for each platform: the locked GCC, or on Windows the machine's MSVC.

pub mod gcc;
pub mod msvc;

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use fatship_gpu::{Backend, Os, Platform, Version};
use fatship_packaging::Digest;

use super::environments::{Environments, Request};
use crate::files;
use crate::plan::Package;
use crate::tool::Tool;
use gcc::Gcc;

/// Whether a package's CMake engine needs the locked GCC on some host of this kind: for another
/// platform, or for a glibc floor. A matrix that names its own compilers keeps them.
pub fn may_need_gcc(package: &Package) -> bool {
    let (Some(cmake), Some(host)) = (&package.cmake, Platform::host()) else { return false };
    if host.os() != Os::Linux || cmake.has_toolchain_file() || !package.hosts.contains(&host) {
        return false;
    }
    // For SYCL, Intel's compiler is the C++ compiler.
    let keeps_floor = package.policy.floors.glibc.is_some()
        && package.backend != Backend::Sycl
        && !cmake.names_host_compiler();
    package.platform != host || keeps_floor
}

/// This machine's glibc, if it has one.
pub fn glibc() -> Option<&'static Version> {
    static GLIBC: LazyLock<Option<Version>> = LazyLock::new(|| {
        let answer = Tool::new("/usr/bin/getconf").arg("GNU_LIBC_VERSION").read().ok()?;
        Version::leading(answer.strip_prefix("glibc ")?)
    });
    GLIBC.as_ref()
}

/// Whether it needs the locked GCC on this very machine, whose glibc may be old enough.
pub fn needs_gcc(package: &Package) -> bool {
    let is_old_enough = || glibc().is_some() && glibc() <= package.policy.floors.glibc.as_ref();
    may_need_gcc(package) && (Platform::host() != Some(package.platform) || !is_old_enough())
}

/// All that a package's CMake engine may install for C and C++.
pub fn requests(package: &Package) -> Vec<Request> {
    let gcc = may_need_gcc(package).then(|| gcc::request(package));
    gcc.into_iter().chain(needs_windows_runtime(package).then(windows_runtime)).collect()
}

fn needs_windows_runtime(package: &Package) -> bool {
    package.takes_windows_wheels()
        || (package.platform.os() == Os::Windows && may_need_gcc(package))
}

/// The DLLs that Windows lacks and no compiler on Linux brings: the Visual C++ runtime, which
/// AMD's DLLs import, and MinGW's threads.
fn windows_runtime() -> Request {
    Request {
        name: "windows-runtime".into(),
        specs: vec!["vc14_runtime".into(), "libwinpthread".into()],
        for_windows: true,
        ..Request::default()
    }
}

/// What one package's host code is built with, beside the machine's own compilers.
#[derive(Default)]
pub struct Host {
    pub gcc: Option<Gcc>,
    /// The folders that have the compilers' run-time libraries, for the bundler.
    pub runtimes: Vec<PathBuf>,
}

impl Host {
    /// Installs what the package needs. `sdk` is the root of its GPU toolchain.
    pub fn prepare(
        package: &Package,
        sdk: Option<&std::path::Path>,
        environments: &Environments,
    ) -> Result<Self> {
        let mut host = Self::default();
        let is_native = Platform::host() == Some(package.platform);
        let prefix = match needs_gcc(package) {
            false => None,
            true if !is_native => Some(environments.install(&gcc::request(package))?),
            true if sdk.is_some_and(is_distribution) => None,
            true => {
                let instead =
                    "this machine's compiler and glibc, which may not keep to `floors.glibc`";
                environments.install_or_warn(&gcc::request(package), instead)?
            }
        };
        if let Some(prefix) = prefix {
            let gcc = Gcc::open(prefix, package.platform)?;
            host.runtimes.push(gcc.runtime.clone());
            host.gcc = Some(gcc);
        }
        if needs_windows_runtime(package) {
            host.runtimes.push(environments.install(&windows_runtime())?);
        } else if is_native && package.platform.os() == Os::Windows {
            host.runtimes.extend(msvc::redistributables());
        }
        Ok(host)
    }
}

/// Whether an SDK lies among the system's own headers and libraries, which are those of its glibc.
pub fn is_distribution(root: &std::path::Path) -> bool {
    root == std::path::Path::new("/usr") || root == std::path::Path::new("/")
}

/// Writes a shell script beside the toolchains, in a folder for its text, and gives its path.
pub fn script(name: &str, text: &str) -> Result<PathBuf> {
    let folder = Digest::of(text.as_bytes()).short();
    let path = files::toolchains_dir()?.join("scripts").join(folder).join(name);
    files::write_script(&path, text)?;
    Ok(path)
}
