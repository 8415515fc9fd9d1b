//! Locked sets of conda-forge packages, installed in the user's cache.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use fatship_gpu::Version;

use super::conda;
use super::lock::{self, Environment, Lock};
use crate::matrix::{Toolchain, ToolchainKind};
use crate::problem::Problems;
use crate::{files, ui};

pub const DEFAULT_LLVM: u32 = 22;
/// Written last, so that an interrupted install is never used.
pub const COMPLETE: &str = ".fatship-complete";

/// Packages to install together, as conda match specs.
#[derive(Default)]
pub struct Request {
    pub name: String,
    pub specs: Vec<String>,
    /// Specs that are left out if the channel cannot meet them, as a partial mirror may not.
    pub optional: Vec<String>,
    /// Specs that a package must meet if it is installed at all.
    pub constraints: Vec<String>,
    /// Whether they are Windows' packages, whatever the host.
    pub for_windows: bool,
}

impl Request {
    pub fn new(name: &str, version: &Version, packages: &[&str]) -> Self {
        let specs = packages.iter().map(|package| format!("{package} {version}.*")).collect();
        Self { name: format!("{name}-{version}"), specs, ..Self::default() }
    }

    /// What to install for a toolchain, if conda-forge has its kind.
    pub fn compiler(toolchain: &Toolchain) -> Option<Self> {
        match (toolchain.kind, toolchain.version.clone()) {
            (ToolchainKind::Llvm, version) => {
                let version = version.unwrap_or_else(|| Version::new(&[DEFAULT_LLVM]));
                Some(Self::new("llvm", &version, &[&format!("clang-{}", version.major()), "lld"]))
            }
            (ToolchainKind::Cuda, Some(version)) => {
                let mut cuda = Self::new("cuda", &version, &["cuda-nvcc-tools", "cuda-nvcc-impl"]);
                // A library has versions of its own, and follows the toolkit's through nvcc.
                for library in &toolchain.libraries {
                    cuda.name += &format!("-{library}");
                    cuda.specs.push(format!("lib{library}-dev"));
                }
                // Projects that link these mostly call the driver too: its NVML, and its stub.
                if !toolchain.libraries.is_empty() {
                    cuda.optional.push(format!("cuda-nvml-dev {version}.*"));
                    if cfg!(target_os = "linux") {
                        cuda.specs.push(format!("cuda-driver-dev {version}.*"));
                    }
                }
                Some(cuda)
            }
            (ToolchainKind::Oneapi, Some(version)) => {
                // `dpcpp_linux-64` would add a GCC whose libstdc++ few users have.
                let package =
                    if cfg!(windows) { "dpcpp_impl_win-64" } else { "dpcpp_impl_linux-64" };
                let mut oneapi = Self::new("oneapi", &version, &[package]);
                // SYCL's runtime leads to libxml2, whose usual build would put ICU in every package.
                oneapi.constraints.push("icu <0".into());
                Some(oneapi)
            }
            _ => None,
        }
    }
}

/// A project's lock file, and what the command line allows.
pub struct Environments {
    path: PathBuf,
    lock: Mutex<Lock>,
    pub offline: bool,
    pub locked: bool,
}

impl Environments {
    pub fn open(project: &Path, offline: bool, locked: bool) -> Result<Self> {
        let path = project.join(lock::NAME);
        Ok(Self { lock: Lock::read(&path)?.into(), path, offline, locked })
    }

    /// What is locked under a name for this kind of host.
    pub fn entry(&self, name: &str) -> Option<Environment> {
        let lock = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        lock.find(name, conda::host().ok()?.as_str()).cloned()
    }

    /// Writes entries into the lock, and removes this host's whose names are outdated.
    pub fn record(
        &self,
        entries: &[Environment],
        is_outdated: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let lock = Lock::record(&self.path, entries, is_outdated)?;
        *self.lock.lock().unwrap_or_else(PoisonError::into_inner) = lock;
        Ok(())
    }

    /// The folder of the locked build, if it is installed.
    pub fn installed(&self, request: &Request) -> Option<PathBuf> {
        let prefix = files::toolchains_dir().ok()?.join(self.entry(&request.name)?.folder());
        prefix.join(COMPLETE).exists().then_some(prefix)
    }

    pub fn may_install(&self, request: &Request) -> Result<()> {
        self.allows(self.entry(&request.name).is_some(), &request.name)
    }

    /// Whether the command line lets `name` be installed, given whether the lock has it.
    pub fn allows(&self, in_lock: bool, name: &str) -> Result<()> {
        if self.locked && !in_lock {
            bail!("{} has no {name} for this kind of host", lock::NAME);
        }
        if self.offline {
            bail!("{name} is not installed, and --offline was given");
        }
        Ok(())
    }

    /// Locks a request if it is not locked, or with `update`, afresh.
    pub fn pin(&self, request: &Request, update: bool) -> Result<Environment> {
        if let Some(entry) = self.entry(&request.name).filter(|_| !update) {
            return Ok(entry);
        }
        ui::step("Locking", format_args!("{} in {}", request.name, lock::NAME));
        let packages = conda::solve(request, &files::toolchains_dir()?)
            .with_context(|| format!("cannot get {} from conda-forge", request.name))?;
        let entry =
            Environment { name: request.name.clone(), host: conda::host()?.to_string(), packages };
        self.record(std::slice::from_ref(&entry), |_| false)?;
        Ok(entry)
    }

    /// The folder of the locked build, after locking and installing it as needed.
    pub fn install(&self, request: &Request) -> Result<PathBuf> {
        if let Some(prefix) = self.installed(request) {
            return Ok(prefix);
        }
        self.may_install(request)?;
        let entry = self.pin(request, false)?;
        let root = files::toolchains_dir()?;
        let prefix = root.join(entry.folder());
        let _guard = files::lock(&root.join(format!("{}.lock", entry.folder())), &request.name)?;
        if !prefix.join(COMPLETE).exists() {
            // Packages have their folder written into them, so they cannot be installed aside and moved.
            if prefix.exists() {
                fs_err::remove_dir_all(&prefix)?;
            }
            let size = ui::megabytes(entry.packages.iter().map(|package| package.size).sum());
            let (name, place) = (&request.name, prefix.display());
            ui::step("Installing", format_args!("{name} from conda-forge ({size}) into {place}"));
            conda::install(request, &entry.packages, &prefix, &root)
                .with_context(|| format!("cannot install {}", request.name))?;
            files::write(&prefix.join(COMPLETE), b"")?;
        }
        Ok(prefix)
    }

    /// The locked install; or, unless `--locked`, nothing and a warning that says what is used instead.
    pub fn install_or_warn(&self, request: &Request, instead: &str) -> Result<Option<PathBuf>> {
        match self.install(request) {
            Err(error) if !self.locked => {
                warn_unlocked(instead, &error);
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

pub fn warn_unlocked(instead: &str, error: &anyhow::Error) {
    let why = Problems::of(error);
    ui::warn(format_args!("using {instead}. The locked build is not used: {why}"));
}

/// Every environment that is installed, whichever project locked it.
pub fn all_installed() -> Vec<PathBuf> {
    let folders = files::toolchains_dir().map(|root| files::children(&root)).unwrap_or_default();
    folders.into_iter().filter(|prefix| prefix.join(COMPLETE).exists()).collect()
}
