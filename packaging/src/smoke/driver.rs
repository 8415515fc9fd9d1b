//! Lets an engine in the clean environment reach this PC's GPU driver, as the probe did.
//!
//! The engine gets the driver's settings and a folder of links to the driver's libraries. It never
//! gets the folders that those are in: an SDK's folder also has the libraries that a package must
//! carry, and a package that lacks one would pass its test.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use fatship_gpu::probe::{self, Probe};
use fatship_gpu::{Backend, Platform};

use super::TestDevice;
use super::driver_names::{is_driver_library, is_hip_runtime, is_hip_runtime_part};
use super::driver_settings::is_driver_setting;
use crate::{Manifest, folder};

/// The variables that name a ROCm. The system's runtime may look for its own parts under them.
const ROCM_ROOTS: [&str; 2] = ["ROCM_PATH", "HIP_PATH"];

/// Gives a command the driver and, if the test is on a GPU, the variables that select that GPU.
pub fn provide_to(
    command: &mut Command,
    manifest: &Manifest,
    test_device: &TestDevice,
    home: &Path,
) -> io::Result<()> {
    let (selection, own_runtime) = match test_device {
        TestDevice::Gpu { env, own_runtime, .. } => (Some(env.as_slice()), *own_runtime),
        _ => (None, true),
    };
    if manifest.backend != Backend::Cpu && Platform::host() == Some(manifest.platform) {
        for (name, value) in env::vars_os() {
            let Some(name) = name.to_str() else { continue };
            let is_replaced = selection.is_some() && probe::selects_gpu(&name.to_ascii_uppercase());
            if is_driver_setting(name, &value) && !is_replaced {
                command.env(name, value);
            }
        }
        Driver::find(manifest, selection, own_runtime).provide_to(command, home)?;
    }
    command.envs(selection.unwrap_or_default().iter().cloned());
    Ok(())
}

/// The part of this PC's GPU software that a package may lean on.
struct Driver<'a> {
    manifest: &'a Manifest,
    /// The system's runtime, unless the package bundles its own.
    runtime: Option<PathBuf>,
    /// The libraries that the system's runtime loaded, unless the engine must use its own runtime.
    loaded: BTreeSet<PathBuf>,
}

impl<'a> Driver<'a> {
    fn find(
        manifest: &'a Manifest,
        selection: Option<&[(String, OsString)]>,
        own_runtime: bool,
    ) -> Self {
        if manifest.policy.bundles_hip_runtime() {
            let loaded = if own_runtime { BTreeSet::new() } else { probe::loaded_libraries() };
            return Self { manifest, runtime: None, loaded };
        }
        let Some(vendor) = manifest.backend.vendor() else {
            return Self { manifest, runtime: None, loaded: BTreeSet::new() };
        };
        let names_runtime =
            |name: &str| [probe::HIP_RUNTIME_VARIABLE, probe::CUDA_DRIVER_VARIABLE].contains(&name);
        let runtime = match selection.into_iter().flatten().find(|(name, _)| names_runtime(name)) {
            Some((_, file)) => Some(PathBuf::from(file)),
            None => Probe::host().first_runtime_file(vendor),
        };
        Self { manifest, runtime, loaded: probe::loaded_libraries() }
    }

    fn provide_to(&self, command: &mut Command, home: &Path) -> io::Result<()> {
        if self.uses_system_hip() {
            for variable in ROCM_ROOTS {
                if let Some(root) = env::var_os(variable).filter(|root| Path::new(root).is_dir()) {
                    command.env(variable, std::path::absolute(root)?);
                }
            }
        }
        let preloaded = self.preloaded();
        if !preloaded.is_empty() {
            command.env("LD_PRELOAD", preloaded.join(":"));
        }

        let libraries = self.libraries();
        if libraries.is_empty() {
            return Ok(());
        }
        let dir = std::path::absolute(home)?.join("driver");
        fs_err::create_dir_all(&dir)?;
        for (name, file) in libraries.into_iter().chain(self.folders_beside_runtime()) {
            // The bench runs in the folder that the selftest has used.
            if !dir.join(&name).exists() {
                link(&file, &dir.join(name))?;
            }
        }
        let variable = Probe::host().library_path_variable();
        let earlier = command.get_envs().find(|(name, _)| *name == variable);
        let earlier = earlier.and_then(|(_, value)| value).map(env::split_paths);
        let folders = earlier.into_iter().flatten().chain([dir.clone()]);
        let Ok(value) = env::join_paths(folders) else {
            return Err(io::Error::other(format!(
                "{} cannot be on {variable}, since its path has that list's separator; \
                 use a folder whose path has none",
                dir.display()
            )));
        };
        command.env(variable, value);
        Ok(())
    }

    fn uses_system_hip(&self) -> bool {
        self.manifest.backend == Backend::Hip && self.runtime.is_some()
    }

    /// The subfolders of the runtime's folder, by name. The runtime may open a file relative to its
    /// own path, which in the test is its link's. Windows cannot link a folder without a privilege.
    fn folders_beside_runtime(&self) -> Vec<(String, PathBuf)> {
        let Some(dir) = self.runtime.as_deref().and_then(Path::parent) else { return Vec::new() };
        if !cfg!(unix) || !self.uses_system_hip() || probe::is_system_folder(dir) {
            return Vec::new();
        }
        let subfolders = folder::children(dir).into_iter().filter(|path| path.is_dir());
        subfolders.map(|path| (folder::name_of(&path), path)).collect()
    }

    /// The entries of `LD_PRELOAD` that are the driver's.
    fn preloaded(&self) -> Vec<String> {
        let listed = env::var("LD_PRELOAD").unwrap_or_default();
        let is_drivers = |entry: &&str| {
            let name = Path::new(entry).file_name().and_then(OsStr::to_str);
            name.is_some_and(|name| self.may_use(name) && self.is_known_by_name(name))
        };
        listed.split([':', ' ']).filter(is_drivers).map(str::to_owned).collect()
    }

    /// Each library that the engine gets, by the name that the loader asks for.
    fn libraries(&self) -> BTreeMap<String, PathBuf> {
        let mut libraries = BTreeMap::new();
        for folder in self.folders() {
            // The loader passes over a folder that it cannot read, too.
            for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
                let Ok(name) = entry.file_name().into_string() else { continue };
                let file = entry.path();
                let is_drivers = self.is_known_by_name(&name) || self.was_loaded(&file);
                if is_drivers && self.may_use(&name) && file.is_file() {
                    libraries.entry(name).or_insert(file);
                }
            }
        }
        libraries
    }

    /// The folders with parts of the driver that a clean environment's loader may not search.
    fn folders(&self) -> Vec<PathBuf> {
        let folder_of = |file: &PathBuf| {
            let folder = file.parent().filter(|folder| !probe::is_system_folder(folder))?;
            folder.is_absolute().then(|| folder.to_owned())
        };
        let mut folders: Vec<PathBuf> = self.runtime.iter().filter_map(folder_of).collect();
        let mut listed = Probe::host().library_path();
        // System32 is on the clean environment's PATH already.
        listed.retain(|folder| !cfg!(windows) || !probe::is_system_folder(folder));
        folders.extend(listed);
        if self.runtime.is_some() {
            folders.extend(self.loaded.iter().filter_map(folder_of).collect::<BTreeSet<_>>());
        }
        folders
    }

    fn is_known_by_name(&self, name: &str) -> bool {
        is_driver_library(name)
            || (self.uses_system_hip() && is_hip_runtime_part(name))
            || self.manifest.policy.lists_as_system(name)
    }

    fn was_loaded(&self, file: &Path) -> bool {
        !self.loaded.is_empty() && file.canonicalize().is_ok_and(|real| self.loaded.contains(&real))
    }

    /// Whether a library would not take the place of one that the package has or promises.
    fn may_use(&self, name: &str) -> bool {
        let bundles_runtime = self.manifest.policy.bundles_hip_runtime();
        let is_carried =
            self.manifest.files.iter().any(|file| Path::new(&file.path).ends_with(name));
        !(is_carried || (bundles_runtime && is_hip_runtime(name)))
    }
}

#[cfg(unix)]
fn link(file: &Path, link: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(file, link)
}

/// A symbolic link needs a privilege on Windows, and a hard link needs the same drive.
#[cfg(not(unix))]
fn link(file: &Path, link: &Path) -> io::Result<()> {
    fs_err::hard_link(file, link).or_else(|_| fs_err::copy(file, link).map(drop))
}
