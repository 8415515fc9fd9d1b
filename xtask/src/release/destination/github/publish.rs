//! Publishes an outbox on GitHub: checks it, drafts its releases, uploads their files, and publishes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::release::StagedRelease;
use fatship_feed_gen::version::is_prerelease;
use fatship_feed_gen::{Feed, channel};
use fatship_packaging::Package;
use octocrab::models::repos::Release;

use super::limits;
use super::mirror::{Mirror, sequence_of};
use super::pending::{LocalFile, PendingRelease, overtaken};
use super::repository::Repository;
use crate::release::notes::Notes;
use crate::term;
use crate::term::Problem;
use crate::util::files;

/// A staged release that has passed every check.
pub struct Publication<'a> {
    repository: &'a Repository,
    mirror: &'a Mirror,
    pub staged: StagedRelease,
    /// The GitHub releases that are not published yet. The one with the feed is last.
    releases_to_make: Vec<PendingRelease>,
}

impl<'a> Publication<'a> {
    /// Checks the outbox against what is published, and works out the releases. It changes nothing.
    pub fn prepare(
        repository: &'a Repository,
        mirror: &'a Mirror,
        outbox: &Path,
        notes: &Notes,
    ) -> Result<Self> {
        let staged = StagedRelease::open(outbox, mirror.path())?;
        let mut publication = Self { repository, mirror, staged, releases_to_make: Vec::new() };
        if mirror.newest_sequence != Some(publication.feed().sequence) {
            let name = repository.name.to_string();
            let text =
                notes.render(&publication.staged, &name, &repository.url, publication.apart())?;
            let archives_release = publication.archives_release(outbox, &text)?;
            let feed_release = publication.feed_release(outbox, text)?;
            publication.releases_to_make.extend(archives_release);
            publication.releases_to_make.push(feed_release);
        }
        for pending in &publication.releases_to_make {
            limits::check_asset_count(&pending.tag, pending.files.len())?;
        }
        Ok(publication)
    }

    fn feed(&self) -> &Feed {
        &self.staged.signed.feed
    }

    fn apart(&self) -> Option<&str> {
        self.mirror.apart.as_deref()
    }

    /// The start of its releases' titles, such as `engine 1.4.0` or `engine 1.4.0-7-g1c2d3e4f, nightly`.
    fn title(&self) -> String {
        let Feed { product, version, .. } = self.feed();
        let channel = self.apart().map(|channel| format!(", {channel}")).unwrap_or_default();
        format!("{product} {}{channel}", version.as_deref().unwrap_or("withdrawn"))
    }

    /// The release of the new archives, unless there are none or an earlier run has published it.
    fn archives_release(&self, outbox: &Path, notes: &str) -> Result<Option<PendingRelease>> {
        let repository = self.repository;
        self.check_new_entries(outbox)?;
        let archives = self.staged.archives();
        let Some((_, first)) = archives.first() else { return Ok(None) };
        let tag = first.split('/').next().unwrap_or_default();
        let files = self.read_files_under(tag, outbox)?;

        let version = self.feed().version.as_deref().unwrap_or_default();
        let suffix = if self.mirror.tags.is_addition(tag) { ", more packages" } else { "" };
        let mut pending = PendingRelease {
            tag: tag.to_owned(),
            title: format!("{}{suffix}", self.title()),
            notes: notes.to_owned(),
            commit: Package::open(&outbox.join(first))?.manifest().commit.clone(),
            prerelease: is_prerelease(version) || self.apart().is_some(),
            latest: false,
            files,
        };
        let published = repository.api.retry(|| repository.tagged(tag))?;
        if let Some(published) = published {
            self.check_published(&pending, &published)?;
            return Ok(None);
        }
        // GitHub refuses a workflow's token some commits even if it would not use them.
        if pending.commit.is_some() && repository.api.retry(|| repository.has_tag(tag))? {
            pending.commit = None;
        }
        if let Some(commit) = &pending.commit
            && !repository.api.retry(|| repository.has_commit(commit))?
        {
            term::warn(format_args!(
                "{} does not have commit {commit}, so a new tag {tag} names its default branch",
                repository.name
            ));
            pending.commit = None;
        }
        Ok(Some(pending))
    }

    /// Checks that each package that is new in the feed was staged for this repository, with its archive.
    fn check_new_entries(&self, outbox: &Path) -> Result<()> {
        let previous = self.staged.previous.as_ref();
        let previous_urls: BTreeSet<String> =
            previous.into_iter().flat_map(Feed::entries).map(|entry| entry.url).collect();
        // A withdrawal brings back packages that the previous feed did not list. Those are
        // published already, so the outbox need not have them.
        let same_withdrawals = previous.is_none_or(|feed| feed.withdrawn == self.feed().withdrawn);
        let archives = self.staged.archives();
        for entry in self.feed().entries() {
            if previous_urls.contains(&entry.url) {
                continue;
            }
            let is_in_outbox = archives.iter().any(|(staged, _)| staged.url == entry.url);
            let is_for_elsewhere = self.mirror.tags.path(&entry.url).is_none();
            if is_for_elsewhere && (same_withdrawals || is_in_outbox) {
                let message =
                    format!("this release was staged for another place: it has {}", entry.url);
                return Err(self.stage_again(message));
            }
            if same_withdrawals && !is_in_outbox && !self.is_published(&entry.url) {
                let message =
                    format!("the archive of {} is missing from {}", entry.name, outbox.display());
                return Err(self.stage_again(message));
            }
        }
        Ok(())
    }

    /// Whether a release has this file already, as it has for a version that is promoted.
    fn is_published(&self, url: &str) -> bool {
        let mut assets =
            self.mirror.release_at(url).into_iter().flat_map(|release| &release.assets);
        assets.any(|asset| url.ends_with(&format!("/{}", asset.name)))
    }

    /// Hashes the files in the outbox's folder for `tag`, and checks the archives against the feed.
    fn read_files_under(&self, tag: &str, outbox: &Path) -> Result<Vec<LocalFile>> {
        let folder = format!("{tag}/");
        // The previous feed's keys count too, since a feed may retire the key that signs it.
        let feeds = self.staged.previous.iter().chain([self.feed()]);
        let keys: Vec<_> = feeds.flat_map(|feed| feed.keys.trusted.clone()).collect();
        let mut files = Vec::new();
        for path in self.staged.files.iter().filter(|path| path.starts_with(&folder)) {
            files.push(LocalFile::read(outbox.join(path))?.or_any_signature(&keys)?);
        }
        for (entry, path) in &self.staged.archives() {
            if !files.iter().any(|file| file.sha256 == entry.sha256 && path.ends_with(&file.name)) {
                return Err(self.stage_again(format!("{path} is damaged")));
            }
        }
        Ok(files)
    }

    /// Checks that a release from an earlier run has every archive. Other files only get a warning.
    fn check_published(&self, pending: &PendingRelease, published: &Release) -> Result<()> {
        let tag = &pending.tag;
        let archives = self.staged.archives();
        let missing = pending.missing(self.repository, Some(published))?;
        for file in &missing {
            if archives.iter().any(|(entry, _)| entry.sha256 == file.sha256) {
                let message =
                    format!("the release {tag} is published, and has no such {}", file.name);
                return Err(self.stage_again(message));
            }
        }
        for file in &missing {
            term::warn(format_args!("{tag} is published without this {}, and stays so", file.name));
        }
        Ok(())
    }

    /// The error for an outbox that cannot be published as it is.
    fn stage_again(&self, message: String) -> anyhow::Error {
        let help = format!("stage it again with --to {}", self.repository.name.feed_address());
        Problem::new(message).help(help).into()
    }

    /// The release that holds the feed. For the channel at the top, it becomes the latest.
    fn feed_release(&self, outbox: &Path, notes: String) -> Result<PendingRelease> {
        let feed = self.feed();
        let top_level = self.staged.files.iter().filter(|file| !file.contains('/'));
        let paths = top_level.map(|file| outbox.join(file)).chain(self.earlier_feed_files());
        Ok(PendingRelease {
            tag: channel::feed_tag(self.apart(), feed.sequence),
            title: format!("{} (feed {})", self.title(), feed.sequence),
            notes,
            commit: None,
            prerelease: self.apart().is_some(),
            latest: self.apart().is_none(),
            files: paths.map(LocalFile::read).collect::<Result<_>>()?,
        })
    }

    /// The earlier feeds that the feed's release must hold too, with their signatures.
    ///
    /// Clients see only the latest release. A client may have read the pointer to the previous
    /// feed a moment ago, or may need the feeds in which the keys changed.
    fn earlier_feed_files(&self) -> Vec<PathBuf> {
        let feed = self.feed();
        let previous = feed.previous.iter().map(|link| link.sequence);
        let key_changes = feed.keys.changed_in.iter().copied();
        let names: Vec<String> = previous.chain(key_changes).map(Feed::file).collect();
        let mut paths = files::children(self.mirror.path());
        paths.retain(|path| names.iter().any(|name| files::name_of(path).starts_with(name)));
        paths
    }

    /// What [`Self::run`] would do, a line for each action.
    pub fn actions(&self) -> Result<Vec<String>> {
        let mut actions = Vec::new();
        for pending in &self.releases_to_make {
            let tag = &pending.tag;
            let draft = pending.draft_in(&self.mirror.releases);
            let verb = if draft.is_some() { "continue" } else { "create" };
            actions.push(format!("{verb} the draft {tag}"));
            for file in pending.missing(self.repository, draft.as_ref())? {
                actions.push(format!("upload {tag}/{} ({})", file.name, term::size(file.size)));
            }
        }
        for pending in &self.releases_to_make {
            let suffix = if pending.latest { " as the latest release" } else { "" };
            actions.push(format!("publish {}{suffix}", pending.tag));
        }
        actions.extend(
            self.apart()
                .map(|own| format!("commit the feed to the branch {}", channel::branch(own))),
        );
        Ok(actions)
    }

    pub fn notes(&self) -> Option<&str> {
        Some(&self.releases_to_make.last()?.notes)
    }

    /// Fills every draft, and only then publishes them in order. Returns the files that it sent.
    pub fn run(&self) -> Result<Vec<String>> {
        let repository = self.repository;
        let mut drafts = Vec::new();
        let mut sent = Vec::new();
        for pending in &self.releases_to_make {
            let draft = pending.draft(repository)?;
            sent.extend(pending.fill(repository, &draft)?);
            drafts.push(draft);
        }
        if !drafts.is_empty() {
            self.check_no_newer_feed(&drafts)?;
        }
        for (pending, draft) in self.releases_to_make.iter().zip(&drafts) {
            let release = pending.publish(repository, draft)?;
            if let Some(file) = pending.missing(repository, Some(&release))?.first() {
                let problem =
                    Problem::new(format!("{} lost {} as it was published", pending.tag, file.name));
                return Err(problem.help("run `release` again").into());
            }
            term::step("Published", &release.html_url);
        }
        Ok(sent)
    }

    /// Refuses if someone else has published a feed since the mirror was made.
    ///
    /// GitHub refuses a second release with the same tag, but not one whose number differs.
    fn check_no_newer_feed(&self, own_drafts: &[Release]) -> Result<()> {
        for release in self.repository.api.retry(|| self.repository.releases())? {
            if release.draft || own_drafts.iter().any(|own| own.id == release.id) {
                continue;
            }
            if let Some(sequence) = sequence_of(&release.tag_name, self.apart())
                && Some(sequence) > self.mirror.newest_sequence
            {
                return Err(overtaken(&release.tag_name).into());
            }
        }
        Ok(())
    }
}
