//! Finds the GPUs of this PC, as the operating system and the runtimes see them.
//!
//! [`system`] and [`Probe::run`] examine the PC, and never fail or print. [`Machine::choose`] and
//! [`Machine::diagnose`] are pure functions of the result.
//!
//! ```
//! use fatship_gpu::{Arch, Backend, Catalog, Image, probe};
//!
//! let package = [Image::from(Arch::amd("gfx1032"))];
//! match probe::system().choose(Catalog::builtin(), Backend::Hip, &package) {
//!     Ok(choice) => println!("launch on {} with {:?}", choice.gpu, choice.env),
//!     Err(refusal) => println!("{refusal}"),
//! }
//! ```

pub mod api;
mod choose;
mod described;
mod details;
#[cfg(any(windows, test))]
mod device_ids;
mod diagnose;
mod environment;
mod folders;
mod intel;
mod loaded;
mod machine;
mod masks;
mod nvml;
mod restart;
mod runtime;
mod sysfs;
#[cfg(test)]
mod tests;
mod vulkan;
mod vulkan_loader;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
mod windows_child;
mod wsl;

use std::path::PathBuf;

pub use choose::{Choice, EnvChange, Refusal};
pub use details::Details;
pub use diagnose::{Cause, Diagnosis};
pub use environment::{Env, override_for, selects_gpu};
pub use folders::is_system_folder;
pub use loaded::loaded_libraries;
pub use machine::{Gpu, KfdNode, Machine, PciAddress, Runtime, RuntimeDevice};
pub use restart::{replace_process, restarted};
pub use vulkan::{VULKAN_SELECT_VARIABLE, Vulkan, VulkanDevice, VulkanKind};

use crate::{Backend, Catalog, Os, Vendor};

/// The variable that names the sysfs root, for a container that mounts it elsewhere.
pub const SYSFS_VARIABLE: &str = "FATSHIP_SYSFS";
/// The variable that names the HIP runtime's file. If it is set, no other file is tried.
pub const HIP_RUNTIME_VARIABLE: &str = "FATSHIP_HIP_RUNTIME";
/// The variable that names the CUDA driver's file. If it is set, no other file is tried.
pub const CUDA_DRIVER_VARIABLE: &str = "FATSHIP_CUDA_DRIVER";

/// The PCI classes of display controllers and of accelerators.
const GPU_CLASSES: [u32; 2] = [0x03, 0x12];

/// Probes this PC. Its HIP runtime and CUDA driver stay loaded until the process ends.
pub fn system() -> Machine {
    Probe::host().run()
}

/// The settings of a probe.
#[derive(Debug, Clone)]
pub struct Probe {
    /// The operating system whose rules apply to the variables and to library names.
    pub os: Os,
    /// The root of sysfs.
    pub sysfs: PathBuf,
    /// The device file that HIP needs on Linux, if it is to be checked.
    pub kfd_device: Option<PathBuf>,
    /// The environment variables. A runtime that is loaded ignores these and reads the process's
    /// own.
    pub env: Env,
    /// A package's folder. A runtime that it bundles is tried before the system's.
    pub package: Option<PathBuf>,
    /// The backends whose runtimes are loaded.
    pub backends: Vec<Backend>,
}

impl Probe {
    /// The settings for this PC and this process's environment, with both runtimes.
    pub fn host() -> Self {
        let env = Env::of_process();
        let moved = env.path(SYSFS_VARIABLE);
        Self {
            os: match std::env::consts::OS {
                "windows" => Os::Windows,
                "macos" => Os::Macos,
                _ => Os::Linux,
            },
            // If sysfs is another system's, this system's /dev/kfd says nothing about its GPUs.
            kfd_device: moved.is_none().then(|| "/dev/kfd".into()),
            sysfs: moved.unwrap_or_else(|| "/sys".into()),
            env,
            package: None,
            backends: vec![Backend::Hip, Backend::Cuda],
        }
    }

    /// Probes the PC. Anything that cannot be read is listed in [`Machine::notes`].
    pub fn run(&self) -> Machine {
        let catalog = Catalog::builtin();
        let mut machine = Machine::new(self.os, self.env.gpu_variables(self.os));
        // With no value here, `Machine::vulkan` asks the loader when it is first called.
        machine.vulkan.take();
        match self.os {
            Os::Linux => sysfs::read(catalog, self, &mut machine),
            #[cfg(windows)]
            Os::Windows => windows::read(catalog, &mut machine),
            _ => {}
        }
        environment::apply(&mut machine);
        for &vendor in Vendor::ALL.iter().filter(|v| self.backends.contains(&v.backend())) {
            let expected = machine.expected_devices(catalog, vendor);
            let runtimes =
                loaded::record(|| runtime::search(self, vendor, expected, &mut machine.notes));
            machine.add_runtimes(catalog, vendor, runtimes);
        }
        machine.wsl_problem = wsl::problem(self, &machine);
        machine.notes.extend(machine.wsl_problem.clone());
        machine
    }

    /// The variable that tells the loader where to search: `LD_LIBRARY_PATH`, or on Windows `PATH`.
    pub fn library_path_variable(&self) -> &'static str {
        if self.os == Os::Windows { "PATH" } else { "LD_LIBRARY_PATH" }
    }

    /// The folders that the user has listed in [`Self::library_path_variable`].
    pub fn library_path(&self) -> Vec<PathBuf> {
        let listed = self.env.path(self.library_path_variable()).unwrap_or_default();
        std::env::split_paths(&listed).filter(|folder| folder.is_absolute()).collect()
    }

    /// The first file of a vendor's runtime that [`Self::run`] would try by its full path. Nothing
    /// is loaded to find it.
    pub fn first_runtime_file(&self, vendor: Vendor) -> Option<PathBuf> {
        let mut files = runtime::candidates(self, vendor).into_iter().map(|found| found.file);
        files.find(|file| file.is_absolute() && file.is_file())
    }
}
