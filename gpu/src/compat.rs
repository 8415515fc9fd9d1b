//! Decides whether an image runs on a device with a given driver. No other code decides this.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::{AmdArch, Arch, Catalog, Feature, NvidiaArch, Suffix, Version, keywords};

/// Device code for one arch, and what it needs of the driver.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Image {
    /// What it was compiled for.
    pub arch: Arch,
    /// The oldest CUDA driver API or HIP runtime that loads it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_api: Option<Version>,
    /// For CUDA, the oldest driver with that API on the package's system.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_driver: Option<Version>,
    /// For a generic target, its version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generic_version: Option<u8>,
}

impl Image {
    /// An image that needs at least the API version `min_api`.
    pub fn new(arch: Arch, min_api: Option<Version>) -> Self {
        Self { arch, min_api, min_driver: None, generic_version: None }
    }

    /// Keeps one image for each arch, the one that needs the newest driver, and sorts them by arch.
    pub fn highest_floors(images: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let sorted: std::collections::BTreeSet<Self> = images.into_iter().collect();
        let mut highest: Vec<Self> = sorted.into_iter().rev().collect();
        highest.dedup_by(|a, b| a.arch == b.arch);
        highest.reverse();
        highest
    }
}

impl From<Arch> for Image {
    fn from(arch: Arch) -> Self {
        Self::new(arch, None)
    }
}

/// A device and its driver. Anything that is not known (`None`, or a feature that is left out) is
/// assumed to fit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// The device's arch.
    pub arch: Arch,
    /// The CUDA version that its driver offers, or the HIP runtime's version.
    pub api: Option<Version>,
}

impl From<Arch> for Target {
    fn from(arch: Arch) -> Self {
        Self { arch, api: None }
    }
}

keywords! {
    /// How an image runs on a device, best first.
    pub enum Fit: "fit" {
        /// It was compiled for this arch.
        Exact = "exact",
        /// It is machine code for a lower minor version of the same major compute capability.
        Compatible = "compatible",
        /// It is code for the arch's generic target.
        Generic = "generic",
        /// The driver compiles it from PTX.
        Ptx = "ptx",
    }
}

/// Why an image does not run on a device.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// The code is for another chip.
    #[error("{image} code does not run on {device}")]
    Arch {
        /// The image's arch.
        image: Arch,
        /// The device's arch.
        device: Arch,
    },
    /// The code is for this chip with a feature set the other way.
    #[error("{image} code does not run on {device}: the {feature} setting differs")]
    Feature {
        /// The image's arch.
        image: Arch,
        /// The device's arch.
        device: Arch,
        /// The feature.
        feature: Feature,
    },
    /// The generic code predates the device.
    #[error("this {image} code is version {has}, and {device} needs version {needs}")]
    GenericVersion {
        /// The image's arch.
        image: Arch,
        /// The device's arch.
        device: Arch,
        /// The image's generic version.
        has: u8,
        /// The version of the generic target that added the device.
        needs: u8,
    },
    /// The code fits the device, but the driver or runtime is too old for it.
    #[error("{image} code needs {} {needs} or newer, and this is {has}", api_name(image))]
    Driver {
        /// The image's arch.
        image: Arch,
        /// The oldest version that the image loads with.
        needs: Version,
        /// What the driver offers.
        has: Version,
    },
}

fn api_name(arch: &Arch) -> &'static str {
    match arch {
        Arch::Amd(_) => "HIP runtime",
        Arch::Nvidia(_) => "a driver for CUDA",
    }
}

impl Catalog {
    /// Says how `image` runs on `target`, or why it does not.
    pub fn runs(&self, image: &Image, target: &Target) -> Result<Fit, Mismatch> {
        let fit = match (&image.arch, &target.arch) {
            (Arch::Amd(code), Arch::Amd(device)) => self.amd_fit(image, code, device)?,
            (Arch::Nvidia(code), Arch::Nvidia(device)) => self.nvidia_fit(*code, *device),
            _ => None,
        };
        let fit = fit.ok_or_else(|| Mismatch::Arch {
            image: image.arch.clone(),
            device: target.arch.clone(),
        })?;
        let floor = image.min_api.clone().max(self.hip_floor(&image.arch));
        if let Some(needs) = floor
            && let Some(has) = &target.api
            && !has.reaches(&needs)
        {
            return Err(Mismatch::Driver { image: image.arch.clone(), needs, has: has.clone() });
        }
        Ok(fit)
    }

    /// The image that a runtime would load on `target`.
    ///
    /// If no image runs, the error says why the closest one does not: it is for this chip, but a
    /// feature or the driver rules it out. The error is `None` if all images are for other chips.
    pub fn best<'a>(
        &self,
        images: impl IntoIterator<Item = &'a Image>,
        target: &Target,
    ) -> Result<(&'a Image, Fit), Option<Mismatch>> {
        let mut fits = Vec::new();
        let mut misses = Vec::new();
        for image in images {
            match self.runs(image, target) {
                Ok(fit) => fits.push((image, fit)),
                Err(Mismatch::Arch { .. }) => {}
                Err(miss) => misses.push(miss),
            }
        }
        // Among images that fit equally well, the one for the newest arch is the best.
        let best = fits.into_iter().min_by_key(|&(image, fit)| (fit, Reverse(&image.arch)));
        if let Some(best) = best {
            return Ok(best);
        }
        // A driver update is the easiest fix, and the smallest update is the easiest of those.
        Err(misses.into_iter().min_by_key(|miss| match miss {
            Mismatch::Driver { needs, .. } => (0, Some(needs.clone())),
            _ => (1, None),
        }))
    }

    fn amd_fit(
        &self,
        image: &Image,
        code: &AmdArch,
        device: &AmdArch,
    ) -> Result<Option<Fit>, Mismatch> {
        let device_arch = Arch::Amd(device.clone());
        let fit = match self.info(&device_arch) {
            _ if code.processor == device.processor => Fit::Exact,
            Some(info) if info.generic == Some(image.arch.base()) => {
                let has = image.generic_version.unwrap_or(1);
                let needs = info.generic_version.unwrap_or(1);
                if has < needs {
                    return Err(Mismatch::GenericVersion {
                        image: image.arch.clone(),
                        device: device_arch,
                        has,
                        needs,
                    });
                }
                Fit::Generic
            }
            _ => return Ok(None),
        };
        for (feature, on) in code.settings() {
            if device.settings().any(|setting| setting == (feature, !on)) {
                return Err(Mismatch::Feature {
                    image: image.arch.clone(),
                    device: device_arch,
                    feature,
                });
            }
        }
        Ok(Some(fit))
    }

    fn nvidia_fit(&self, code: NvidiaArch, device: NvidiaArch) -> Option<Fit> {
        let exact = code.sm == device.sm;
        let same_major = code.major() == device.major() && code.sm <= device.sm;
        // NVIDIA's promise of binary compatibility does not cover Tegra parts.
        let tegra = |sm| self.info(&Arch::sm(sm)).is_some_and(|info| info.tegra);
        let runs = exact
            || match code.suffix {
                Suffix::Exact => false,
                Suffix::None if code.ptx => code.sm <= device.sm,
                Suffix::None | Suffix::Family => same_major && !tegra(code.sm) && !tegra(device.sm),
            };
        runs.then_some(match (code.ptx, exact) {
            (true, _) => Fit::Ptx,
            (false, true) => Fit::Exact,
            (false, false) => Fit::Compatible,
        })
    }
}
