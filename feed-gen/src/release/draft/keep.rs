//! Chooses the earlier versions that stay published.

use std::collections::BTreeSet;

use super::Draft;
use crate::{Error, KeptVersion, Result, SignedFeed};

impl Draft<'_> {
    /// Keeps the newest `count` versions, the current one included, and no withdrawn one.
    ///
    /// The version that a withdrawal would go back to always stays. Call this after the other
    /// changes. It returns the versions that go, whose files [`crate::release::prune`] then finds.
    pub fn keep(&mut self, count: usize) -> Result<Vec<String>> {
        let room = count.saturating_sub(1).max(1);
        let mut kept = Vec::new();
        let mut pruned = Vec::new();
        for found in self.earlier_versions()? {
            if kept.len() < room && !self.feed.has_withdrawn(&found.version) {
                kept.push(found);
            } else {
                pruned.push(found.version);
            }
        }
        self.feed.kept = Some(kept);
        Ok(pruned)
    }

    /// The site's other versions, newest first, but with those that never went live at the end.
    fn earlier_versions(&self) -> Result<Vec<KeptVersion>> {
        let mut feeds = Vec::new();
        for signed in self.site.feeds() {
            match signed {
                // The history of a site that was pruned by hand ends at the first gap.
                Err(Error::Missing { .. }) if self.feed.kept.is_none() => break,
                signed => feeds.extend(version_of(&signed?)),
            }
        }
        let live = self.site.published().map(|signed| signed.link.sequence);
        feeds.sort_by_key(|found| Some(found.feed.sequence) > live);
        let mut seen = BTreeSet::from_iter(self.feed.version.clone());
        feeds.retain(|found| seen.insert(found.version.clone()));
        Ok(feeds)
    }

    /// On a site that has been pruned, lists the version that this feed replaces.
    pub(super) fn update_kept(&mut self) {
        let Some(mut kept) = self.feed.kept.take() else { return };
        if let Some(replaced) = self.site.published().and_then(version_of)
            && kept.iter().all(|known| known.version != replaced.version)
        {
            kept.insert(0, replaced);
        }
        kept.retain(|known| {
            self.version() != Some(&known.version) && !self.feed.has_withdrawn(&known.version)
        });
        self.feed.kept = Some(kept);
    }
}

fn version_of(signed: &SignedFeed) -> Option<KeptVersion> {
    Some(KeptVersion { version: signed.feed.version.clone()?, feed: signed.link })
}
