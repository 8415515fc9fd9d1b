//! What an engine gets in place of a GPU's driver, on a PC that has none.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use fatship_gpu::Backend;

/// NVIDIA's management library, which is part of the driver, and the toolkit's stub of it.
const NVML: &str = "libnvidia-ml.so.1";
const NVML_STUB: &str = "libnvidia-ml.so";

/// The names by which a Linux program may import a backend's driver, with the main library first.
pub(super) fn driver_libraries(backend: Backend) -> Option<&'static [&'static str]> {
    match backend {
        Backend::Cuda => Some(&["libcuda.so.1", NVML]),
        Backend::Vulkan => Some(&["libvulkan.so.1"]),
        _ => None,
    }
}

/// For SYCL, an OpenCL driver for the CPU. For CUDA, the toolkit's stub of the driver, and for Vulkan
/// the SDK's loader, which only let an engine start. An engine gets it from outside its package.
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

    /// Lets a command load this as the driver `name`, after the libraries that it has been given.
    pub(super) fn provide_as(
        &self,
        name: &str,
        command: &mut Command,
        home: &Path,
    ) -> io::Result<()> {
        let dir = home.join("driver-stub");
        fs_err::create_dir_all(&dir)?;
        fs_err::copy(&self.driver, dir.join(name))?;
        let nvml = self.driver.with_file_name(NVML_STUB);
        if nvml.is_file() {
            fs_err::copy(nvml, dir.join(NVML))?;
        }
        let given = command.get_envs().find(|(name, _)| *name == "LD_LIBRARY_PATH");
        let given = given.and_then(|(_, list)| list).into_iter().flat_map(std::env::split_paths);
        let list = std::env::join_paths(given.chain([dir])).map_err(io::Error::other)?;
        command.env("LD_LIBRARY_PATH", list);
        Ok(())
    }

    /// Makes a command use this SYCL device and no other.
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
