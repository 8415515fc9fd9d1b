//! A package as a feed lists it, and what is known of it on each arch.

use std::collections::BTreeMap;

use fatship_gpu::{Arch, Backend, Catalog, Image, Platform, keywords};
use fatship_packaging::smoke::Evidence;
use fatship_packaging::{Digest, Floors, HipRuntime, OptionalLibrary, member};
use serde::{Deserialize, Serialize};
use serde_json::Value;

keywords! {
    /// How much is known about a package on an arch, least first. A smoke test gives only [`Evidence`].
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
    /// What [`Entry::requires`] may hold for this client.
    #[non_exhaustive]
    pub enum Requirement: "requirement" {
        /// The engine starts only with the manifest's `library_path` on `PATH`.
        LibraryPath = "library-path",
        /// Some of its files have a colon in their names, as `blas_gfx90a:xnack-.kpack` does.
        TargetIdNames = "target-id-names",
    }
}

/// An arch that the matrix calls experimental.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Trial {
    /// The passing reports that promote it.
    pub needed: u32,
    /// Those that count so far.
    pub passed: u32,
    /// Whether it is picked without being asked for.
    pub promoted: bool,
    /// Until then its images stand here, where a client that knows no trials does not look.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

/// A package in a feed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// `<platform>-<backend>-<variant>`.
    pub name: String,
    /// The product's version.
    pub version: String,
    /// From 1; it rises when the package is rebuilt within a version.
    pub revision: u32,
    /// Where it runs.
    pub platform: Platform,
    /// What it computes with.
    pub backend: Backend,
    /// The archs of `images`.
    pub archs: Vec<Arch>,
    /// Its device code, each with the driver or runtime that it needs.
    pub images: Vec<Image>,
    /// The components that are on.
    #[serde(default)]
    pub components: Vec<Component>,
    /// The libraries that the engine does without on an arch, since they lack code or data for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<OptionalLibrary>,
    /// The oldest system that it runs on.
    #[serde(default)]
    pub floors: Floors,
    /// Where its HIP runtime comes from.
    pub hip_runtime: Option<HipRuntime>,
    /// By arch, or `cpu`, what is known of it. Text, so that a level newer than a client does no harm.
    #[serde(default)]
    pub evidence: BTreeMap<String, String>,
    /// By arch, the hash of the device code that such a card runs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub code: BTreeMap<String, Digest>,
    /// By arch, how many accepted reports show that code failing.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub failing: BTreeMap<String, u32>,
    /// By arch, those that are or were experimental.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub experimental: BTreeMap<String, Trial>,
    /// The archive's format: `zip`.
    pub format: String,
    /// The archive, from the feed's folder; or a web address.
    pub url: String,
    /// The archive's size.
    pub size: u64,
    /// The archive's hash.
    pub sha256: Digest,
    /// The hash of the manifest in it, which has every other file's.
    pub manifest_sha256: Digest,
    /// The size of its files.
    pub installed_size: u64,
    /// What a client must understand to use it. An older client passes over such a package.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
}

/// A component of a package, and the archs that it has code for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Component {
    /// Its name.
    pub name: String,
    /// Its archs.
    pub archs: Vec<Arch>,
}

impl Entry {
    /// What the project's smoke test has shown on a device, or with `None` on the CPU.
    pub fn evidence_for(&self, device: Option<&Arch>) -> Evidence {
        if self.level_for(device) == Level::Verified { Evidence::Verified } else { Evidence::Built }
    }

    /// All that is known of it there, reports included.
    pub fn level_for(&self, device: Option<&Arch>) -> Level {
        let key = device.map_or("cpu".to_owned(), key);
        self.evidence.get(&key).and_then(|level| level.parse().ok()).unwrap_or(Level::Built)
    }

    /// The hash of the code that a device runs.
    pub fn code_for(&self, device: &Arch) -> Option<Digest> {
        self.code.get(&key(device)).copied()
    }

    /// How many accepted reports show that code failing on such a device.
    pub fn failing_on(&self, device: &Arch) -> u32 {
        self.failing.get(&key(device)).copied().unwrap_or(0)
    }

    /// The libraries that the engine does without on such a device, each once.
    pub fn gaps_on(&self, device: &Arch) -> Vec<&OptionalLibrary> {
        let applies = |gap: &&OptionalLibrary| {
            gap.arch.base() == device.base()
                && Catalog::builtin().runs(&gap.arch.clone().into(), &device.clone().into()).is_ok()
        };
        let mut gaps: Vec<&OptionalLibrary> = self.gaps.iter().filter(applies).collect();
        gaps.sort_by_key(|gap| &gap.library);
        gaps.dedup_by_key(|gap| &gap.library);
        gaps
    }

    /// The trial that a device's arch is still in, if it is in one.
    pub fn trial_for(&self, device: &Arch) -> Option<&Trial> {
        self.experimental.get(&key(device)).filter(|trial| !trial.promoted)
    }

    /// The entry with its experimental images among the others.
    pub fn with_experimental(&self) -> Self {
        let mut entry = self.clone();
        let held: Vec<Image> = entry
            .experimental
            .values_mut()
            .flat_map(|trial| std::mem::take(&mut trial.images))
            .collect();
        if !held.is_empty() {
            entry.archs.extend(held.iter().map(|image| image.arch.clone()));
            entry.images.extend(held);
            entry.archs.sort();
            entry.images.sort();
        }
        entry
    }

    /// Whether its archive has an address of its own, and is not in the feed's folder.
    pub fn is_elsewhere(&self) -> bool {
        is_web(&self.url)
    }

    /// Reads an entry, unless this program does not understand it.
    pub(crate) fn read(value: &Value) -> Option<Self> {
        let entry = Self::deserialize(value).ok()?;
        let reachable = entry.is_elsewhere() || member::problem(&entry.url).is_none();
        let understood = entry.requires.iter().all(|name| name.parse::<Requirement>().is_ok());
        (entry.format == "zip" && understood && reachable).then_some(entry)
    }
}

/// Whether an address is an `http` or `https` one, and not a path.
pub fn is_web(address: &str) -> bool {
    ["http://", "https://"].iter().any(|scheme| {
        address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    })
}

/// What an entry's maps call a device.
pub(crate) fn key(device: &Arch) -> String {
    device.base().to_string()
}
