//! Which GPU a package should run on, and the environment that puts it there.

use std::collections::BTreeMap;
use std::fmt;
use std::process::Command;

use serde::Serialize;

use super::environment::{self, CUDA_ORDER, CUDA_VISIBLE, HIP_VISIBLE, ROCR_VISIBLE};
use super::machine::maker;
use super::{Gpu, Machine};
use crate::{Arch, Backend, Catalog, Fit, Image, Mismatch, Target, Vendor, join};

/// A GPU that a package covers.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// Its index in [`Machine::gpus`].
    pub index: usize,
    /// The GPU. The runtime need not see it: [`Machine::diagnose`] says why not.
    pub gpu: Gpu,
    /// What the runtime will take it for under [`Self::env`].
    pub target: Target,
    /// The image that will run.
    pub image: Image,
    /// How that image fits.
    pub fit: Fit,
    /// Whether it is covered only under an override. Such a run is evidence for neither arch.
    pub overridden: bool,
    /// What makes it the runtime's only device.
    pub env: EnvChange,
}

/// Changes to an environment. They do the same to the probed one as to an empty one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct EnvChange {
    /// Variables to set.
    pub set: BTreeMap<String, String>,
    /// Variables to remove.
    pub unset: Vec<String>,
}

impl EnvChange {
    /// Makes the changes for a program that is about to start.
    pub fn apply(&self, command: &mut Command) {
        for name in &self.unset {
            command.env_remove(name);
        }
        command.envs(&self.set);
    }
}

/// `ROCR_VISIBLE_DEVICES=1, no HSA_OVERRIDE_GFX_VERSION`.
impl fmt::Display for EnvChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = self.set.iter().map(|(name, value)| format!("{name}={value}"));
        f.write_str(&join(set.chain(self.unset.iter().map(|name| format!("no {name}")))))
    }
}

/// Why a package has no GPU to run on. Each reads as one line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", crate::with_fix(self.problem(), self.fix()))]
#[non_exhaustive]
pub enum Refusal {
    /// The PC has no GPU for this backend.
    NoGpu {
        /// The package's backend.
        backend: Backend,
    },
    /// The package covers a GPU, but a variable hides it.
    Hidden {
        /// The GPU.
        gpu: Box<Gpu>,
        /// The variable.
        variable: String,
        /// Its value.
        value: String,
    },
    /// The package has no code for the GPU.
    Uncovered {
        /// The GPU.
        gpu: Box<Gpu>,
        /// Its arch.
        arch: Arch,
        /// The package's archs.
        has: Vec<Arch>,
    },
    /// The package has code for the chip, but the driver or a feature rules it out.
    Mismatch {
        /// The GPU.
        gpu: Box<Gpu>,
        /// The nearest miss.
        mismatch: Box<Mismatch>,
    },
    /// Neither the system nor a runtime says what the GPU is.
    UnknownArch {
        /// The GPU.
        gpu: Box<Gpu>,
    },
}

impl Refusal {
    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        match self {
            Self::NoGpu { backend } => {
                format!("this PC has no {} GPU", backend.vendor().map_or(backend.name(), maker))
            }
            Self::Hidden { gpu, variable, value } => {
                format!("{gpu} is hidden by {variable}={value}")
            }
            Self::Uncovered { gpu, has, .. } => {
                let archs = if has.is_empty() { "no GPU".to_owned() } else { join(has) };
                format!("{gpu} cannot run this package, which has code for {archs}")
            }
            Self::Mismatch { gpu, mismatch } => {
                format!("{gpu} cannot run this package: {mismatch}")
            }
            Self::UnknownArch { gpu } => format!(
                "cannot tell the arch of {}: no runtime lists it and its PCI id is new",
                gpu.name
            ),
        }
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::NoGpu { .. } => return None,
            Self::Hidden { .. } => "unset that variable, or add the card to it",
            Self::Uncovered { arch, .. } => &format!("build a package for {}", arch.base()),
            Self::Mismatch { mismatch, .. } => match **mismatch {
                Mismatch::Driver { .. } => "update it, or take a package built for an older one",
                _ => "take a package built for exactly this arch",
            },
            Self::UnknownArch { .. } => "install or update its driver",
        };
        Some(fix.to_owned())
    }
}

impl Machine {
    /// The best visible GPU that `images` cover: a discrete one before an integrated one, then one
    /// that needs no override, then one that the runtime sees, then the runtime's first.
    ///
    /// A refusal speaks of the GPU that its reader most likely meant.
    pub fn choose(
        &self,
        catalog: &Catalog,
        backend: Backend,
        images: &[Image],
    ) -> Result<Choice, Refusal> {
        let (mut choices, mut refusals) = (Vec::new(), Vec::new());
        for (index, gpu) in self.gpus_for(backend) {
            match self.choose_gpu(catalog, index, images) {
                Ok(choice) => choices.push(choice),
                Err(refusal) => {
                    let rank = match refusal {
                        Refusal::Hidden { .. } => 0,
                        _ if !gpu.visible => 3,
                        Refusal::Mismatch { .. } => 1,
                        _ => 2,
                    };
                    refusals
                        .push(((rank == 3, gpu.integrated, rank, gpu.ordinal.is_none()), refusal));
                }
            }
        }
        let best = choices.into_iter().min_by_key(|Choice { gpu, overridden, .. }| {
            (gpu.integrated, *overridden, gpu.ordinal.unwrap_or(usize::MAX))
        });
        best.ok_or_else(|| {
            let first = refusals.into_iter().min_by_key(|(rank, _)| *rank);
            first.map_or(Refusal::NoGpu { backend }, |(_, refusal)| refusal)
        })
    }

    /// Like [`Self::choose`], for just the GPU with this index in [`Self::gpus`].
    ///
    /// # Panics
    /// If there is no such index.
    pub fn choose_gpu(
        &self,
        catalog: &Catalog,
        index: usize,
        images: &[Image],
    ) -> Result<Choice, Refusal> {
        let gpu = &self.gpus[index];
        let api = self.runtime(gpu.vendor.backend()).and_then(|runtime| runtime.version.clone());
        let mut miss = None;
        for (arch, overridden) in [(&gpu.arch, false), (&gpu.override_arch, true)] {
            let Some(arch) = arch.clone() else { continue };
            let target = Target { arch, api: api.clone() };
            match (catalog.best(images, &target), &gpu.hidden_by) {
                (Err(nearest), _) => miss = miss.or(nearest),
                (Ok(_), Some(variable)) => {
                    let value = self.variables.get(variable).cloned().unwrap_or_default();
                    let (gpu, variable) = (gpu.clone().into(), variable.clone());
                    return Err(Refusal::Hidden { gpu, variable, value });
                }
                (Ok((image, fit)), None) => {
                    let (env, image) = (self.env_for(gpu, overridden), image.clone());
                    return Ok(Choice {
                        index,
                        gpu: gpu.clone(),
                        target,
                        image,
                        fit,
                        overridden,
                        env,
                    });
                }
            }
        }
        let arch = gpu.arch.clone().or(gpu.override_arch.clone());
        let gpu = gpu.clone().into();
        Err(match (miss, arch) {
            (Some(mismatch), _) => Refusal::Mismatch { gpu, mismatch: mismatch.into() },
            (None, Some(arch)) => {
                let has = images.iter().map(|image| image.arch.clone()).collect();
                Refusal::Uncovered { gpu, arch, has }
            }
            (None, None) => Refusal::UnknownArch { gpu },
        })
    }

    fn env_for(&self, gpu: &Gpu, overridden: bool) -> EnvChange {
        let mut env = EnvChange::default();
        let mut keep: Vec<&str> = Vec::new();
        if let Some(kfd) = gpu.kfd {
            // Hiding the others below HIP also helps where one of them keeps HIP from starting.
            env.set.insert(ROCR_VISIBLE.to_owned(), kfd.index.to_string());
            let masks = [HIP_VISIBLE, CUDA_VISIBLE].map(str::to_owned);
            env.unset.extend(masks.into_iter().filter(|name| self.variables.contains_key(name)));
        } else if let Some(ordinal) = gpu.ordinal {
            // The runtime numbers what its mask leaves, so the mask's own entry names this GPU.
            let entry = environment::runtime_mask(self, gpu.vendor)
                .and_then(|(_, list)| list.split(',').nth(ordinal))
                .map_or(ordinal.to_string(), |entry| entry.trim().to_owned());
            let (mask, numbering) = match gpu.vendor {
                Vendor::Amd => (HIP_VISIBLE, ROCR_VISIBLE),
                Vendor::Nvidia => (CUDA_VISIBLE, CUDA_ORDER),
            };
            env.set.insert(mask.to_owned(), entry);
            keep.push(numbering);
        }
        if gpu.vendor == Vendor::Amd {
            for (name, _) in environment::overrides(self) {
                if overridden { keep.push(name) } else { env.unset.push(name.clone()) }
            }
        }
        let kept = self.variables.iter().filter(|(name, _)| keep.contains(&name.as_str()));
        env.set.extend(kept.map(|(name, value)| (name.clone(), value.clone())));
        env
    }
}
