//! A card owner's report: one run of a package on one GPU.
//!
//! It comes from a stranger. Every text in it is to be escaped wherever it is shown.

#[cfg(feature = "release")]
mod filed;
#[cfg(feature = "release")]
mod read;
#[cfg(feature = "release")]
mod validate;

#[cfg(feature = "release")]
pub use filed::{Accepted, Filed, Origin};

pub use fatship_packaging::smoke::Figure;

use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::{CodeHashes, Compiler, Digest, Product};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The report. Readers ignore members that they do not know.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema: u32,
    /// When it ran.
    pub created_at: Timestamp,
    /// The program that wrote it, and its version.
    pub made_by: String,
    /// What ran.
    pub package: Subject,
    /// The card that it ran on, or was to run on; `None` for a run on the CPU.
    pub gpu: Option<Card>,
    /// The PC's other GPUs.
    #[serde(default)]
    pub other_gpus: Vec<Card>,
    /// The rest of the PC.
    #[serde(default)]
    pub system: System,
    /// The device code that the card was given.
    #[serde(default)]
    pub code: CodeHashes,
    /// Whether the engine computed on that card, and every result was right.
    pub passed: bool,
    /// The result in one line.
    pub summary: String,
    /// Each kernel's result.
    #[serde(default)]
    pub kernels: Vec<Check>,
    /// What the bench measured.
    #[serde(default)]
    pub figures: Vec<Figure>,
    /// What else would help a maintainer: a diagnosis, why the bench failed, the end of a log.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// The package that a report is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Subject {
    /// Its name.
    pub name: String,
    /// Its product.
    pub product: Product,
    /// Where it runs.
    pub platform: Platform,
    /// What it computes with.
    pub backend: Backend,
    /// Whether the owner built it, and did not take it from the feed.
    pub self_built: bool,
    /// The commit that it was built from.
    pub commit: Option<String>,
    /// Whether tracked files differed from that commit.
    #[serde(default)]
    pub dirty: bool,
    /// The compilers of its device code.
    #[serde(default)]
    pub toolchains: Vec<Compiler>,
}

/// A GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Card {
    /// Its name.
    pub name: String,
    /// What the chip is.
    pub arch: Option<Arch>,
    /// What `HSA_OVERRIDE_GFX_VERSION` made the runtime take it for during the run.
    pub override_arch: Option<Arch>,
    /// Its PCI vendor and device id, as `1002:73FF`.
    pub pci_id: Option<String>,
    /// Its memory.
    pub memory_mib: Option<u64>,
    /// Whether it is inside the CPU.
    pub integrated: bool,
}

/// The PC around the card.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct System {
    /// Its operating system, with the kernel's version.
    pub os: Option<String>,
    /// Its CPU.
    pub cpu: Option<String>,
    /// Its memory.
    pub ram_mib: Option<u64>,
    /// The GPU driver's version.
    pub driver: Option<String>,
    /// The HIP version, or the CUDA version that the driver offers.
    pub runtime: Option<String>,
    /// The file that it was loaded from.
    pub runtime_path: Option<String>,
}

/// One kernel's result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// The kernel.
    pub name: String,
    /// Its component.
    pub component: Option<String>,
    /// Whether it was right.
    pub passed: bool,
    /// What was wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Report {
    /// The version of the format that this crate writes, and the newest that it reads.
    pub const SCHEMA: u32 = 1;
    /// The most bytes in a report, or in an issue that holds one.
    pub const LIMIT: u64 = 256 << 10;
    /// The most characters in any one text.
    pub const MAX_TEXT: usize = 2000;
    /// The most items in any one list.
    pub const MAX_ITEMS: usize = 500;

    /// A report of a package that has not run yet.
    pub fn new(made_by: String, manifest: &fatship_packaging::Manifest, self_built: bool) -> Self {
        let (other_gpus, system, code, summary, kernels, figures, notes) = Default::default();
        let package = Subject {
            name: manifest.name.clone(),
            product: manifest.product.clone(),
            platform: manifest.platform,
            backend: manifest.backend,
            self_built,
            commit: manifest.commit.clone(),
            dirty: manifest.dirty,
            toolchains: manifest.toolchains.clone(),
        };
        let created_at = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        Self {
            schema: Self::SCHEMA,
            created_at,
            made_by,
            package,
            gpu: None,
            other_gpus,
            system,
            code,
            passed: false,
            summary,
            kernels,
            figures,
            notes,
        }
    }

    /// The physical arch of its card, without features.
    pub fn arch(&self) -> Option<Arch> {
        Some(self.gpu.as_ref()?.arch.as_ref()?.base())
    }

    /// Twelve digits that name it, however its JSON was laid out.
    pub fn id(&self) -> String {
        Digest::of(&serde_json::to_vec(self).unwrap_or_default()).short()
    }
}
