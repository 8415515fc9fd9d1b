//! Refusals of the `report` command. They belong to the command line, so they name its options.

use std::path::PathBuf;

use fatship_gpu::probe::Refusal;
use fatship_gpu::{Arch, Backend, join};

use crate::advice;

/// What keeps a package from being tested for a card report. It displays without its fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportObstacle {
    /// No archive, install folder or feed was given.
    #[error("no package was named")]
    NoPackage,
    /// The file that was given for the engine's bench does not exist.
    #[error("--input {}: there is no such file", .path.display())]
    MissingInput {
        /// The file.
        path: PathBuf,
    },
    /// The folder for the report cannot be written to.
    #[error("{0}")]
    UnwritableOutput(std::io::Error),
    /// A file that is no report has the name of one of the report's.
    #[error("{} is not a card report, and is left alone", .path.display())]
    OutputTaken {
        /// The file.
        path: PathBuf,
    },
    /// The PC has no GPU to test on.
    #[error("this PC has no AMD or NVIDIA GPU, and no other with a Vulkan driver")]
    NoGpu,
    /// The package is for Vulkan, and its test can use no GPU here.
    #[error("{package} cannot be tested on a GPU: {why}")]
    NoVulkanGpu {
        /// The package's name.
        package: String,
        /// The cause.
        why: String,
    },
    /// The package is for another platform.
    #[error("{package} is for another system")]
    OtherPlatform {
        /// The package's name.
        package: String,
    },
    /// The package's backend has no code for particular archs.
    #[error("{package} is a {backend} package")]
    UnsupportedBackend {
        /// The package's name.
        package: String,
        /// Its backend.
        backend: Backend,
    },
    /// The package has no engine.
    #[error("{package} has no program to run")]
    NoProgram {
        /// The package's name.
        package: String,
    },
    /// The engine's smoke test does not use a GPU.
    #[error("{package} has no test that runs on a GPU")]
    NoGpuTest {
        /// The package's name.
        package: String,
    },
    /// The package has no code for this PC's card.
    #[error("this PC has {gpu}, and {package} has code for {} only", join(.archs))]
    NoCodeForCard {
        /// The product's name.
        product: String,
        /// The package's name.
        package: String,
        /// The card's name and arch.
        gpu: String,
        /// The archs that the package has code for.
        archs: Vec<Arch>,
    },
    /// The package cannot use the card for another reason, such as an old driver.
    #[error("{}", .0.problem())]
    GpuRefused(Refusal),
}

impl ReportObstacle {
    pub(super) fn fix(&self) -> Option<String> {
        let fix = match self {
            Self::NoPackage => "name a package with --feed, --root or --file",
            Self::MissingInput { .. } => return None,
            Self::UnwritableOutput(_) => "name a folder that you can write to with --out",
            Self::OutputTaken { .. } => "name another folder with --out",
            Self::NoGpu | Self::NoVulkanGpu { .. } => "`doctor` shows what was probed",
            Self::OtherPlatform { .. } => "take a package for this PC's",
            Self::UnsupportedBackend { .. } => "take a hip, cuda or vulkan one",
            Self::NoProgram { .. } => "its matrix needs `engine`",
            Self::NoGpuTest { .. } => "its matrix needs `engine.smoke.gpu`",
            Self::NoCodeForCard { product, .. } => &format!(
                "to build for this card and test that, {}",
                advice::how_to_run(product, "report")
            ),
            Self::GpuRefused(refusal) => return refusal.fix(),
        };
        Some(fix.to_owned())
    }
}
