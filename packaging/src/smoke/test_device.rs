//! Chooses the device of this PC on which a package is tested.

use std::ffi::OsString;

use fatship_gpu::probe::{self, Choice, Machine, Refusal};
use fatship_gpu::{Backend, Catalog, Os, Platform, Target};

use super::{Record, VulkanChoice, Wine};
use crate::{Manifest, Smoke};

/// The device on which a package is tested.
#[derive(Debug, Clone)]
pub enum TestDevice {
    /// On a GPU that the package covers.
    Gpu {
        /// The card's name.
        name: String,
        /// Its physical arch and its driver.
        target: Target,
        /// The variables that make the engine use this card and its driver.
        env: Vec<(String, OsString)>,
        /// Whether it is a failure to load another runtime than the bundled one.
        own_runtime: bool,
    },
    /// On the CPU.
    Cpu {
        /// Why the test is not on a GPU, or `None` for a package that is made for the CPU.
        why: Option<String>,
        /// Wine, for a Windows package on another system.
        wine: Option<Wine>,
    },
    /// On no device: the package can only be unpacked.
    Nowhere {
        /// The reason.
        why: String,
    },
}

impl TestDevice {
    /// What an engine may call the card, if this is one.
    pub(super) fn card_names(&self, catalog: &Catalog) -> Vec<String> {
        let Self::Gpu { name, target, own_runtime, .. } = self else { return Vec::new() };
        let mut names = vec![name.clone()];
        // Beside a bundled runtime, the PC may have none that could tell the card's own name.
        if *own_runtime && let Some(info) = catalog.info(&target.arch) {
            names.extend(info.card_names().into_iter().map(str::to_owned));
        }
        names.retain(|name| !name.trim().is_empty());
        names
    }

    /// Chooses the best device that this PC has for a package. `machine` is called only if the
    /// package might run on a GPU here.
    pub fn choose<'a>(
        manifest: &Manifest,
        machine: impl FnOnce() -> &'a Machine,
        wine: Option<&Wine>,
    ) -> Self {
        let nowhere = |why: &str| Self::Nowhere { why: why.to_owned() };
        let Some(engine) = &manifest.engine else { return nowhere("it has no engine") };
        if engine.smoke == Smoke::None {
            return nowhere("its engine has no `smoke` command");
        }
        let platform = manifest.platform;
        let for_gpu = manifest.backend != Backend::Cpu;
        if Platform::host() == Some(platform) {
            if !for_gpu {
                return Self::Cpu { why: None, wine: None };
            }
            return match Self::gpu(manifest, machine()) {
                Ok(gpu) => gpu,
                Err(why) => Self::Cpu { why: Some(why), wine: None },
            };
        }
        if platform.os() != Os::Windows || std::env::consts::ARCH != "x86_64" {
            return nowhere(&format!("this PC is not {platform}"));
        }
        let Some(wine) = wine else { return nowhere("this PC has neither Windows nor Wine") };
        let why = for_gpu.then(|| "this PC does not run Windows".to_owned());
        Self::Cpu { why, wine: Some(wine.clone()) }
    }

    fn gpu(manifest: &Manifest, machine: &Machine) -> Result<Self, String> {
        let backend = manifest.backend;
        if backend == Backend::Vulkan {
            // A `VulkanChoice` runs the test on a device. This type has no way to name one.
            let why = VulkanChoice::for_test(manifest, machine).err();
            return Err(why.unwrap_or_else(|| "this test uses no Vulkan device".into()));
        }
        if backend.vendor().is_none() {
            return Err(format!("fatship does not look for {backend} devices"));
        }
        let choice =
            machine.choose(&manifest.catalog(), backend, &manifest.images).map_err(|refusal| {
                match refusal {
                    Refusal::Uncovered { gpu, has, .. } => {
                        format!(
                            "this PC has {gpu}, and the package has code for {} only",
                            fatship_gpu::join(has)
                        )
                    }
                    other => other.to_string(),
                }
            })?;
        if manifest
            .engine
            .as_ref()
            .is_some_and(|engine| matches!(engine.smoke, Smoke::Command { gpu: None, .. }))
        {
            return Err("its `smoke` has no `gpu` command".into());
        }
        if choice.overridden {
            return Err(format!(
                "{} is covered only under HSA_OVERRIDE_GFX_VERSION, which proves nothing",
                choice.gpu
            ));
        }
        Self::on_card(manifest, machine, choice)
    }

    /// The test device for this card, even if it is covered only under an override. Fails if there
    /// is no runtime for it.
    pub fn on_card(manifest: &Manifest, machine: &Machine, choice: Choice) -> Result<Self, String> {
        let backend = manifest.backend;
        let mut env: Vec<(String, OsString)> =
            choice.env.set.into_iter().map(|(name, value)| (name, value.into())).collect();
        if let Some(root) = std::env::var_os(probe::SYSFS_VARIABLE) {
            env.push((probe::SYSFS_VARIABLE.to_owned(), root));
        }
        // The driver is the PC's and not the package's, so the clean environment must still point
        // to it.
        let variable = if backend == Backend::Cuda {
            probe::CUDA_DRIVER_VARIABLE
        } else {
            probe::HIP_RUNTIME_VARIABLE
        };
        let own_runtime = manifest.policy.bundles_hip_runtime();
        match machine.runtime(backend) {
            _ if own_runtime => {}
            Some(runtime) => env.push((variable.to_owned(), runtime.path.clone().into())),
            None => {
                return Err(format!(
                    "this PC has {} but no {} runtime",
                    choice.gpu,
                    backend.name().to_uppercase()
                ));
            }
        }
        Ok(Self::Gpu { name: choice.gpu.name, target: choice.target, env, own_runtime })
    }

    /// Whether a run here would show something that an earlier one, of the same archive, has not.
    pub fn adds_to(&self, earlier: &Record) -> bool {
        match self {
            Self::Gpu { .. } => true,
            Self::Cpu { wine, .. } => {
                let on_emulated_cpu = earlier.emulator.is_some() && earlier.arch.is_none();
                earlier.device.is_none() || on_emulated_cpu || (earlier.wine && wine.is_none())
            }
            Self::Nowhere { .. } => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beside_a_bundled_runtime_a_card_may_have_any_name_of_its_arch() {
        let names = |own_runtime| {
            let target = Target::from("gfx1032".parse::<fatship_gpu::Arch>().unwrap());
            let name = "RX 6600-class GPU".to_owned();
            let device = TestDevice::Gpu { name, target, env: Vec::new(), own_runtime };
            device.card_names(Catalog::builtin())
        };
        assert_eq!(names(false), ["RX 6600-class GPU"]);
        assert!(names(true).iter().any(|name| name == "RX 6650 XT"));
    }
}
