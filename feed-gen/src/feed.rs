//! The feed's format. `docs/feed.schema.json` describes the same for other languages.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Backend, Image, Platform};
use fatship_packaging::smoke::Evidence;
use fatship_packaging::{Digest, Floors, HipRuntime, member};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, KeyId, PublicKey, Result};

/// The one file that changes. It is not signed: the feed that it names is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pointer {
    /// The version of this format.
    pub schema: u32,
    /// The newest feed.
    pub sequence: u64,
}

impl Pointer {
    /// Its name.
    pub const FILE: &str = "latest.json";
}

/// One release of a product on a channel. Its file never changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Feed {
    /// The version of this format.
    pub schema: u32,
    /// The product's name.
    pub product: String,
    /// `stable`, `beta` or any other name.
    pub channel: String,
    /// It rises with every feed, even when the version falls.
    pub sequence: u64,
    /// The feed before this one.
    pub previous: Option<Link>,
    /// When it was made.
    pub generated_at: Timestamp,
    /// From when clients refuse it.
    pub expires_at: Timestamp,
    /// Who may sign later feeds.
    pub keys: KeySet,
    /// The version that its packages are of; none if every version has been withdrawn.
    pub version: Option<String>,
    /// The versions that are not to be used.
    #[serde(default)]
    pub withdrawn: Vec<Withdrawal>,
    /// The packages as they stand, so that a publisher keeps those that it cannot read.
    pub(crate) packages: Vec<Value>,
}

/// An earlier feed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// Its number.
    pub sequence: u64,
    /// The hash of its file.
    pub sha256: Digest,
}

/// The keys of a product.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeySet {
    /// Those that may sign.
    pub trusted: Vec<PublicKey>,
    /// Those that never may again.
    pub retired: BTreeSet<KeyId>,
    /// The feeds that changed these, through which a client that missed them catches up.
    pub changed_in: Vec<u64>,
}

/// A version that is not to be used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withdrawal {
    /// The version.
    pub version: String,
    /// Why.
    pub reason: String,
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
    /// The oldest system that it runs on.
    #[serde(default)]
    pub floors: Floors,
    /// Where its HIP runtime comes from.
    pub hip_runtime: Option<HipRuntime>,
    /// By arch, or `cpu`, what is known of it. Text, so that a level newer than a client does no harm.
    #[serde(default)]
    pub evidence: BTreeMap<String, String>,
    /// The archive's format: `zip`.
    pub format: String,
    /// The archive, from the feed's folder; or an `https` address.
    pub url: String,
    /// The archive's size.
    pub size: u64,
    /// The archive's hash.
    pub sha256: Digest,
    /// The hash of the manifest in it, which has every other file's.
    pub manifest_sha256: Digest,
    /// The size of its files.
    pub installed_size: u64,
    /// What a client must understand to use it. This one understands nothing that may stand here.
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
    /// What is known of it on a device, or with `None` on the CPU.
    pub fn evidence_for(&self, device: Option<&Arch>) -> Evidence {
        let key = device.map_or("cpu".to_owned(), |arch| arch.base().to_string());
        self.evidence.get(&key).and_then(|level| level.parse().ok()).unwrap_or(Evidence::Built)
    }

    /// Reads an entry, unless this program does not understand it.
    pub(crate) fn read(value: &Value) -> Option<Self> {
        let entry = Self::deserialize(value).ok()?;
        let reachable = entry.url.starts_with("https://") || member::problem(&entry.url).is_none();
        (entry.format == "zip" && entry.requires.is_empty() && reachable).then_some(entry)
    }
}

impl Feed {
    /// The version of the format that this crate writes, and the newest that it reads.
    pub const SCHEMA: u32 = 1;
    /// The most bytes that a feed may have.
    pub const LIMIT: u64 = 32 << 20;

    /// The name of the feed with this number.
    pub fn file(sequence: u64) -> String {
        format!("feed-{sequence}.json")
    }

    /// The packages that this program understands. The others are skipped.
    pub fn entries(&self) -> Vec<Entry> {
        self.packages.iter().filter_map(Entry::read).collect()
    }

    /// How many packages it has, understood or not.
    pub fn package_count(&self) -> usize {
        self.packages.len()
    }

    /// Reads the feed that should have this number. Nothing here checks who wrote it.
    pub(crate) fn parse(sequence: u64, bytes: &[u8]) -> Result<Self> {
        let file = Self::file(sequence);
        let feed: Self = parse_versioned(&file, bytes)?;
        if feed.sequence != sequence {
            return Err(Error::malformed(
                &file,
                format!("it is feed {} under another name", feed.sequence),
            ));
        }
        Ok(feed)
    }
}

pub(crate) fn parse_versioned<T: serde::de::DeserializeOwned>(
    file: &str,
    bytes: &[u8],
) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        schema: u32,
    }
    let Header { schema } =
        serde_json::from_slice(bytes).map_err(|error| Error::malformed(file, error))?;
    if schema > Feed::SCHEMA {
        return Err(Error::refused(
            format!("{file} has schema {schema}, which is newer than this program"),
            "update it",
        ));
    }
    serde_json::from_slice(bytes).map_err(|error| Error::malformed(file, error))
}
