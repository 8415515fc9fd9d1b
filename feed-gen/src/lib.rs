//! The update feed: what is published, signed so that any static host can serve it.
//!
//! A client keeps a [`Trust`] and calls [`Trust::newest`] with a way to fetch files. With the
//! `release` feature, the `release` module makes the next feed from built packages.

mod error;
mod feed;
mod keys;
#[cfg(feature = "release")]
pub mod release;
mod trust;

pub use error::{Error, Result};
pub use feed::{Component, Entry, Feed, KeySet, Link, Pointer, Withdrawal};
pub use jiff::Timestamp;
pub use keys::{KeyId, PublicKey, signature_name};
pub use trust::{Fetch, Folder, Signed, Trust};
