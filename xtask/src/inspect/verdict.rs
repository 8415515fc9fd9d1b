//! `--gpu`: will this run on my card, and if not, why?

use std::collections::BTreeSet;

use fatship_fatbin::{Extent, Format, Role};
use fatship_gpu::{Arch, Catalog, Fit, Mismatch, Os, Target, Version, join};
use serde::Serialize;

use super::parts::Parts;
use super::survey::Survey;
use crate::term;
use crate::term::Problem;

/// NVIDIA's drivers have three digits, and CUDA's versions two.
const FIRST_DRIVER: u32 = 100;
/// AMD numbers its drivers by year, and its runtime from 1.
const FIRST_AMD_DRIVER: u32 = 17;

/// The device that `--gpu` names.
#[derive(Clone)]
pub struct Gpu {
    arch: Arch,
    card: Option<&'static str>,
}

impl Gpu {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (arch, card) =
            Catalog::builtin().one_device(text).map_err(|error| error.to_string())?;
        Ok(Self { arch, card })
    }

    /// Why `driver` cannot be this device's, if it cannot.
    pub fn refuse(&self, driver: &Version) -> Option<Problem> {
        let wrong = matches!(self.arch, Arch::Amd(_)) && driver.major() >= FIRST_AMD_DRIVER;
        wrong.then(|| {
            Problem::new(format!("--driver {driver} is not the version of a HIP runtime"))
                .help("for an AMD card give that version, such as 6.4; `fatship doctor` shows it")
        })
    }
}

/// A file with units that have no code for the device.
#[derive(Serialize)]
pub struct Lack {
    pub file: String,
    pub units: usize,
    /// Its component or library, if the package can do without it.
    pub optional: Option<String>,
}

#[derive(Serialize)]
pub struct Verdict {
    pub arch: Arch,
    pub card: Option<&'static str>,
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
    pub lacking: Vec<Lack>,
}

impl Verdict {
    pub fn new(gpu: &Gpu, driver: Option<&Version>, survey: &Survey, parts: &Parts) -> Self {
        let (catalog, arch) = (parts.catalog, &gpu.arch);
        let os = survey.os.unwrap_or(if cfg!(windows) { Os::Windows } else { Os::Linux });
        let api = driver.map(|driver| match driver.major() {
            FIRST_DRIVER.. => catalog.cuda_of_driver(driver, os),
            _ => driver.clone(),
        });
        let coverage = parts.coverage(&Target { arch: arch.clone(), api: api.clone() });
        let suffices = parts.suffices(arch, &coverage);
        let lacking = parts.lacking(&coverage).into_iter().map(|(source, units)| Lack {
            file: source.label.clone(),
            units,
            optional: survey.spare(&source.label, arch).map(Into::into),
        });
        let via: BTreeSet<&Arch> = coverage.via.iter().map(|(_, image)| &image.arch).collect();
        let device = gpu.card.map_or(arch.to_string(), |card| format!("{card} ({arch})"));
        let units =
            || parts.units().filter(|unit| unit.counts() && unit.vendor == Some(arch.vendor()));
        let linked = match units().any(|unit| unit.role == Role::LinkerInput) {
            true => ", once it is linked",
            false => "",
        };

        let total = coverage.covered + coverage.missing.len();
        let summary = match (suffices, &coverage.mismatch) {
            (true, _) if !survey.damage.is_empty() => {
                format!("May not run on {device}: there is code for it, but not all could be read")
            }
            (true, _) => format!("Runs on {device} with its {} code{linked}", join(&via)),
            (false, Some(mismatch)) => format!("Will not run on {device}: {mismatch}"),
            _ if coverage.covered > 0 => format!(
                "Will not fully run on {device}: no code for it in {} of {total} units",
                coverage.missing.len()
            ),
            _ if parts.archs.is_empty() => {
                format!("Will not run on {device}: there is no code for any arch")
            }
            _ => format!("Will not run on {device}: there is code only for {}", join(&parts.archs)),
        };

        let mut notes = Vec::new();
        let floor = |version: &Version| software(catalog, arch, version, os);
        let min_api = coverage
            .via
            .iter()
            .filter_map(|(_, image)| image.min_api.clone().max(catalog.hip_floor(&image.arch)));
        let min_api = min_api.max();
        if suffices {
            notes.extend(min_api.iter().map(|version| format!("it needs {}", floor(version))));
            if coverage.via.iter().any(|(fit, _)| *fit == Fit::Ptx) {
                notes.push(
                    "the driver compiles PTX at the first start, which can take minutes".into(),
                );
            }
            if units().flat_map(|unit| &unit.images).any(|f| f.ccob_version.is_some_and(|v| v != 2))
                && api.as_ref().is_none_or(|runtime| runtime.major() < 7)
            {
                notes.push(
                    "its bundles are compressed in a format that HIP 6.4 may not read".into(),
                );
            }
        } else if units().flat_map(|unit| &unit.foreign).any(|other| other.format == Format::Spirv)
        {
            notes.push("its SPIR-V is not counted, though a new HIP runtime may compile it".into());
        }
        if catalog.info(arch).is_none() {
            notes.push(format!("{arch} is not in fatship's catalog; check the spelling"));
        }

        let unjoined = units().any(|unit| unit.images.is_empty() && unit.foreign.is_empty());
        let advice = (!suffices).then(|| match (&coverage.mismatch, arch) {
            (Some(Mismatch::Driver { needs, .. }), _) => format!("install {}", floor(needs)),
            _ if unjoined => {
                format!("put the kpack archive for {} where the binary looks for it", arch.base())
            }
            _ if survey.package => {
                format!("take another package, or make one with `fatship build --arch {arch}`")
            }
            (_, Arch::Amd(_)) => {
                format!("get a build for {arch}, or compile with --offload-arch={arch}")
            }
            (_, Arch::Nvidia(_)) => format!("get a build for {arch}, or compile with -arch={arch}"),
        });
        Self {
            arch: arch.clone(),
            card: gpu.card,
            runs: suffices && survey.damage.is_empty(),
            coverage: coverage.extent(),
            via: via.into_iter().cloned().collect(),
            lacking: lacking.collect(),
            api,
            min_api,
            summary,
            notes,
            advice,
        }
    }

    /// What lacks code, unless the summary has said that everything does.
    pub fn lack_lines(&self) -> Vec<String> {
        let shown = self.lacking.iter().filter(|_| self.coverage == Extent::Some);
        let optional: BTreeSet<&str> =
            shown.clone().filter_map(|lack| lack.optional.as_deref()).collect();
        let required = shown.filter(|lack| lack.optional.is_none());
        let required = required
            .map(|lack| format!("{} lacks it in {}", lack.file, term::count(lack.units, "unit")));
        required
            .chain(
                optional.iter().map(|name| format!("{name} has no code for it, and is optional")),
            )
            .collect()
    }
}

/// What to install for code that needs `version`, on a device of `arch`.
fn software(catalog: &Catalog, arch: &Arch, version: &Version, os: Os) -> String {
    if let Arch::Amd(_) = arch {
        return format!("HIP runtime {version} or newer");
    }
    // A driver from before the card would not know it.
    let version = catalog.info(arch).map_or(version, |info| version.max(&info.since));
    match catalog.driver_for(version, os) {
        Some(driver) => format!("driver {driver} (CUDA {version}) or newer"),
        None => format!("a driver for CUDA {version} or newer"),
    }
}
