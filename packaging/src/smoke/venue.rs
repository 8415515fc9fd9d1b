//! Where on this PC a package can be tested.

use std::ffi::OsString;

use fatship_gpu::probe::{self, Choice, Machine, Refusal};
use fatship_gpu::{Backend, Catalog, Os, Platform, Target};

use super::{Record, Wine};
use crate::{HipRuntime, Manifest, Smoke};

/// The best test that a PC can give a package.
#[derive(Debug, Clone)]
pub enum Venue {
    /// On a GPU that the package covers.
    Gpu {
        /// The card's name.
        name: String,
        /// Its physical arch and its driver.
        target: Target,
        /// The variables that lead the engine to this card and its driver.
        env: Vec<(String, OsString)>,
        /// Whether it is a failure to load another runtime than the bundled one.
        own_runtime: bool,
    },
    /// On the CPU.
    Cpu {
        /// Why not on a GPU; `None` for a CPU package.
        why: Option<String>,
        /// Wine, for a Windows package on another system.
        wine: Option<Wine>,
    },
    /// Nowhere: it can only be unpacked.
    Nowhere {
        /// Why.
        why: String,
    },
}

impl Venue {
    /// Chooses. `machine` is called only for a package that might run on a GPU here.
    pub fn choose<'a>(
        manifest: &Manifest,
        machine: impl FnOnce() -> &'a Machine,
        wine: Option<&Wine>,
    ) -> Self {
        let (platform, for_gpu) = (manifest.platform, manifest.backend != Backend::Cpu);
        let smoke = manifest.engine.as_ref().map(|engine| &engine.smoke);
        let nowhere = |why: String| Self::Nowhere { why };
        match wine {
            _ if smoke.is_none() => nowhere("it has no engine".into()),
            _ if smoke == Some(&Smoke::None) => nowhere("its engine has no `smoke` command".into()),
            _ if Platform::host() == Some(platform) && for_gpu => Self::gpu(manifest, machine())
                .unwrap_or_else(|why| Self::Cpu { why: Some(why), wine: None }),
            _ if Platform::host() == Some(platform) => Self::Cpu { why: None, wine: None },
            _ if platform.os() != Os::Windows || std::env::consts::ARCH != "x86_64" => {
                nowhere(format!("this PC is not {platform}"))
            }
            Some(wine) => Self::Cpu {
                why: for_gpu.then(|| "this PC does not run Windows".into()),
                wine: Some(wine.clone()),
            },
            None => nowhere("this PC has neither Windows nor Wine".into()),
        }
    }

    fn gpu(manifest: &Manifest, machine: &Machine) -> Result<Self, String> {
        let backend = manifest.backend;
        if backend.vendor().is_none() {
            return Err(format!("fatship does not look for {backend} devices"));
        }
        let choice =
            machine.choose(Catalog::builtin(), backend, &manifest.images).map_err(|refusal| {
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

    /// On this card, even under an override; an error if there is no runtime to reach it with.
    pub fn on_card(manifest: &Manifest, machine: &Machine, choice: Choice) -> Result<Self, String> {
        let backend = manifest.backend;
        let mut env: Vec<(String, OsString)> =
            choice.env.set.into_iter().map(|(name, value)| (name, value.into())).collect();
        env.extend(
            std::env::var_os(probe::SYSFS_VARIABLE)
                .map(|root| (probe::SYSFS_VARIABLE.to_owned(), root)),
        );
        // The driver belongs to the PC, so the clean environment must still lead to it.
        let variable = if backend == Backend::Cuda {
            probe::CUDA_DRIVER_VARIABLE
        } else {
            probe::HIP_RUNTIME_VARIABLE
        };
        let own_runtime = manifest.policy.hip_runtime == Some(HipRuntime::Bundled);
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
