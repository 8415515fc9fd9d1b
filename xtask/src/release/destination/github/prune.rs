//! Finds and deletes the releases that no channel needs.

use std::collections::BTreeSet;

use anyhow::Result;
use fatship_feed_gen::release::Site;
use fatship_feed_gen::release::prune::{Pruning, Published};
use fatship_feed_gen::{Feed, SIGNATURE_SUFFIX, channel, signature_name};
use octocrab::models::repos::Release;

use super::mirror::Mirror;
use super::repository::Repository;
use crate::term;

/// The tags of the releases that go once `feed` is the newest of the mirror's channel.
///
/// The feeds' releases are last, since a rerun learns from them what else goes.
pub fn unneeded(repository: &Repository, mirror: &Mirror, feed: &Feed) -> Result<Vec<String>> {
    let own = Pruning::new(&mirror.folder, feed)?;
    let mut needed = tags(mirror, &own.needed);
    // A promoted version stays in the release that it first had, and so does its updater.
    let channels = mirror.channels_apart().into_iter().map(Some).chain([None]);
    for apart in channels.filter(|apart| *apart != mirror.apart) {
        let other = Mirror::of(repository, apart.as_deref(), true)?;
        if let Some(newest) = Site::peek(&other.folder)? {
            needed.extend(tags(&other, &Pruning::new(&other.folder, &newest)?.needed));
        }
    }

    let candidates = &tags(mirror, &own.unneeded) - &needed;
    let mut unneeded = Vec::new();
    for release in mirror.published().filter(|release| candidates.contains(&release.tag_name)) {
        let tag = &release.tag_name;
        match channel::parse_feed_tag(tag) {
            // Another channel's feed goes when that channel is pruned.
            Some((apart, _)) if apart != mirror.apart.as_deref() => {}
            Some((_, sequence)) => unneeded.push((Some(sequence), tag.clone())),
            None => match foreign_file(release) {
                Some(name) => {
                    term::warn(format_args!("{tag} stays, since fatship did not put {name} there"))
                }
                None => unneeded.push((None, tag.clone())),
            },
        }
    }
    unneeded.sort();
    Ok(unneeded.into_iter().map(|(_, tag)| tag).collect())
}

fn tags(mirror: &Mirror, published: &Published) -> BTreeSet<String> {
    let apart = mirror.apart.as_deref();
    let of_feeds = published.feeds.iter().map(|sequence| channel::feed_tag(apart, *sequence));
    let files = published.archives.iter().chain(&published.updaters);
    let of_files = files.filter_map(|url| Some(mirror.release_at(url)?.tag_name.clone()));
    of_feeds.chain(of_files).collect()
}

/// A file of a version's release that has no signature, as each of fatship's has.
fn foreign_file(release: &Release) -> Option<&str> {
    let names: BTreeSet<&str> = release.assets.iter().map(|asset| asset.name.as_str()).collect();
    let is_signed = |name: &str| names.contains(signature_name(name, None).as_str());
    names.iter().copied().find(|name| !name.ends_with(SIGNATURE_SUFFIX) && !is_signed(name))
}

/// Deletes a release, and its tag unless that is a version's own, which belongs to the source.
pub fn remove(repository: &Repository, mirror: &Mirror, tag: &str) -> Result<()> {
    if let Some(release) = mirror.published().find(|release| release.tag_name == tag) {
        repository.api.retry(|| repository.delete(release))?;
    }
    let mut starts = mirror.channels_apart().into_iter().chain(["feed", "add"].map(String::from));
    if starts.any(|start| tag.starts_with(&format!("{start}-"))) {
        repository.api.retry(|| repository.delete_tag(tag))?;
    }
    Ok(())
}
