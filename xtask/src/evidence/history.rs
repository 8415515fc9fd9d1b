//! The published feed, and those that came before it.

use std::path::PathBuf;

use fatship_feed_gen::{Feed, Fetch, PublicKey, Result, SignedFeed, Trust};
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

/// The tag of the GitHub release that holds a feed.
pub fn feed_tag(sequence: u64) -> String {
    format!("feed-{sequence}")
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
        let mut later = self.newest.clone();
        let earlier = std::iter::from_fn(move || match self.before(&later) {
            Ok(found) => {
                later = found?;
                Some(later.feed.clone())
            }
            Err(error) => {
                term::warn(format_args!("earlier feeds are not compared: {error}"));
                None
            }
        });
        std::iter::once(self.newest.feed.clone()).chain(earlier.take(MAX_EARLIER))
    }

    fn before(&self, later: &SignedFeed) -> Result<Option<SignedFeed>> {
        let address = self.source.name();
        let Some(releases) = address.strip_suffix("/latest/download") else {
            return later.previous(&self.source);
        };
        // On GitHub, each feed is in a release of its own.
        let tag = feed_tag(later.feed.previous.map_or(0, |link| link.sequence));
        later.previous(&Source::new(&format!("{releases}/download/{tag}"), &Network::default())?)
    }
}
