//! SYCL's CPU device, on which a SYCL engine's kernels run where there is no Intel GPU.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// An OpenCL driver for the CPU. An engine gets it from outside its package, like a GPU's driver.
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

    /// Makes a command use this device and no other.
    pub(super) fn provide_to(&self, command: &mut Command, home: &Path) -> io::Result<()> {
        // The libraries are copied. With the SDK's own folder on the search path, a package that
        // lacks one of the SDK's libraries would pass the test.
        let dir = home.join("cpu-device");
        fs_err::create_dir_all(&dir)?;
        for library in &self.libraries {
            fs_err::copy(library, dir.join(library.file_name().unwrap_or_default()))?;
        }
        // There are two OpenCL loaders, and each reads one of these variables.
        command.env("OCL_ICD_VENDORS", &self.driver).env("OCL_ICD_FILENAMES", &self.driver);
        command.env("LD_LIBRARY_PATH", dir).env("ONEAPI_DEVICE_SELECTOR", "opencl:cpu");
        Ok(())
    }
}
