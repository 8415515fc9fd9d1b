//! The feed's format. `docs/feed.schema.json` describes the same for other languages.

use std::collections::BTreeSet;

use fatship_packaging::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Entry, Error, KeyId, PublicKey, Result};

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
    /// The reports that its evidence rests on, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reports: Option<Reports>,
    /// The packages as they stand, so that a publisher keeps those that it cannot read.
    pub(crate) packages: Vec<Value>,
}

/// The accepted reports, as a feed was made from them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reports {
    /// Their ids, so that a release from an older checkout cannot lose one unnoticed.
    pub ids: BTreeSet<String>,
    /// A hash of them all.
    pub sha256: Digest,
    /// The ids of those whose code was unknown when they were accepted, and has been published since.
    #[serde(default)]
    pub matched: BTreeSet<String>,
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
        return Err(Error::NewerSchema { file: file.to_owned(), schema: schema.into() });
    }
    serde_json::from_slice(bytes).map_err(|error| Error::malformed(file, error))
}
