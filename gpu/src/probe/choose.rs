//! Chooses the GPU that a package should run on, and the environment variables that select it.

use std::collections::BTreeMap;
use std::fmt;
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::diagnose::TOO_OLD_FIX;
use super::environment::{self, CUDA_ORDER};
use super::machine::vendor_name;
use super::masks::{CUDA_VISIBLE, HIP_VISIBLE, ROCR_VISIBLE};
use super::{Gpu, Machine};
use crate::{Arch, Backend, Catalog, Fit, Image, Mismatch, Target, Vendor, join};

/// A GPU that a package covers.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// Its index in [`Machine::gpus`].
    pub index: usize,
    /// The GPU. Its runtime may not see it, and [`Machine::diagnose`] then says why.
    pub gpu: Gpu,
    /// The arch and API version that the runtime will report for it under [`Self::env`].
    pub target: Target,
    /// The image that will run.
    pub image: Image,
    /// How that image fits.
    pub fit: Fit,
    /// Whether the package covers it only because `HSA_OVERRIDE_GFX_VERSION` disguises it as
    /// another arch. Such a run is evidence for neither arch.
    pub overridden: bool,
    /// The changes to the environment that make it the runtime's only device.
    pub env: EnvChange,
}

/// Changes to environment variables. They select the same GPU whether they are applied to the
/// probed environment or to an empty one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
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

/// Displays as `ROCR_VISIBLE_DEVICES=1, no HSA_OVERRIDE_GFX_VERSION`.
impl fmt::Display for EnvChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = self.set.iter().map(|(name, value)| format!("{name}={value}"));
        let unset = self.unset.iter().map(|name| format!("no {name}"));
        f.write_str(&join(set.chain(unset)))
    }
}

/// Why a package has no GPU to run on. It displays on one line, as "problem; fix".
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
        /// Why the closest image does not run.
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
                format!(
                    "this PC has no {} GPU",
                    backend.vendor().map_or(backend.name(), vendor_name)
                )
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
            Self::UnknownArch { gpu } if gpu.is_too_old(Catalog::builtin()) => {
                format!("{} is older than every arch that fatship knows", gpu.name)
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
            Self::Uncovered { gpu, .. } | Self::UnknownArch { gpu }
                if gpu.is_too_old(Catalog::builtin()) =>
            {
                TOO_OLD_FIX
            }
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
    /// Chooses the best visible GPU that `images` cover. It prefers, in this order: a discrete GPU,
    /// one that needs no override, one that the runtime sees, and the runtime's first.
    ///
    /// If no GPU fits, the refusal is about the one that the user most likely meant to use.
    pub fn choose(
        &self,
        catalog: &Catalog,
        backend: Backend,
        images: &[Image],
    ) -> Result<Choice, Refusal> {
        let mut choices = Vec::new();
        let mut refusals = Vec::new();
        for (index, gpu) in self.gpus_for(backend) {
            match self.choose_gpu(catalog, index, images) {
                Ok(choice) => choices.push(choice),
                Err(refusal) => refusals.push((gpu, refusal)),
            }
        }
        let best = choices.into_iter().min_by_key(|Choice { gpu, overridden, .. }| {
            (gpu.integrated, *overridden, gpu.ordinal.unwrap_or(usize::MAX))
        });
        if let Some(best) = best {
            return Ok(best);
        }
        match refusals.into_iter().min_by_key(|(gpu, refusal)| relevance(gpu, refusal)) {
            Some((_, refusal)) => Err(refusal),
            None => Err(Refusal::NoGpu { backend }),
        }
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
                    return Err(Refusal::Hidden {
                        gpu: gpu.clone().into(),
                        variable: variable.clone(),
                        value,
                    });
                }
                (Ok((image, fit)), None) => {
                    return Ok(Choice {
                        index,
                        gpu: gpu.clone(),
                        target,
                        image: image.clone(),
                        fit,
                        overridden,
                        env: self.env_for(gpu, overridden),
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
            // This hides the other GPUs in the layer below HIP, which also helps if one of them
            // keeps HIP from starting.
            env.set.insert(ROCR_VISIBLE.to_owned(), kfd.index.to_string());
            let masks = [HIP_VISIBLE, CUDA_VISIBLE].map(str::to_owned);
            env.unset.extend(masks.into_iter().filter(|name| self.variables.contains_key(name)));
        } else if let Some(ordinal) = gpu.ordinal {
            // The runtime numbers the GPUs in the order of its mask, so the mask's entry at this
            // GPU's ordinal identifies it.
            let entry = environment::runtime_mask(self, gpu.vendor)
                .and_then(|mask| mask.entries().into_iter().nth(ordinal))
                .unwrap_or_else(|| ordinal.to_string());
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

/// A sort key that puts first the refusal for the GPU that the user most likely meant.
fn relevance(gpu: &Gpu, refusal: &Refusal) -> (bool, bool, u8, bool) {
    let is_hidden_and_unfit = !gpu.visible && !matches!(refusal, Refusal::Hidden { .. });
    let effort_to_fix = match refusal {
        Refusal::Hidden { .. } => 0,
        Refusal::Mismatch { .. } if gpu.visible => 1,
        _ => 2,
    };
    (is_hidden_and_unfit, gpu.integrated, effort_to_fix, gpu.ordinal.is_none())
}
