//! SYCL's CPU device, on which a SYCL engine's kernels run where there is no Intel GPU.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// An OpenCL driver for the CPU, lent to an engine as a PC lends it a GPU's driver.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CpuDevice {
    /// The driver's library.
    pub driver: PathBuf,
    /// Libraries that the driver needs and the system may lack, such as OpenCL's loader.
    pub libraries: Vec<PathBuf>,
}

impl CpuDevice {
    /// A driver that needs nothing more.
    pub fn new(driver: PathBuf) -> Self {
        Self { driver, libraries: Vec::new() }
    }

    /// Leads a command to this device and to no other.
    pub(super) fn lend(&self, command: &mut Command, home: &Path) -> io::Result<()> {
        // Not the SDK's own folder, or a package that lacks one of its libraries would pass.
        let dir = home.join("cpu-device");
        fs_err::create_dir_all(&dir)?;
        for library in &self.libraries {
            fs_err::copy(library, dir.join(library.file_name().unwrap_or_default()))?;
        }
        // Of the two OpenCL loaders, each reads one of these.
        command.env("OCL_ICD_VENDORS", &self.driver).env("OCL_ICD_FILENAMES", &self.driver);
        command.env("LD_LIBRARY_PATH", dir).env("ONEAPI_DEVICE_SELECTOR", "opencl:cpu");
        Ok(())
    }
}
