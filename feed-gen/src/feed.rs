//! The feed's format. `docs/feed.schema.json` describes the same for other languages.

use std::collections::BTreeSet;

use fatship_gpu::Backend;
use fatship_packaging::Digest;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Installer, KeyId, PackageEntry, PublicKey, Result, UpdaterFile};

/// The file that names the newest feed, and the only one of a feed that ever changes.
///
/// It is not signed, but the feed that it names is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pointer {
    /// The version of this format.
    pub schema: u32,
    /// The sequence number of the newest feed.
    pub sequence: u64,
}

impl Pointer {
    /// The name of the pointer's file.
    pub const FILE: &str = "latest.json";

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        parse_versioned(Self::FILE, bytes)
    }
}

/// One release of a product on a channel. Its file never changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Feed {
    /// The version of this format.
    pub schema: u32,
    /// The product's name.
    pub product: String,
    /// The channel: `stable`, `beta` or any other name.
    pub channel: String,
    /// The feed's number. It rises with every feed, even when the version falls.
    pub sequence: u64,
    /// The feed before this one.
    pub previous: Option<Link>,
    /// When the feed was made.
    pub generated_at: Timestamp,
    /// The time after which clients refuse the feed.
    pub expires_at: Timestamp,
    /// The keys that may sign later feeds.
    pub keys: KeySet,
    /// The channel of the same place whose keys this one began with, if it was not the first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keys_from: Option<String>,
    /// The version of its packages, or `None` if every version has been withdrawn.
    pub version: Option<String>,
    /// The versions that are not to be used.
    #[serde(default)]
    pub withdrawn: Vec<Withdrawal>,
    /// The earlier versions that are still published, newest first. Until the first pruning it is
    /// `None`, and all of them are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept: Option<Vec<KeptVersion>>,
    /// The reports that its evidence rests on, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reports: Option<ReportsSummary>,
    /// The backends to fall back to, as text, so that a newer one does no harm.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) fallback: Vec<String>,
    /// Its installer, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub installer: Option<Installer>,
    /// The packages as raw JSON, so that a publisher keeps those that it cannot read.
    pub(crate) packages: Vec<Value>,
}

/// A feed's record of the accepted reports that it was made from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReportsSummary {
    /// The reports' ids, so that a release from an older checkout cannot lose one unnoticed.
    pub ids: BTreeSet<String>,
    /// A hash of all the ids and origins.
    pub sha256: Digest,
    /// The reports whose code was unknown when they were accepted, but has been published since.
    #[serde(default)]
    pub matched: BTreeSet<String>,
}

/// An earlier version that pruning has left.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeptVersion {
    /// The version.
    pub version: String,
    /// The last feed that had it.
    pub feed: Link,
}

/// Identifies one feed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// The feed's sequence number.
    pub sequence: u64,
    /// The hash of its file.
    pub sha256: Digest,
}

/// The keys of a product.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeySet {
    /// The keys that may sign.
    pub trusted: Vec<PublicKey>,
    /// The keys that may never sign again.
    pub retired: BTreeSet<KeyId>,
    /// The numbers of the feeds that changed the keys. A client that missed them catches up there.
    pub changed_in: Vec<u64>,
}

impl KeySet {
    /// Whether any key is or was in both sets.
    pub fn shares_key_with(&self, other: &Self) -> bool {
        let ids = |keys: &Self| -> BTreeSet<KeyId> {
            keys.trusted.iter().map(PublicKey::id).chain(keys.retired.iter().copied()).collect()
        };
        !ids(self).is_disjoint(&ids(other))
    }

    #[cfg(feature = "release")]
    pub(crate) fn trusted_ids(&self) -> Vec<KeyId> {
        self.trusted.iter().map(PublicKey::id).collect()
    }
}

/// A version that is not to be used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withdrawal {
    /// The version.
    pub version: String,
    /// Why it was withdrawn.
    pub reason: String,
}

impl Feed {
    /// The version of the format that this crate writes, and the newest that it reads.
    pub const SCHEMA: u32 = 1;
    /// The most bytes that a feed may have.
    pub const LIMIT: u64 = 32 << 20;

    /// The starting point for a site's first feed.
    #[cfg(feature = "release")]
    pub(crate) fn empty(channel: &str) -> Self {
        Self {
            schema: Self::SCHEMA,
            product: String::new(),
            channel: channel.to_owned(),
            sequence: 0,
            previous: None,
            generated_at: Timestamp::UNIX_EPOCH,
            expires_at: Timestamp::UNIX_EPOCH,
            keys: KeySet::default(),
            keys_from: None,
            version: None,
            withdrawn: Vec::new(),
            kept: None,
            reports: None,
            fallback: Vec::new(),
            installer: None,
            packages: Vec::new(),
        }
    }

    /// The file name of the feed with this number.
    pub fn file(sequence: u64) -> String {
        format!("feed-{sequence}.json")
    }

    /// The number of the feed that a file is, or is a signature of.
    pub fn sequence_in(file: &str) -> Option<u64> {
        let (number, rest) = file.strip_prefix("feed-")?.split_once(".json")?;
        let is_feeds = rest.is_empty() || rest.ends_with(crate::keys::SIGNATURE_SUFFIX);
        number.parse().ok().filter(|_| is_feeds)
    }

    /// The packages that this program understands. The others are skipped.
    pub fn entries(&self) -> Vec<PackageEntry> {
        self.packages.iter().filter_map(PackageEntry::read).collect()
    }

    /// The backends to take, in this order, on a PC that no package for its card serves.
    pub fn fallback(&self) -> Vec<Backend> {
        self.fallback.iter().filter_map(|name| name.parse().ok()).collect()
    }

    /// The updaters that its installer names, including those of platforms that this program lacks.
    pub fn updaters(&self) -> impl Iterator<Item = &UpdaterFile> {
        self.installer.iter().flat_map(|installer| installer.updaters.values())
    }

    /// How many packages the feed has, including those that this program does not understand.
    pub fn package_count(&self) -> usize {
        self.packages.len()
    }

    /// Reads the feed that should have this number. This does not check its signature.
    pub(crate) fn parse(sequence: u64, bytes: &[u8]) -> Result<Self> {
        let file = Self::file(sequence);
        let feed: Self = parse_versioned(&file, bytes)?;
        if feed.sequence != sequence {
            let problem = format!("it is feed {} under another name", feed.sequence);
            return Err(Error::malformed(&file, problem));
        }
        Ok(feed)
    }
}

/// Parses a file after checking its `schema`, so that a newer format is not reported as damage.
fn parse_versioned<T: DeserializeOwned>(file: &str, bytes: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        schema: u32,
    }
    // An editor on Windows may have put a byte order mark before the pointer.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(Error::malformed(file, "it is not a JSON object"));
    }
    let Header { schema } =
        serde_json::from_slice(bytes).map_err(|error| Error::malformed(file, error))?;
    if schema > Feed::SCHEMA {
        return Err(Error::NewerSchema { file: file.to_owned(), schema: schema.into() });
    }
    serde_json::from_slice(bytes).map_err(|error| Error::malformed(file, error))
}
