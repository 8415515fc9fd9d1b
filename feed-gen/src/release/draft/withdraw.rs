//! Withdraws a version, and finds the one that the feed goes back to.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::Draft;
use crate::version::compare;
use crate::{Feed, ReleaseProblem, Result, Withdrawal};

impl Draft<'_> {
    /// Withdraws a version. If it is the current one, the feed goes back to the last good one.
    pub fn withdraw(&mut self, version: &str, reason: &str) -> Result<()> {
        let last_good = self.last_good_feed(version)?;
        if !self.feed.has_withdrawn(version) {
            let withdrawal = Withdrawal { version: version.to_owned(), reason: reason.to_owned() };
            self.feed.withdrawn.push(withdrawal);
        }
        self.feed.version = last_good.as_ref().and_then(|feed| feed.version.clone());
        self.feed.packages = last_good.map(|feed| feed.packages).unwrap_or_default();
        Ok(())
    }

    /// Finds the newest feed of another good version, and checks that `version` was ever published.
    ///
    /// Every renewal adds a feed, so they are read one at a time and no further back than needed.
    fn last_good_feed(&self, version: &str) -> Result<Option<Feed>> {
        let mut published = BTreeSet::new();
        let mut is_known = self.feed.has_withdrawn(version);
        let mut last_good = None;
        for signed in self.site.feeds() {
            let feed = signed?.feed;
            let Some(own) = feed.version.clone() else { continue };
            if own == version {
                is_known = true;
            } else if last_good.is_none() && !self.feed.has_withdrawn(&own) {
                last_good = Some(feed);
            }
            published.insert(own);
            if last_good.is_some() && is_known {
                break;
            }
        }
        // A version that has been pruned may still be installed.
        let is_older = |own: &String| compare(version, own) == Some(Ordering::Less);
        is_known |= self.feed.kept.is_some() && published.iter().all(is_older);
        if is_known { Ok(last_good) } else { Err(not_published(version, published, &self.feed)) }
    }
}

/// The error for a version that is not among those of a site, whose newest feed is `newest`.
pub(super) fn not_published(
    version: &str,
    published: BTreeSet<String>,
    newest: &Feed,
) -> crate::Error {
    let version = version.to_owned();
    let mut published = Vec::from_iter(published);
    crate::version::sort(&mut published);
    match newest.kept {
        Some(_) => ReleaseProblem::NotKept { version, published }.into(),
        None => ReleaseProblem::NeverPublished { version, published }.into(),
    }
}
