//! After a release: deleting stale drafts, and reading the feed back.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use fatship_feed_gen::{Feed, Timestamp, Trust};
use fatship_updater::{Network, Source};

use super::failure::Failure;
use super::pending::is_our_draft;
use super::repository::{Repository, sequence_of};
use crate::term;

/// Deletes those of fatship's drafts that can no longer be published.
pub fn delete_stale_drafts(repository: &Repository) -> Result<()> {
    repository.api.retry(|| {
        let releases = repository.releases()?;
        let published = releases.iter().filter(|release| !release.draft);
        let published_tags: BTreeSet<&str> = published.map(|release| &*release.tag_name).collect();
        let newest = published_tags.iter().filter_map(|tag| sequence_of(tag)).max();
        for draft in releases.iter().filter(|release| is_our_draft(release)) {
            let tag = draft.tag_name.as_str();
            let is_overtaken = sequence_of(tag).is_some_and(|sequence| Some(sequence) < newest);
            if published_tags.contains(tag) || is_overtaken {
                repository.delete(draft)?;
            }
        }
        Ok(())
    })
}

/// Reads the feed as a client would, with no token, and starts each package's download.
///
/// It trusts the keys that clients have from the feed `before`.
pub fn read_back(repository: &Repository, feed: &Feed, before: Option<&Feed>) -> Result<()> {
    let mut network = Network::default();
    network.retries = 0;
    let source = Source::new(&format!("{}/releases/latest/download", repository.url), &network)?;
    let sequence = feed.sequence;
    // A new release takes a moment to reach every server.
    repository.api.retry(|| {
        read_as_client(&source, feed, before).map_err(|error| {
            let text =
                format!("feed {sequence} is published, but clients cannot use it: {error:#}");
            Failure::transient(text).into()
        })
    })?;
    let address = repository.name.feed_address();
    term::step("Checked", format_args!("clients get feed {sequence} from {address}"));
    Ok(())
}

fn read_as_client(source: &Source, feed: &Feed, before: Option<&Feed>) -> Result<()> {
    let mut trust = Trust::default();
    trust.add_keys(before.unwrap_or(feed).keys.trusted.iter().cloned());
    let seen = trust.newest(source, &feed.channel, Timestamp::now())?.feed;
    ensure!(seen.sequence > feed.sequence || seen == *feed, "they get feed {}", seen.sequence);
    for entry in feed.entries() {
        source.reaches(&entry).with_context(|| entry.name.clone())?;
    }
    Ok(())
}
