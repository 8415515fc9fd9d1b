//! The PC that a package is picked for: this one, or one that is described.

use std::collections::BTreeSet;

use fatship_gpu::probe::{self, Env, Gpu, Machine};
use fatship_gpu::{Arch, Backend, Catalog, Meaning, Platform, Version, join};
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
            probed: true,
        }
    }

    /// Describes a PC with these GPUs, each given as an arch or a card's name.
    ///
    /// This process's variables, such as `HIP_VISIBLE_DEVICES`, apply to it.
    pub fn described(platform: Platform, gpus: &[impl AsRef<str>]) -> Result<Self> {
        let gpus =
            gpus.iter().map(|name| described_gpu(name.as_ref())).collect::<Result<Vec<_>>>()?;
        let has =
            if Platform::host() == Some(platform) { host::floors() } else { Floors::default() };
        Ok(Self {
            platform: Some(platform),
            machine: Machine::described(platform.os(), &Env::of_process(), gpus),
            has,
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
    let catalog = Catalog::builtin();
    let (entries, errors) = catalog.parse_list(text);
    let listed = match (errors.first(), text.parse::<Arch>()) {
        (None, _) => entries
            .into_iter()
            .map(|entry| if let Meaning::Archs(archs) = entry.meaning { Some(archs) } else { None })
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default()
            .concat(),
        // A card that is newer than this program may still have code.
        (Some(_), Ok(arch)) if catalog.info(&arch).is_none() => vec![arch],
        (Some(error), _) => return Err(Error::Description(error.to_string())),
    };
    // A device has features, but no suffix and no PTX form.
    let device = |arch: Arch| if let Arch::Amd(_) = arch { arch } else { arch.base() };
    let devices = Vec::from_iter(listed.into_iter().map(device).collect::<BTreeSet<_>>());
    let why = match devices.as_slice() {
        [arch] if catalog.is_generic(arch) => ": it is a target for compilers, not a device".into(),
        [arch] => return Ok((arch.clone(), catalog.card(text).map(|card| card.name))),
        [] => String::new(),
        several => format!(": it stands for {}", join(several)),
    };
    Err(Error::Description(format!(
        "`{text}` is not one GPU{why}; name one card or arch, such as \"RX 6600\" or gfx1032"
    )))
}

fn described_gpu(text: &str) -> Result<Gpu> {
    let (arch, card) = Catalog::builtin().one_device(text).map_err(Error::NotOneGpu)?;
    let mut gpu = Gpu::new(Catalog::builtin(), arch.vendor(), Some(arch), None);
    if let Some(card) = card {
        gpu.name = card.to_owned();
    }
    Ok(gpu)
}
