//! Releases on GitHub.
//!
//! A version's archives are a release of their own, and so is each feed: `feed-7`. Nothing is ever
//! added to a published release. GitHub publishes a tag once, so only one publisher gets a sequence.

mod api;
mod confirm;
pub mod limits;
mod mirror;
pub mod notes;
mod parcel;
mod publish;
mod repository;

pub use mirror::Mirror;
pub use publish::Publication;
pub use repository::{Name, Repository, name};

pub fn feed_tag(sequence: u64) -> String {
    format!("feed-{sequence}")
}

fn sequence_of(tag: &str) -> Option<u64> {
    tag.strip_prefix("feed-")?.parse().ok().filter(|sequence| feed_tag(*sequence) == tag)
}
