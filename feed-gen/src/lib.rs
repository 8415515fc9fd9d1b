//! The update feed: a signed list of a product's packages, which any static host can serve.
//!
//! A client keeps a [`Trust`] between runs, and calls [`Trust::newest`] with a way to [`Fetch`]
//! files. With the `release` feature, the `release` module makes the next feed from built packages.

pub mod channel;
mod error;
mod feed;
mod fetch;
mod history;
mod installer;
mod keys;
mod package_entry;
#[cfg(feature = "release")]
pub mod release;
pub mod report;
mod repository;
mod trust;
pub mod version;

pub use error::{
    Error, KeyProblem, PublishProblem, ReleaseProblem, ReportLimit, ReportProblem, Result,
    SiteKind, StrataProblem, WrongContent,
};
pub use feed::{Feed, KeptVersion, KeySet, Link, Pointer, ReportsSummary, Withdrawal};
pub use fetch::{Fetch, Folder, is_web};
pub use installer::{Installer, UpdaterFile};
pub use jiff::Timestamp;
pub use keys::{KeyId, MAX_KEY_FILE, PublicKey, SIGNATURE_SUFFIX, signature_name};
pub use package_entry::{Component, Level, PackageEntry, Requirement, Trial};
pub use repository::Repository;
pub use trust::{SignedFeed, Trust};

/// The former name of [`PackageEntry`].
#[deprecated(note = "renamed to `PackageEntry`")]
pub type Entry = PackageEntry;
/// The former name of [`ReportsSummary`].
#[deprecated(note = "renamed to `ReportsSummary`")]
pub type Reports = ReportsSummary;
/// The former name of [`SignedFeed`].
#[deprecated(note = "renamed to `SignedFeed`")]
pub type Signed = SignedFeed;
