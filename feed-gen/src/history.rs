//! Goes back from a feed to those before it that are still published.

use crate::{Error, Feed, Link, Result, SignedFeed};

impl SignedFeed {
    /// The earlier feeds that a withdrawal can go back to, from the newest to the oldest.
    ///
    /// That is all of them, until the site is pruned. `fetch` gets the feed that a link names, as
    /// [`Link::fetch`] does, and is called only when that feed is needed. An error is the last item.
    pub fn earlier<F>(&self, mut fetch: F) -> impl Iterator<Item = Result<Self>> + use<F>
    where
        F: FnMut(Link) -> Result<Self>,
    {
        let mut waiting = links_before(&self.feed);
        let mut is_listed = self.feed.kept.is_some();
        std::iter::from_fn(move || {
            let fetched = fetch(waiting.pop()?);
            match &fetched {
                // The list of an older feed may name versions that have been pruned since.
                Ok(_) if is_listed => {}
                Ok(signed) => {
                    waiting = links_before(&signed.feed);
                    is_listed = signed.feed.kept.is_some();
                }
                Err(_) => waiting.clear(),
            }
            Some(fetched)
        })
    }
}

/// The feeds that a feed leads to, with the newest last.
fn links_before(feed: &Feed) -> Vec<Link> {
    match &feed.kept {
        Some(kept) => kept.iter().rev().map(|version| version.feed).collect(),
        None => feed.previous.into_iter().collect(),
    }
}

impl Feed {
    /// Whether the feed says that this version is not to be used.
    pub fn has_withdrawn(&self, version: &str) -> bool {
        self.withdrawn.iter().any(|withdrawal| withdrawal.version == version)
    }

    /// Reads the newest feed without checking any signature, or gives `None` if there is no pointer.
    ///
    /// This is for deciding where to look or whether to build. Nothing may be installed on its word.
    pub fn peek(source: &dyn crate::Fetch) -> Result<Option<Self>> {
        let sequence = match crate::trust::fetch_pointer(source) {
            Err(Error::Missing { .. }) => return Ok(None),
            sequence => sequence?,
        };
        crate::trust::fetch_unverified(source, sequence).map(Some)
    }
}
