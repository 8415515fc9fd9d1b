//! Withdraws a version, and finds the one that the feed goes back to.

use std::collections::BTreeSet;

use super::Draft;
use crate::{Feed, ReleaseProblem, Result, Withdrawal};

impl Draft<'_> {
    /// Withdraws a version. If it is the current one, the feed goes back to the last good one.
    pub fn withdraw(&mut self, version: &str, reason: &str) -> Result<()> {
        let mut withdrawn = self.feed.withdrawn.clone();
        if !is_withdrawn(version, &withdrawn) {
            withdrawn.push(Withdrawal { version: version.to_owned(), reason: reason.to_owned() });
        }
        let last_good = self.last_good_feed(version, &withdrawn)?;
        self.feed.withdrawn = withdrawn;
        self.feed.version = last_good.as_ref().and_then(|feed| feed.version.clone());
        self.feed.packages = last_good.map(|feed| feed.packages).unwrap_or_default();
        Ok(())
    }

    /// Finds the newest feed of a good version, and checks that `version` was ever published.
    ///
    /// Every renewal adds a feed, so they are read one at a time and no further back than needed.
    fn last_good_feed(&self, version: &str, withdrawn: &[Withdrawal]) -> Result<Option<Feed>> {
        let mut published = BTreeSet::new();
        let mut last_good = None;
        let mut next = self.site.newest().cloned();
        while let Some(signed) = next {
            if let Some(feed_version) = &signed.feed.version {
                published.insert(feed_version.clone());
                if last_good.is_none() && !is_withdrawn(feed_version, withdrawn) {
                    last_good = Some(signed.feed.clone());
                }
            }
            if last_good.is_some() && published.contains(version) {
                break;
            }
            next = signed.previous(&self.site.folder)?;
        }
        if !published.contains(version) {
            let version = version.to_owned();
            let mut published = Vec::from_iter(published);
            crate::version::sort(&mut published);
            return Err(ReleaseProblem::NeverPublished { version, published }.into());
        }
        Ok(last_good)
    }
}

fn is_withdrawn(version: &str, withdrawals: &[Withdrawal]) -> bool {
    withdrawals.iter().any(|withdrawal| withdrawal.version == version)
}
