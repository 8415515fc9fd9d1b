//! The PC that a package is picked for: this one, or one that is described.

use fatship_gpu::probe::{self, Env, Gpu, Machine};
use fatship_gpu::{Arch, Backend, Catalog, Platform, Version};
use fatship_packaging::Floors;

use crate::{Error, Result, host};

/// The facts that decide which packages run on a PC. One that is unknown rules no package out.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Pc {
    /// The PC's platform, or `None` if no packages are made for it.
    pub platform: Option<Platform>,
    /// Its GPUs and their drivers.
    pub machine: Machine,
    /// Its glibc, libstdc++ and CPU level.
    pub has: Floors,
    /// Its version of macOS, if it is a Mac.
    pub macos: Option<Version>,
    /// Whether `machine` was probed, so that an engine can be tested on its GPU.
    pub probed: bool,
}

impl Pc {
    /// Probes this PC. This loads the HIP runtime and the CUDA driver into this process.
    pub fn probe() -> Self {
        Self {
            platform: Platform::host(),
            machine: probe::system(),
            has: host::floors(),
            macos: host::macos(),
            probed: true,
        }
    }

    /// Describes a PC with these GPUs, each given as an arch or a card's name.
    ///
    /// This process's variables, such as `HIP_VISIBLE_DEVICES`, apply to it. On this PC's
    /// platform it also has this PC's glibc and CPU level; for another PC, set [`Self::has`].
    pub fn described(platform: Platform, gpus: &[impl AsRef<str>]) -> Result<Self> {
        let gpus =
            gpus.iter().map(|name| described_gpu(name.as_ref())).collect::<Result<Vec<_>>>()?;
        let has =
            if Platform::host() == Some(platform) { host::floors() } else { Floors::default() };
        Ok(Self {
            platform: Some(platform),
            machine: Machine::described(platform.os(), &Env::of_process(), gpus),
            has,
            macos: host::macos().filter(|_| Platform::host() == Some(platform)),
            probed: false,
        })
    }

    /// Assumes an NVIDIA driver, given by its own number (`580.65`) or its CUDA version (`13.0`).
    pub fn assume_driver(&mut self, driver: &Version) {
        // Every CUDA version is below this, and every driver's number is above it.
        const LOWEST_DRIVER: u32 = 100;
        let cuda = if driver.major() < LOWEST_DRIVER {
            driver.clone()
        } else {
            Catalog::builtin().cuda_of_driver(driver, self.machine.os)
        };
        self.machine.assume_runtime(Backend::Cuda, Some(cuda));
    }
}

/// The one device that a text names, by card or by arch in any spelling; and the card's name, if it names one.
pub fn one_gpu(text: &str) -> Result<(Arch, Option<&'static str>)> {
    Catalog::builtin().one_device(text).map_err(|error| Error::Description(error.to_string()))
}

fn described_gpu(text: &str) -> Result<Gpu> {
    let (arch, card) = Catalog::builtin().one_device(text).map_err(Error::NotOneGpu)?;
    let mut gpu = Gpu::new(Catalog::builtin(), arch.vendor(), Some(arch), None);
    if let Some(card) = card {
        gpu.name = card.to_owned();
    }
    Ok(gpu)
}
