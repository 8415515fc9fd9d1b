//! A package's entry in a feed, with the evidence for each of its archs.

use std::borrow::Cow;
use std::collections::BTreeMap;

use fatship_gpu::{Arch, Backend, Catalog, DeclaredArch, Image, Platform, Version, keywords};
use fatship_packaging::smoke::Evidence;
use fatship_packaging::{Cpu, Digest, Floors, HipRuntime, OptionalLibrary, member};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::is_web;

/// What stands before a Vulkan device's name in [`PackageEntry::evidence`].
pub(crate) const VULKAN_KEY: &str = "vulkan:";

keywords! {
    /// How well a package is known to work on an arch, from the weakest level to the strongest.
    ///
    /// A smoke test alone gives one of the two levels of [`Evidence`].
    #[non_exhaustive]
    pub enum Level: "level of evidence" {
        /// It was compiled and audited, and has not run on such a card.
        Built = "built",
        /// Its machine code equals that of an arch that is reported or verified.
        SameCode = "same-code",
        /// An owner's accepted report shows this code passing.
        Reported = "reported",
        /// The project's own smoke test passed on such a card.
        Verified = "verified",
    }
}

keywords! {
    /// The values of [`PackageEntry::requires`] that this client understands.
    #[non_exhaustive]
    pub enum Requirement: "requirement" {
        /// The engine starts only with the manifest's `library_path` on `PATH`.
        LibraryPath = "library-path",
        /// Some of its files have a colon in their names, as `blas_gfx90a:xnack-.kpack` does.
        TargetIdNames = "target-id-names",
    }
}

/// The progress of an experimental arch, which passing reports promote to an ordinary one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Trial {
    /// How many passing reports promote the arch.
    pub needed: u32,
    /// How many passing reports count so far.
    pub passed: u32,
    /// Whether the arch is promoted, so that clients pick it without being asked to.
    pub promoted: bool,
    /// The arch's images until it is promoted. Older clients do not look here, so never pick it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

/// A package as a feed lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PackageEntry {
    /// The package's name: `<platform>-<backend>-<variant>`.
    pub name: String,
    /// The product's version.
    pub version: String,
    /// This starts at 1, and rises each time the package is rebuilt within a version.
    pub revision: u32,
    /// The platform that it runs on.
    pub platform: Platform,
    /// The backend that it computes with.
    pub backend: Backend,
    /// The archs of `images`.
    pub archs: Vec<Arch>,
    /// Its device code, each with the driver or runtime that it needs.
    pub images: Vec<Image>,
    /// The archs that its matrix declares, because the built-in catalog lacks them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub declared_archs: Vec<DeclaredArch>,
    /// The components that are enabled.
    #[serde(default)]
    pub components: Vec<Component>,
    /// The libraries that the engine does without on an arch, since they lack code or data for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<OptionalLibrary>,
    /// The oldest system that it runs on.
    #[serde(default)]
    pub floors: Floors,
    /// The oldest macOS that it runs on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_macos: Option<Version>,
    /// Where its HIP runtime comes from.
    pub hip_runtime: Option<HipRuntime>,
    /// The [`Level`] for each arch, for `cpu`, or for `vulkan:` and a device's name. It is text, so
    /// that an older client can still read an entry that has a newer level.
    #[serde(default)]
    pub evidence: BTreeMap<String, String>,
    /// For each arch, the hash of the device code that such a card runs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub code: BTreeMap<String, Digest>,
    /// For each arch, how many accepted reports show that code failing.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub failing: BTreeMap<String, u32>,
    /// The trial of each arch that is or was experimental.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub experimental: BTreeMap<String, Trial>,
    /// The archive's format: `zip`.
    pub format: String,
    /// The archive's path from the feed's folder, or its web address.
    pub url: String,
    /// The archive's size, in bytes.
    pub size: u64,
    /// The archive's hash.
    pub sha256: Digest,
    /// The hash of the archive's manifest, which lists the hash of every other file.
    pub manifest_sha256: Digest,
    /// The size of the unpacked files, in bytes.
    pub installed_size: u64,
    /// Each [`Requirement`] that a client must understand. Other clients skip the package.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
}

/// A component of a package, and the archs that it has code for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Component {
    /// The component's name.
    pub name: String,
    /// The archs that it has code for.
    pub archs: Vec<Arch>,
}

impl PackageEntry {
    /// The built-in catalog, with the archs that the package declares.
    pub fn catalog(&self) -> Cow<'static, Catalog> {
        Catalog::builtin().with_declared(&self.declared_archs)
    }

    /// What the project's own smoke test has shown on a device. `None` stands for the CPU.
    pub fn evidence_for(&self, device: Option<&Arch>) -> Evidence {
        if self.level_for(device) == Level::Verified { Evidence::Verified } else { Evidence::Built }
    }

    /// The level of evidence on a device, with owners' reports counted. `None` stands for the CPU.
    pub fn level_for(&self, device: Option<&Arch>) -> Level {
        let level = self.evidence.get(&evidence_key(device));
        level.and_then(|level| level.parse().ok()).unwrap_or(Level::Built)
    }

    /// The names of the Vulkan devices on which the project's own smoke test has passed.
    pub fn verified_vulkan_devices(&self) -> Vec<&str> {
        let verified = self.evidence.iter().filter(|(_, level)| *level == Level::Verified.name());
        verified.filter_map(|(key, _)| key.strip_prefix(VULKAN_KEY)).collect()
    }

    /// What it needs of a PC's system and CPU, such as `glibc 2.28` and `macOS 14.0`.
    pub fn needs(&self) -> Vec<String> {
        let Floors { glibc, glibcxx, cpu } = &self.floors;
        let needs = [
            glibc.as_ref().map(|version| format!("glibc {version}")),
            glibcxx.as_ref().map(|version| format!("GLIBCXX {version}")),
            self.min_macos.as_ref().map(|version| format!("macOS {version}")),
            cpu.filter(|level| *level > Cpu::V1).map(|level| level.to_string()),
        ];
        needs.into_iter().flatten().collect()
    }

    /// The hash of the code that a device runs.
    pub fn code_for(&self, device: &Arch) -> Option<Digest> {
        self.code.get(&arch_key(device)).copied()
    }

    /// How many accepted reports show that code failing on such a device.
    pub fn failing_on(&self, device: &Arch) -> u32 {
        self.failing.get(&arch_key(device)).copied().unwrap_or(0)
    }

    /// The libraries that the engine does without on such a device, each listed once.
    pub fn gaps_on(&self, device: &Arch) -> Vec<&OptionalLibrary> {
        let mut gaps: Vec<_> = self.gaps.iter().filter(|gap| applies_to(gap, device)).collect();
        gaps.sort_by_key(|gap| &gap.library);
        gaps.dedup_by_key(|gap| &gap.library);
        gaps
    }

    /// The trial of a device's arch, if that arch is still experimental.
    pub fn trial_for(&self, device: &Arch) -> Option<&Trial> {
        self.experimental.get(&arch_key(device)).filter(|trial| !trial.promoted)
    }

    /// Returns the entry with the images of its experimental archs moved in among the others.
    pub fn with_experimental(&self) -> Self {
        let mut entry = self.clone();
        let mut experimental = Vec::new();
        for trial in entry.experimental.values_mut() {
            experimental.append(&mut trial.images);
        }
        if !experimental.is_empty() {
            entry.archs.extend(experimental.iter().map(|image| image.arch.clone()));
            entry.images.extend(experimental);
            entry.archs.sort();
            entry.images.sort();
        }
        entry
    }

    /// Whether the archive has a web address of its own, and so is not in the feed's folder.
    pub fn is_elsewhere(&self) -> bool {
        is_web(&self.url)
    }

    /// Reads an entry. Returns `None` if this program cannot use it.
    pub(crate) fn read(value: &Value) -> Option<Self> {
        let entry = Self::deserialize(value).ok()?;
        let has_safe_url = entry.is_elsewhere() || member::problem(&entry.url).is_none();
        let is_understood = entry.requires.iter().all(|name| name.parse::<Requirement>().is_ok());
        if entry.format == "zip" && is_understood && has_safe_url { Some(entry) } else { None }
    }
}

/// Whether a gap is for this device's chip, with feature settings that the device can have.
fn applies_to(gap: &OptionalLibrary, device: &Arch) -> bool {
    if gap.arch.base() != device.base() {
        return false;
    }
    let image = Image::from(gap.arch.clone());
    Catalog::builtin().runs(&image, &device.clone().into()).is_ok()
}

/// A device's key in an entry's maps: its arch without feature settings.
pub(crate) fn arch_key(device: &Arch) -> String {
    device.base().to_string()
}

/// A device's key in [`PackageEntry::evidence`]. `None` stands for the CPU.
pub(crate) fn evidence_key(device: Option<&Arch>) -> String {
    device.map_or("cpu".to_owned(), arch_key)
}
