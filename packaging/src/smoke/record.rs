//! The record of a smoke test. It is stored beside the archive, and names the archive by its hash.

use std::path::{Path, PathBuf};

use fatship_gpu::probe::VulkanKind;
use fatship_gpu::{Arch, keywords};
use serde::{Deserialize, Serialize};

use crate::{Digest, folder};

keywords! {
    /// How much is known about the code for an arch, from least to most.
    pub enum Evidence: "evidence" {
        /// It was compiled, and has not run on such a card.
        Built = "built",
        /// The smoke test passed on such a card.
        Verified = "verified",
    }
}

/// The result of one smoke test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The version of this format.
    pub schema: u32,
    /// The package's name.
    pub package: String,
    /// The hash of the archive that was tested.
    pub archive_sha256: Digest,
    /// The card's name, `cpu`, or nothing if the engine could not be run here.
    pub device: Option<String>,
    /// The card's arch.
    pub arch: Option<Arch>,
    /// Whether the engine ran under Wine.
    pub wine: bool,
    /// The emulator that the engine ran under, with its arguments. `device` is then the emulated
    /// one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emulator: Option<String>,
    /// For a run on a Vulkan device, what sort of device that is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vulkan: Option<VulkanKind>,
    /// Whether the engine ran and every result was right.
    pub passed: bool,
    /// What this shows about `arch`. For the package's other archs it is always `built`.
    pub evidence: Evidence,
    /// The result in one line.
    pub summary: String,
    /// The GPU runtime that the engine loaded.
    pub runtime: Option<Runtime>,
    /// How many of the selftest's checks ran.
    pub checks: usize,
    /// Each check that failed.
    pub failures: Vec<String>,
}

/// A loaded GPU runtime.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runtime {
    /// Its file.
    pub path: Option<String>,
    /// Its version.
    pub version: Option<String>,
}

impl Record {
    /// The version of the format that this crate writes.
    pub const SCHEMA: u32 = 1;

    /// The path of an archive's record: `x.smoke.json` beside `x.zip`.
    pub fn path(archive: &Path) -> PathBuf {
        archive.with_extension("smoke.json")
    }

    /// The record beside an archive, if it is readable and has that archive's hash.
    pub fn beside(archive: &Path) -> Option<Self> {
        let record = Self::read(&Self::path(archive))?;
        (record.archive_sha256 == Digest::of_file(archive).ok()?).then_some(record)
    }

    /// Every record in a folder. One archive may have several, from several cards, under any names.
    pub fn all_in(dir: &Path) -> Vec<Self> {
        let files = folder::children(&Path::new(".").join(dir)).into_iter();
        let records = files.filter(|file| file.to_string_lossy().ends_with(".smoke.json"));
        records.filter_map(|file| Self::read(&file)).collect()
    }

    fn read(path: &Path) -> Option<Self> {
        let record: Self = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
        (record.schema == Self::SCHEMA).then_some(record)
    }

    /// Whether the run was on a GPU, be that an emulated one.
    pub fn was_on_gpu(&self) -> bool {
        self.arch.is_some() || self.vulkan.is_some_and(|kind| kind != VulkanKind::Software)
    }

    /// Whether the engine ran and failed. A package that could not be run here has not failed.
    pub fn failed(&self) -> bool {
        self.device.is_some() && !self.passed
    }
}
