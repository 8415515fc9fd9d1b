//! What is in this PC: its GPUs, as the operating system and the runtimes see them.
//!
//! [`system`] and [`Probe::run`] look, and never fail or print. [`Machine::choose`] and
//! [`Machine::diagnose`] are pure functions of what they found.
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
mod machine;
mod nvml;
mod restart;
mod runtime;
mod sysfs;
#[cfg(test)]
mod tests;
#[cfg(windows)]
mod windows;

use std::path::PathBuf;

pub use choose::{Choice, EnvChange, Refusal};
pub use details::Details;
pub use diagnose::{Cause, Diagnosis};
pub use environment::{Env, override_for};
pub use machine::{Gpu, KfdNode, Machine, PciAddress, Runtime, RuntimeDevice};
pub use restart::restarted;

use crate::{Backend, Catalog, Os, Vendor};

/// Moves the sysfs root, for a container that mounts it elsewhere.
pub const SYSFS_VARIABLE: &str = "FATSHIP_SYSFS";
/// Names the HIP runtime's file, in place of the search.
pub const HIP_RUNTIME_VARIABLE: &str = "FATSHIP_HIP_RUNTIME";
/// Names the CUDA driver's file, in place of the search.
pub const CUDA_DRIVER_VARIABLE: &str = "FATSHIP_CUDA_DRIVER";

/// The PCI classes of display controllers and of accelerators.
const GPU_CLASSES: [u32; 2] = [0x03, 0x12];

/// Looks at this PC, and loads its HIP runtime and CUDA driver for good.
pub fn system() -> Machine {
    Probe::host().run()
}

/// Where a probe looks.
#[derive(Debug, Clone)]
pub struct Probe {
    /// Whose rules apply to the variables and to library names.
    pub os: Os,
    /// The root of sysfs.
    pub sysfs: PathBuf,
    /// The device file that HIP needs on Linux, if it is to be checked.
    pub kfd_device: Option<PathBuf>,
    /// The variables. A runtime that is loaded reads the process's own, whatever stands here.
    pub env: Env,
    /// A package's folder. A runtime that it bundles is tried before the system's.
    pub package: Option<PathBuf>,
    /// The backends whose runtimes are loaded.
    pub backends: Vec<Backend>,
}

impl Probe {
    /// This PC and this process's environment, with both runtimes.
    pub fn host() -> Self {
        let env = Env::of_process();
        let moved = env.path(SYSFS_VARIABLE);
        Self {
            os: match std::env::consts::OS {
                "windows" => Os::Windows,
                "macos" => Os::Macos,
                _ => Os::Linux,
            },
            // A sysfs from elsewhere says nothing about this /dev.
            kfd_device: moved.is_none().then(|| "/dev/kfd".into()),
            sysfs: moved.unwrap_or_else(|| "/sys".into()),
            env,
            package: None,
            backends: vec![Backend::Hip, Backend::Cuda],
        }
    }

    /// Looks. What cannot be read becomes a note.
    pub fn run(&self) -> Machine {
        let catalog = Catalog::builtin();
        let mut machine = Machine::new(self.os, self.env.gpu_variables(self.os));
        match self.os {
            Os::Linux => sysfs::read(catalog, self, &mut machine),
            #[cfg(windows)]
            Os::Windows => windows::read(catalog, &mut machine),
            _ => {}
        }
        environment::apply(&mut machine);
        for &vendor in Vendor::ALL.iter().filter(|v| self.backends.contains(&v.backend())) {
            let runtimes = runtime::search(self, vendor, &mut machine.notes);
            machine.add_runtimes(catalog, vendor, runtimes);
        }
        machine
    }
}
