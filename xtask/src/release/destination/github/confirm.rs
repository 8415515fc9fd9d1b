//! After a release: moving a channel's branch, deleting stale drafts, and reading the feed back.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use fatship_feed_gen::{Feed, Timestamp, Trust, channel};
use fatship_updater::{Network, Source};

use super::branch;
use super::failure::Failure;
use super::mirror::sequence_of;
use super::pending::is_our_draft;
use super::repository::Repository;
use crate::term;

/// Deletes those of fatship's drafts that can no longer be published.
fn delete_stale_drafts(repository: &Repository) -> Result<()> {
    repository.api.retry(|| {
        let releases = repository.releases()?;
        let published = releases.iter().filter(|release| !release.draft);
        let published_tags: BTreeSet<&str> = published.map(|release| &*release.tag_name).collect();
        let newest = |apart| published_tags.iter().filter_map(|tag| sequence_of(tag, apart)).max();
        for draft in releases.iter().filter(|release| is_our_draft(release)) {
            let tag = draft.tag_name.as_str();
            let is_overtaken = channel::parse_feed_tag(tag)
                .is_some_and(|(apart, sequence)| Some(sequence) < newest(apart));
            if published_tags.contains(tag) || is_overtaken {
                repository.delete(draft)?;
            }
        }
        Ok(())
    })
}

/// Takes the steps that follow the publishing of a feed's release. Each can be repeated.
pub fn finish(
    repository: &Repository,
    apart: Option<&str>,
    feed: &Feed,
    before: Option<&Feed>,
) -> Result<()> {
    let path = match apart {
        // A branch's own address may be served from a cache for some minutes.
        Some(channel) => format!("raw/{}", branch::advance(repository, channel, feed.sequence)?),
        None => "releases/latest/download".to_owned(),
    };
    delete_stale_drafts(repository)?;
    read_back(repository, &path, feed, before)
}

/// Reads the feed as a client would, with no token, and starts each package's download.
///
/// It trusts the keys that clients have from the feed `before`.
fn read_back(
    repository: &Repository,
    path: &str,
    feed: &Feed,
    before: Option<&Feed>,
) -> Result<()> {
    let mut network = Network::default();
    network.retries = 0;
    let source = Source::new(&format!("{}/{path}", repository.url), &network)?;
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
