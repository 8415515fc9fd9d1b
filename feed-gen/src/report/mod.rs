//! A card owner's report: one run of a package on one GPU.
//!
//! A report comes from a stranger, so every text in it must be escaped wherever it is shown.

#[cfg(feature = "release")]
mod accepted;
#[cfg(feature = "release")]
mod read;
#[cfg(feature = "release")]
mod validate;
#[cfg(feature = "release")]
mod vulkan;

#[cfg(feature = "release")]
pub use accepted::{Acceptance, AcceptedReport, Origin};
pub use fatship_packaging::smoke::Figure;
#[cfg(feature = "release")]
pub use vulkan::VulkanReport;

use fatship_gpu::{Arch, Backend, Platform};
use fatship_packaging::{CodeHashes, Compiler, Digest, Manifest, Product};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A card report, as `report.json` holds it. Readers ignore members that they do not know.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CardReport {
    /// The version of this format.
    pub schema: u32,
    /// When the package ran.
    pub created_at: Timestamp,
    /// The program that wrote it, and its version.
    pub made_by: String,
    /// The package that ran.
    pub package: TestedPackage,
    /// The card that it ran on, or should have run on. It is `None` for a run on the CPU.
    pub gpu: Option<Card>,
    /// The PC's other GPUs.
    #[serde(default)]
    pub other_gpus: Vec<Card>,
    /// The rest of the PC.
    #[serde(default)]
    pub system: System,
    /// The hashes of the device code that the card was given.
    #[serde(default)]
    pub code: CodeHashes,
    /// Whether the engine computed on that card, and every result was right.
    pub passed: bool,
    /// The result in one line.
    pub summary: String,
    /// Each kernel's result.
    #[serde(default)]
    pub kernels: Vec<KernelResult>,
    /// What the bench measured.
    #[serde(default)]
    pub figures: Vec<Figure>,
    /// Anything else that would help a maintainer, such as a diagnosis or the end of a log.
    #[serde(default)]
    pub notes: Vec<String>,
}

/// The package that a report is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestedPackage {
    /// The package's name.
    pub name: String,
    /// Its product and version.
    pub product: Product,
    /// The platform that it runs on.
    pub platform: Platform,
    /// The backend that it computes with.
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

/// One of the PC's GPUs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Card {
    /// The card's name.
    pub name: String,
    /// The arch of its chip.
    pub arch: Option<Arch>,
    /// The arch that the runtime took it for under `HSA_OVERRIDE_GFX_VERSION`.
    pub override_arch: Option<Arch>,
    /// Its PCI vendor and device id, as `1002:73FF`.
    pub pci_id: Option<String>,
    /// The size of its memory.
    pub memory_mib: Option<u64>,
    /// Whether it is inside the CPU.
    pub integrated: bool,
}

/// The PC that has the card.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct System {
    /// Its operating system, with the kernel's version.
    pub os: Option<String>,
    /// Its CPU.
    pub cpu: Option<String>,
    /// The size of its memory.
    pub ram_mib: Option<u64>,
    /// The GPU driver's version.
    pub driver: Option<String>,
    /// The HIP version, or the CUDA version that the driver offers.
    pub runtime: Option<String>,
    /// The file that the runtime was loaded from.
    pub runtime_path: Option<String>,
}

/// One kernel's result.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelResult {
    /// The kernel's name.
    pub name: String,
    /// The component that it belongs to.
    pub component: Option<String>,
    /// Whether its result was right.
    pub passed: bool,
    /// What was wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl CardReport {
    /// The version of the format that this crate writes, and the newest that it reads.
    pub const SCHEMA: u32 = 1;
    /// The most bytes in a report, or in an issue that holds one.
    pub const LIMIT: u64 = 256 << 10;
    /// The most characters in any one text.
    pub const MAX_TEXT: usize = 2000;
    /// The most items in any one list.
    pub const MAX_ITEMS: usize = 500;

    /// Starts the report for a package that has not run yet.
    pub fn new(made_by: String, manifest: &Manifest, self_built: bool) -> Self {
        let package = TestedPackage {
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
            other_gpus: Vec::new(),
            system: System::default(),
            code: CodeHashes::default(),
            passed: false,
            summary: String::new(),
            kernels: Vec::new(),
            figures: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// The physical arch of its card, without feature settings.
    pub fn arch(&self) -> Option<Arch> {
        Some(self.gpu.as_ref()?.arch.as_ref()?.base())
    }

    /// Twelve hexadecimal digits that identify the report, however its JSON was laid out.
    pub fn id(&self) -> String {
        Digest::of(&serde_json::to_vec(self).unwrap_or_default()).short()
    }
}

/// The former name of [`CardReport`].
#[deprecated(note = "renamed to `CardReport`")]
pub type Report = CardReport;
/// The former name of [`TestedPackage`].
#[deprecated(note = "renamed to `TestedPackage`")]
pub type Subject = TestedPackage;
/// The former name of [`KernelResult`].
#[deprecated(note = "renamed to `KernelResult`")]
pub type Check = KernelResult;
/// The former name of [`AcceptedReport`].
#[cfg(feature = "release")]
#[deprecated(note = "renamed to `AcceptedReport`")]
pub type Filed = AcceptedReport;
/// The former name of [`Acceptance`].
#[cfg(feature = "release")]
#[deprecated(note = "renamed to `Acceptance`")]
pub type Accepted = Acceptance;
