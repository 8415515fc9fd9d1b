//! After a release: clearing dead drafts, and reading the feed back.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use fatship_feed_gen::{Feed, Timestamp, Trust};
use fatship_updater::{Network, Source};

use super::api::Failure;
use super::parcel::is_our_draft;
use super::{Repository, sequence_of};
use crate::ui;

impl Repository {
    /// Deletes those of fatship's drafts that can no longer be published.
    pub fn tidy(&self) -> Result<()> {
        self.api.persist(|| {
            let releases = self.releases()?;
            let taken: BTreeSet<&str> = releases
                .iter()
                .filter(|release| !release.draft)
                .map(|release| &*release.tag_name)
                .collect();
            let head = taken.iter().filter_map(|tag| sequence_of(tag)).max();
            let is_dead =
                |tag: &str| taken.contains(tag) || sequence_of(tag).is_some_and(|n| Some(n) < head);
            releases
                .iter()
                .filter(|release| is_our_draft(release) && is_dead(&release.tag_name))
                .try_for_each(|draft| self.delete(draft))
        })
    }

    /// Reads the feed as a client would, with no token, and starts each package's download.
    ///
    /// It trusts the keys that clients have from the feed `before`.
    pub fn read_back(&self, feed: &Feed, before: Option<&Feed>) -> Result<()> {
        let address = format!("{}/releases/latest/download", self.url);
        let mut network = Network::default();
        network.retries = 0;
        let source = Source::new(&address, &network)?;
        let read = || {
            let mut trust = Trust::default();
            trust.add_keys(before.unwrap_or(feed).keys.trusted.iter().cloned());
            let seen = trust.newest(&source, &feed.channel, Timestamp::now())?.feed;
            anyhow::ensure!(
                seen.sequence > feed.sequence || seen == *feed,
                "they get feed {}",
                seen.sequence
            );
            feed.entries()
                .iter()
                .try_for_each(|entry| source.reaches(entry).with_context(|| entry.name.clone()))
        };
        // A new release takes a moment to reach every server.
        let unread = |error| {
            Failure::passing(format!(
                "feed {} is published, but clients cannot use it: {error:#}",
                feed.sequence
            ))
        };
        self.api.persist(|| Ok(read().map_err(unread)?))?;
        ui::step(
            "Checked",
            format_args!("clients get feed {} from github:{}", feed.sequence, self.name),
        );
        Ok(())
    }
}
