//! Chooses the earlier versions that stay published.

use super::Draft;
use crate::{KeptVersion, Result, SignedFeed};

impl Draft<'_> {
    /// Keeps the newest `count` versions, the current one included, and no withdrawn one.
    ///
    /// The version that a withdrawal would go back to always stays. Call this after the other
    /// changes. It returns the versions that go, whose files [`crate::release::prune`] then finds.
    pub fn keep(&mut self, count: usize) -> Result<Vec<String>> {
        let mut earlier: Vec<KeptVersion> = Vec::new();
        for signed in self.site.feeds() {
            let Some(found) = version_of(&signed?) else { continue };
            let is_current = self.version() == Some(&found.version);
            if !is_current && earlier.iter().all(|known| known.version != found.version) {
                earlier.push(found);
            }
        }
        let room = count.saturating_sub(1).max(1);
        let mut kept = Vec::new();
        let mut pruned = Vec::new();
        for found in earlier {
            if kept.len() < room && !self.feed.has_withdrawn(&found.version) {
                kept.push(found);
            } else {
                pruned.push(found.version);
            }
        }
        self.feed.kept = Some(kept);
        Ok(pruned)
    }

    /// On a site that has been pruned, lists the version that this feed replaces.
    pub(super) fn update_kept(&mut self) {
        let Some(mut kept) = self.feed.kept.take() else { return };
        if let Some(replaced) = self.site.newest().and_then(version_of) {
            kept.retain(|known| known.version != replaced.version);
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
