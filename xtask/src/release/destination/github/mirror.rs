//! A repository's published feeds, copied into a folder from which the next is drafted.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::release::ReleaseTags;
use fatship_feed_gen::{Feed, Folder, Pointer, channel, signature_name};
use octocrab::models::repos::Release;

use super::repository::{Repository, stated_digest};
use super::{branch, limits};
use crate::cache::scratch;
use crate::term::Problem;

/// What a repository had published when it was read: its releases, and copies of one channel's feeds.
pub struct Mirror {
    dir: tempfile::TempDir,
    pub folder: Folder,
    /// The channel, unless it is at the top.
    pub apart: Option<String>,
    pub tags: ReleaseTags,
    /// The newest feed's number.
    pub newest_sequence: Option<u64>,
    pub(super) releases: Vec<Release>,
}

impl Mirror {
    /// Copies the newest feed and those that its release carries; with `with_history`, every feed.
    pub fn of(repository: &Repository, apart: Option<&str>, with_history: bool) -> Result<Self> {
        let api = &repository.api;
        let mut releases = api.retry(|| repository.releases())?;
        // The list has only the newest releases, so in a busy repository it may lack the latest.
        let latest = api.retry(|| repository.release("latest"))?;
        releases.retain(|release| latest.as_ref().is_none_or(|latest| latest.id != release.id));
        releases.extend(latest.clone());

        let mut tags = ReleaseTags::new(
            &repository.name.feed_address(),
            &format!("{}/releases/download", repository.url),
        );
        if let Some(channel) = apart {
            tags.set_apart(channel);
        }
        let mut feeds = Vec::new();
        for release in releases.iter().filter(|release| !release.draft) {
            tags.add(&release.tag_name, release.assets.iter().filter_map(stated_digest));
            if let Some(sequence) = sequence_of(&release.tag_name, apart) {
                feeds.push((sequence, release.clone()));
            }
        }
        // As in a folder, the feed with the highest number is the newest, whichever release GitHub
        // marks as the latest.
        feeds.sort_by_key(|(sequence, _)| std::cmp::Reverse(*sequence));
        let newest_sequence = feeds.first().map(|(sequence, _)| *sequence);
        let dir = scratch()?;
        let folder = Folder(dir.path().to_owned());
        let served =
            apart.map(|channel| api.retry(|| branch::head(repository, channel))).transpose()?;
        let apart = apart.map(str::to_owned);
        let mirror = Self { dir, folder, apart, tags, newest_sequence, releases };
        let Some((sequence, newest)) = feeds.first() else { return Ok(mirror) };

        let is_live = match served {
            Some(head) => head.is_some_and(|head| head.sequence == *sequence),
            None => latest.is_some_and(|latest| latest.id == newest.id),
        };
        mirror.copy(repository, newest, |name| {
            name.starts_with("feed-") || (is_live && name == Pointer::FILE)
        })?;
        let file = Feed::file(*sequence);
        let signature = signature_name(&file, None);
        if !mirror.path().join(&file).exists() || !mirror.path().join(signature).exists() {
            let message = format!(
                "the release {} of {} has no signed {file}",
                newest.tag_name, repository.name
            );
            let help = "restore its files, or delete it if it is not fatship's";
            return Err(Problem::new(message).help(help).into());
        }
        if with_history {
            for (sequence, release) in &feeds {
                mirror.copy(repository, release, |name| name == Feed::file(*sequence))?;
            }
        }
        Ok(mirror)
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// The names of the channels that are apart.
    pub fn channels_apart(&self) -> Vec<String> {
        let tags = self.published().map(|release| release.tag_name.as_str());
        let names: BTreeSet<&str> =
            tags.filter_map(|tag| channel::parse_feed_tag(tag)?.0).collect();
        names.into_iter().map(str::to_owned).collect()
    }

    pub fn published(&self) -> impl Iterator<Item = &Release> {
        self.releases.iter().filter(|release| !release.draft)
    }

    /// The published release that an address of a file leads into.
    pub fn release_at(&self, address: &str) -> Option<&Release> {
        let (tag, _) = self.tags.path(address)?.split_once('/')?;
        self.published().find(|release| release.tag_name == tag)
    }

    /// Downloads the release's assets whose names are `wanted`, unless they are there already.
    fn copy(
        &self,
        repository: &Repository,
        release: &Release,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        for asset in &release.assets {
            if !asset.name.chars().all(limits::is_allowed_in_name) || !wanted(&asset.name) {
                continue;
            }
            let path = self.path().join(&asset.name);
            if !path.exists() {
                repository.api.retry(|| {
                    repository.download(asset, &mut fs_err::File::create(&path)?, Feed::LIMIT)
                })?;
            }
        }
        Ok(())
    }
}

/// The number of the feed that a release with this tag holds, if that is one of this channel's.
pub fn sequence_of(tag: &str, apart: Option<&str>) -> Option<u64> {
    let (own, sequence) = channel::parse_feed_tag(tag)?;
    (own == apart).then_some(sequence)
}
