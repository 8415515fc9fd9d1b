//! `--gpu`: will this run on my card, and if not, why?

use std::collections::BTreeSet;

use fatship_fatbin::{Coverage, Extent, Format, Role, Unit};
use fatship_gpu::{Arch, Catalog, Fit, Mismatch, Os, Target, Version, join};
use serde::Serialize;

use super::coverage::CodeCoverage;
use super::inspection::Inspection;
use crate::term;
use crate::term::Problem;

/// From this number up, `--driver` is an NVIDIA driver's version, and not CUDA's.
const FIRST_NVIDIA_DRIVER: u32 = 100;
/// From this number up, `--driver` is an AMD driver's version, which is a year, and not HIP's.
const FIRST_AMD_DRIVER: u32 = 17;

/// The device that `--gpu` names.
#[derive(Clone)]
pub struct Gpu {
    arch: Arch,
    card: Option<String>,
}

impl Gpu {
    pub fn parse(text: &str, catalog: &Catalog) -> Result<Self, Problem> {
        let (arch, card) = catalog.one_device(text).map_err(|error| Problem {
            help: error.fix(),
            ..Problem::new(format!("--gpu: {}", error.problem()))
        })?;
        Ok(Self { arch, card: card.map(str::to_owned) })
    }

    /// Why `driver` cannot be this device's, if it cannot.
    pub fn driver_problem(&self, driver: &Version) -> Option<Problem> {
        let is_amd_driver = matches!(self.arch, Arch::Amd(_)) && driver.major() >= FIRST_AMD_DRIVER;
        is_amd_driver.then(|| {
            Problem::new(format!("--driver {driver} is not the version of a HIP runtime"))
                .help("for an AMD card give that version, such as 6.4; `fatship doctor` shows it")
        })
    }
}

/// A file with units that have no code for the device.
#[derive(Serialize)]
pub struct LackingFile {
    pub file: String,
    pub units: usize,
    /// Its component or library, if the package can do without it.
    pub optional: Option<String>,
}

/// Whether the inspected code runs on one device.
#[derive(Serialize)]
pub struct Verdict {
    pub arch: Arch,
    pub card: Option<String>,
    /// The CUDA version that the driver offers, or the HIP runtime's version.
    pub api: Option<Version>,
    pub runs: bool,
    /// How many units have code for it.
    pub coverage: Extent,
    /// The archs of the images that it would load.
    pub via: Vec<Arch>,
    /// The oldest CUDA or HIP runtime that loads those, where that is known.
    pub min_api: Option<Version>,
    /// The answer in one line.
    pub summary: String,
    pub notes: Vec<String>,
    pub advice: Option<String>,
    pub lacking: Vec<LackingFile>,
}

impl Verdict {
    pub fn new(
        gpu: &Gpu,
        driver: Option<&Version>,
        inspection: &Inspection,
        code: &CodeCoverage,
    ) -> Self {
        let arch = &gpu.arch;
        let os = inspection.os.unwrap_or(if cfg!(windows) { Os::Windows } else { Os::Linux });
        let api = driver.map(|driver| match driver.major() {
            FIRST_NVIDIA_DRIVER.. => code.catalog.cuda_of_driver(driver, os),
            _ => driver.clone(),
        });
        let coverage = code.coverage(&Target { arch: arch.clone(), api: api.clone() });
        let suffices = code.suffices(arch, &coverage);
        let check = DeviceCheck { gpu, inspection, code, os, api, coverage, suffices };
        Self {
            arch: arch.clone(),
            card: gpu.card.clone(),
            api: check.api.clone(),
            runs: suffices && inspection.damage.is_empty(),
            coverage: check.coverage.extent(),
            via: check.loaded_archs(),
            min_api: check.min_api(),
            summary: check.summary(),
            notes: check.notes(),
            advice: check.advice(),
            lacking: check.lacking_files(),
        }
    }

    /// What lacks code, unless the summary has said that everything does.
    pub fn lack_lines(&self) -> Vec<String> {
        if self.coverage != Extent::Some {
            return Vec::new();
        }
        let mut lines = Vec::new();
        let mut optional_parts = BTreeSet::new();
        for lack in &self.lacking {
            if let Some(name) = &lack.optional {
                optional_parts.insert(name);
            } else {
                lines.push(format!(
                    "{} lacks it in {}",
                    lack.file,
                    term::count(lack.units, "unit")
                ));
            }
        }
        for name in optional_parts {
            lines.push(format!("{name} has no code for it, and is optional"));
        }
        lines
    }
}

/// One device's coverage, from which each part of the verdict is worked out.
struct DeviceCheck<'a> {
    gpu: &'a Gpu,
    inspection: &'a Inspection,
    code: &'a CodeCoverage<'a>,
    os: Os,
    api: Option<Version>,
    coverage: Coverage,
    /// Whether everything that is not optional has code for the device.
    suffices: bool,
}

impl DeviceCheck<'_> {
    /// The units that a card of the device's vendor needs code from.
    fn units(&self) -> impl Iterator<Item = &Unit> {
        let vendor = Some(self.gpu.arch.vendor());
        self.code.units().filter(move |unit| unit.counts() && unit.vendor == vendor)
    }

    fn loaded_archs(&self) -> Vec<Arch> {
        let archs: BTreeSet<&Arch> =
            self.coverage.via.iter().map(|(_, image)| &image.arch).collect();
        archs.into_iter().cloned().collect()
    }

    fn min_api(&self) -> Option<Version> {
        let mut needed = None;
        for (_, image) in &self.coverage.via {
            let of_image = image.min_api.clone().max(self.code.catalog.hip_floor(&image.arch));
            needed = needed.max(of_image);
        }
        needed
    }

    fn lacking_files(&self) -> Vec<LackingFile> {
        let mut files = Vec::new();
        for (source, units) in self.code.lacking(&self.coverage) {
            let optional =
                self.inspection.optional_part(&source.label, &self.gpu.arch).map(Into::into);
            files.push(LackingFile { file: source.label.clone(), units, optional });
        }
        files
    }

    fn summary(&self) -> String {
        let Gpu { arch, card } = self.gpu;
        let device = card.as_ref().map_or(arch.to_string(), |card| format!("{card} ({arch})"));
        if self.suffices && !self.inspection.damage.is_empty() {
            format!("May not run on {device}: there is code for it, but not all could be read")
        } else if self.suffices {
            let needs_linking = self.units().any(|unit| unit.role == Role::LinkerInput);
            let linked = if needs_linking { ", once it is linked" } else { "" };
            format!("Runs on {device} with its {} code{linked}", join(self.loaded_archs()))
        } else if let Some(mismatch) = &self.coverage.mismatch {
            format!("Will not run on {device}: {mismatch}")
        } else if self.coverage.covered > 0 {
            let missing = self.coverage.missing.len();
            let total = self.coverage.covered + missing;
            format!("Will not fully run on {device}: no code for it in {missing} of {total} units")
        } else if self.code.archs.is_empty() {
            format!("Will not run on {device}: there is no code for any arch")
        } else {
            format!("Will not run on {device}: there is code only for {}", join(&self.code.archs))
        }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.suffices {
            if let Some(version) = self.min_api() {
                notes.push(format!("it needs {}", self.software_for(&version)));
            }
            if self.coverage.via.iter().any(|(fit, _)| *fit == Fit::Ptx) {
                notes.push(
                    "the driver compiles PTX at the first start, which can take minutes".into(),
                );
            }
            if self.may_not_decompress() {
                notes.push(
                    "its bundles are compressed in a format that HIP 6.4 may not read".into(),
                );
            }
        } else if self.units().flat_map(|unit| &unit.foreign).any(|image| image.is_vulkan_shader())
        {
            notes.push(
                "its SPIR-V is not counted; whether that runs is up to the card's Vulkan driver"
                    .into(),
            );
        } else if self.has_spirv() {
            notes.push("its SPIR-V is not counted, though a new HIP runtime may compile it".into());
        }
        let arch = &self.gpu.arch;
        if self.code.catalog.info(arch).is_none() {
            notes.push(format!("{arch} is not in fatship's catalog; check the spelling"));
        }
        notes
    }

    /// Whether a bundle is compressed in another format than version 2, for a HIP runtime that may
    /// be older than 7.
    fn may_not_decompress(&self) -> bool {
        let images = self.units().flat_map(|unit| &unit.images);
        let mut formats = images.filter_map(|image| image.ccob_version);
        let may_be_old = self.api.as_ref().is_none_or(|runtime| runtime.major() < 7);
        may_be_old && formats.any(|format| format != 2)
    }

    fn has_spirv(&self) -> bool {
        self.units().flat_map(|unit| &unit.foreign).any(|image| image.format == Format::Spirv)
    }

    /// What to do about code that does not run.
    fn advice(&self) -> Option<String> {
        if self.suffices {
            return None;
        }
        let arch = &self.gpu.arch;
        // A split binary's units stay empty if none of its archives was found.
        let lacks_kpack_archive =
            self.units().any(|unit| unit.images.is_empty() && unit.foreign.is_empty());
        Some(match (&self.coverage.mismatch, arch) {
            (Some(Mismatch::Driver { needs, .. }), _) => {
                format!("install {}", self.software_for(needs))
            }
            _ if lacks_kpack_archive => {
                format!("put the kpack archive for {} where the binary looks for it", arch.base())
            }
            _ if self.inspection.is_package => {
                format!("take another package, or make one with `fatship build --arch {arch}`")
            }
            (_, Arch::Amd(_)) => {
                format!("get a build for {arch}, or compile with --offload-arch={arch}")
            }
            (_, Arch::Nvidia(_)) => format!("get a build for {arch}, or compile with -arch={arch}"),
        })
    }

    /// What to install for code that needs `version`.
    fn software_for(&self, version: &Version) -> String {
        let catalog = self.code.catalog;
        let arch = &self.gpu.arch;
        if let Arch::Amd(_) = arch {
            return format!("HIP runtime {version} or newer");
        }
        // The driver must also be new enough to know the card.
        let version = catalog.info(arch).map_or(version, |info| version.max(&info.since));
        match catalog.driver_for(version, self.os) {
            Some(driver) => format!("driver {driver} (CUDA {version}) or newer"),
            None => format!("a driver for CUDA {version} or newer"),
        }
    }
}
