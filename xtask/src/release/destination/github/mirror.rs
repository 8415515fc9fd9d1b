//! A repository's published feeds, copied into a folder from which the next is drafted.

use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::release::ReleaseTags;
use fatship_feed_gen::{Feed, Pointer};
use octocrab::models::repos::Release;

use super::limits;
use super::repository::{Repository, sequence_of, stated_digest};
use crate::cache::scratch;
use crate::term::Problem;

pub struct Mirror {
    dir: tempfile::TempDir,
    pub tags: ReleaseTags,
    /// The newest feed's number.
    pub head: Option<u64>,
    pub(super) releases: Vec<Release>,
}

impl Mirror {
    /// Copies the newest feed and those that its release carries; with `history`, every feed.
    pub fn of(repository: &Repository, history: bool) -> Result<Self> {
        let api = &repository.api;
        let mut releases = api.retry(|| repository.releases())?;
        // In a busy repository, it may be too far down for the list.
        let latest = api.retry(|| repository.release("latest"))?;
        releases.retain(|release| latest.as_ref().is_none_or(|latest| latest.id != release.id));
        releases.extend(latest.clone());

        let mut tags = ReleaseTags::new(
            &repository.name.feed_address(),
            &format!("{}/releases/download", repository.url),
        );
        let mut feeds = Vec::new();
        for release in releases.iter().filter(|release| !release.draft) {
            tags.add(&release.tag_name, release.assets.iter().filter_map(stated_digest));
            feeds
                .extend(sequence_of(&release.tag_name).map(|sequence| (sequence, release.clone())));
        }
        // As in a folder, the highest counts, whatever is marked as the latest.
        feeds.sort_by_key(|(sequence, _)| std::cmp::Reverse(*sequence));
        let mirror =
            Self { dir: scratch()?, tags, head: feeds.first().map(|feed| feed.0), releases };
        let Some((head, newest)) = feeds.first() else { return Ok(mirror) };

        let is_live = latest.is_some_and(|latest| latest.id == newest.id);
        mirror.copy(repository, newest, |name| {
            name.starts_with("feed-") || (is_live && name == Pointer::FILE)
        })?;
        let file = Feed::file(*head);
        if !mirror.path().join(&file).exists()
            || !mirror.path().join(format!("{file}.minisig")).exists()
        {
            let problem = Problem::new(format!(
                "the release {} of {} has no signed {file}",
                newest.tag_name, repository.name
            ));
            return Err(problem
                .help("restore its files, or delete it if it is not fatship's")
                .into());
        }
        for (sequence, release) in feeds.iter().filter(|_| history) {
            mirror.copy(repository, release, |name| name == Feed::file(*sequence))?;
        }
        Ok(mirror)
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    fn copy(
        &self,
        repository: &Repository,
        release: &Release,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        for asset in release
            .assets
            .iter()
            .filter(|asset| asset.name.chars().all(limits::is_plain) && wanted(&asset.name))
        {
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
