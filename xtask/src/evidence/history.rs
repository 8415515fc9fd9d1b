//! The published feed, and those that came before it.

use std::path::PathBuf;

use fatship_feed_gen::{Feed, Fetch, Link, PublicKey, Result, SignedFeed, Trust, channel};
use fatship_updater::{Network, Source};

use crate::matrix::Matrix;
use crate::term;

/// The most feeds before the newest that are read.
const MAX_EARLIER: usize = 100;

/// Where a feed is published, and a public key for it.
#[derive(Clone)]
pub struct FeedAddress {
    pub address: String,
    pub key: PathBuf,
}

impl FeedAddress {
    /// The one under the matrix's `evidence`.
    pub fn of(matrix: &Matrix) -> Option<Self> {
        let (address, key) = matrix.evidence.feed.clone()?;
        Some(Self { address, key })
    }
}

/// The newest published feed, with the source from which earlier ones can be fetched.
pub struct History {
    source: Source,
    pub newest: SignedFeed,
}

impl History {
    /// Fetches and verifies the newest feed. An expired one is accepted, since its hashes still hold.
    pub fn fetch(feed: &FeedAddress) -> Result<Self> {
        let source = Source::new(&feed.address, &Network::default())?;
        let mut trust = Trust::default();
        trust.add_keys([PublicKey::load(&feed.key)?]);
        Ok(Self { newest: trust.newest_of_any_age(&source, None)?, source })
    }

    /// The newest feed, and then those before it, as far as they can be had. Each is fetched when it is needed.
    pub fn feeds(&self) -> impl Iterator<Item = Feed> {
        let channel = &self.newest.feed.channel;
        let earlier = self.newest.earlier(|link| fetch_earlier(&self.source, channel, link));
        let earlier = earlier.take(MAX_EARLIER).filter_map(|found| match found {
            Ok(signed) => Some(signed.feed),
            Err(error) => {
                term::warn(format_args!("earlier feeds are not compared: {error}"));
                None
            }
        });
        std::iter::once(self.newest.feed.clone()).chain(earlier)
    }
}

/// Fetches an earlier feed of the channel that `source` serves.
pub fn fetch_earlier(source: &Source, channel: &str, link: Link) -> Result<SignedFeed> {
    // On GitHub, each feed is in a release of its own.
    match channel::release_address(&source.name(), channel, link.sequence) {
        Some(release) => link.fetch(&Source::new(&release, &Network::default())?),
        None => link.fetch(source),
    }
}
