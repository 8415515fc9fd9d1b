//! The C and C++ compilers for each platform: the locked GCC, or on Windows the machine's MSVC.

pub mod gcc;
pub mod msvc;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use fatship_gpu::{Backend, Os, Platform, Version};

use super::install::{Environments, Request, warn_unlocked};
use crate::plan::{CmakePlan, Package};
use crate::util::process::Tool;
use gcc::Gcc;

/// Whether a package's own build needs the locked GCC on some host of this kind: for another
/// platform, or for a glibc floor. A matrix that names its own compilers keeps them.
pub fn may_need_gcc(package: &Package) -> bool {
    let Some(host) = package.host.filter(|_| package.engine_takes_toolchain) else {
        return false;
    };
    let cmake = package.cmake.as_ref();
    let has_toolchain_file = cmake.is_some_and(CmakePlan::has_toolchain_file);
    if host.os() != Os::Linux || has_toolchain_file || !package.hosts.contains(&host) {
        return false;
    }
    // For SYCL, Intel's compiler is the C++ compiler.
    let keeps_floor = package.policy.floors.glibc.is_some()
        && package.backend != Backend::Sycl
        && !package.uses_machines_vulkan()
        && !cmake.is_some_and(CmakePlan::names_host_compiler);
    package.platform != host || keeps_floor
}

/// This machine's glibc, if it has one.
fn glibc() -> Option<&'static Version> {
    static GLIBC: LazyLock<Option<Version>> = LazyLock::new(|| {
        let answer = Tool::new("/usr/bin/getconf").arg("GNU_LIBC_VERSION").read().ok()?;
        Version::leading(answer.strip_prefix("glibc ")?)
    });
    GLIBC.as_ref()
}

/// Whether a package needs the locked GCC on the current host, whose own glibc may be old enough.
pub fn needs_gcc(package: &Package) -> bool {
    let is_old_enough = || glibc().is_some() && glibc() <= package.policy.floors.glibc.as_ref();
    may_need_gcc(package) && (Platform::host() != Some(package.platform) || !is_old_enough())
}

/// All that a package's own build may install for C and C++.
pub fn requests(package: &Package) -> Vec<Request> {
    let mut requests = Vec::new();
    if may_need_gcc(package) {
        requests.push(gcc::request(package, None));
    }
    if needs_windows_runtime(package) {
        requests.push(windows_runtime());
    }
    requests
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
    /// Installs what the package needs, given the root and the version of its GPU compiler's SDK.
    pub fn prepare(
        package: &Package,
        sdk_root: Option<&Path>,
        sdk_version: Option<&Version>,
        environments: &Environments,
    ) -> Result<Self> {
        let mut host = Self::default();
        let is_native = Platform::host() == Some(package.platform);
        // A distribution's SDK works only with that distribution's own C library.
        let is_tied_to_system = is_native && sdk_root.is_some_and(is_distribution);
        if needs_gcc(package) && !is_tied_to_system {
            match environments.install(&gcc::request(package, sdk_version)) {
                Ok(prefix) => {
                    let gcc = Gcc::open(prefix, package.platform)?;
                    host.runtimes.push(gcc.runtime.clone());
                    host.gcc = Some(gcc);
                }
                // The machine's compiler may do, even under --locked, and the audit tells if it did.
                Err(error) if is_native => {
                    let instead = "this machine's compiler, which may not keep to `floors.glibc`";
                    warn_unlocked(instead, &error);
                }
                Err(error) => return Err(error),
            }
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
pub fn is_distribution(root: &Path) -> bool {
    root == Path::new("/usr") || root == Path::new("/")
}
