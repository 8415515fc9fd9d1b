//! The update feed: what is published, signed so that any static host can serve it.
//!
//! A client keeps a [`Trust`] and calls [`Trust::newest`] with a way to fetch files. With the
//! `release` feature, the `release` module makes the next feed from built packages.

mod entry;
mod error;
mod feed;
mod keys;
#[cfg(feature = "release")]
pub mod release;
pub mod report;
mod repository;
mod trust;

pub use entry::{Component, Entry, Level, Requirement, Trial, is_web};
pub use error::{
    Error, KeyProblem, PublishProblem, ReleaseProblem, ReportLimit, ReportProblem, Result,
    SiteKind, StrataProblem,
};
pub use feed::{Feed, KeySet, Link, Pointer, Reports, Withdrawal};
pub use jiff::Timestamp;
pub use keys::{KeyId, MAX_KEY_FILE, PublicKey, signature_name};
pub use repository::Repository;
pub use trust::{Fetch, Folder, Signed, Trust};
