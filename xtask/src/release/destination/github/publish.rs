//! From an outbox to GitHub: check, draft, upload, compare, publish, and read back.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::Feed;
use fatship_feed_gen::release::StagedRelease;
use fatship_packaging::Package;

use super::limits;
use super::mirror::Mirror;
use super::pending::{File, PendingRelease, overtaken};
use super::repository::{Repository, sequence_of};
use crate::evidence::history::feed_tag;
use crate::release::notes::Notes;
use crate::term;
use crate::term::Problem;
use crate::util::files;

/// A staged release that has passed every check.
pub struct Publication<'a> {
    repository: &'a Repository,
    mirror: &'a Mirror,
    pub staged: StagedRelease,
    /// Those that are not published yet. The feed's is last.
    releases_to_make: Vec<PendingRelease>,
}

impl<'a> Publication<'a> {
    pub fn prepare(
        repository: &'a Repository,
        mirror: &'a Mirror,
        outbox: &Path,
        notes: &Notes,
    ) -> Result<Self> {
        let staged = StagedRelease::open(outbox, mirror.path())?;
        let mut publication = Self { repository, mirror, staged, releases_to_make: Vec::new() };
        if mirror.head != Some(publication.feed().sequence) {
            let text =
                notes.render(&publication.staged, &repository.name.to_string(), &repository.url)?;
            let archives = publication.archives(outbox, &text)?;
            publication.releases_to_make =
                archives.into_iter().chain([publication.feed_release(outbox, text)?]).collect();
        }
        if let Some(pending) = publication
            .releases_to_make
            .iter()
            .find(|pending| pending.files.len() > limits::MAX_ASSETS)
        {
            let problem = format!(
                "{} would have {} files, and GitHub takes {}",
                pending.tag,
                pending.files.len(),
                limits::MAX_ASSETS
            );
            return Err(Problem::new(problem)
                .help("release some of the packages, and then the rest with --add")
                .into());
        }
        Ok(publication)
    }

    fn feed(&self) -> &Feed {
        &self.staged.signed.feed
    }

    /// The release of the new archives, unless there are none or an earlier run has published it.
    fn archives(&self, outbox: &Path, notes: &str) -> Result<Option<PendingRelease>> {
        let (repository, archives) = (self.repository, self.staged.archives());
        let restage = |problem: String| {
            Problem::new(problem)
                .help(format!("stage it again with --to {}", repository.name.feed_address()))
        };
        let known: BTreeSet<String> =
            self.staged.previous.iter().flat_map(Feed::entries).map(|entry| entry.url).collect();
        let version = self.feed().version.as_deref().unwrap_or_default();
        // A withdrawal brings back packages that the feed before did not list.
        let same_withdrawals = self
            .staged
            .previous
            .as_ref()
            .is_none_or(|feed| feed.withdrawn == self.feed().withdrawn);
        let brought: BTreeSet<&str> =
            archives.iter().map(|(entry, _)| entry.url.as_str()).collect();
        for entry in self.feed().entries().iter().filter(|entry| !known.contains(&entry.url)) {
            if self.mirror.tags.path(&entry.url).is_none()
                && (same_withdrawals || brought.contains(&*entry.url))
            {
                return Err(restage(format!(
                    "this release was staged for another place: it has {}",
                    entry.url
                ))
                .into());
            }
            if same_withdrawals && !brought.contains(&*entry.url) {
                return Err(restage(format!(
                    "the archive of {} is missing from {}",
                    entry.name,
                    outbox.display()
                ))
                .into());
            }
        }
        let Some((_, first)) = archives.first() else { return Ok(None) };
        let tag = first.split('/').next().unwrap_or_default();
        let paths = self.staged.files.iter().filter(|file| file.starts_with(&format!("{tag}/")));
        let files = paths
            .map(|file| File::read(outbox.join(file))?.or_any_signature())
            .collect::<Result<Vec<_>>>()?;
        for (entry, path) in &archives {
            if !files.iter().any(|file| file.sha256 == entry.sha256 && path.ends_with(&file.name)) {
                return Err(restage(format!("{path} is damaged")).into());
            }
        }

        let is_first = tag.starts_with('v');
        let mut pending = PendingRelease {
            tag: tag.to_owned(),
            title: format!(
                "{} {version}{}",
                self.feed().product,
                if is_first { "" } else { ", more packages" }
            ),
            notes: notes.to_owned(),
            commit: Package::open(&outbox.join(first))?.manifest().commit.clone(),
            prerelease: version.split('+').next().is_some_and(|number| number.contains('-')),
            latest: false,
            files,
        };
        if let Some(published) =
            repository.api.retry(|| repository.release(format_args!("tags/{tag}")))?
        {
            let missing = pending.missing(repository, Some(&published))?;
            let is_listed =
                |file: &&&File| archives.iter().any(|(entry, _)| entry.sha256 == file.sha256);
            if let Some(file) = missing.iter().find(is_listed) {
                return Err(restage(format!(
                    "the release {tag} is published, and has no such {}",
                    file.name
                ))
                .into());
            }
            missing.iter().for_each(|file| {
                term::warn(format_args!(
                    "{tag} is published without this {}, and stays so",
                    file.name
                ))
            });
            return Ok(None);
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

    fn feed_release(&self, outbox: &Path, notes: String) -> Result<PendingRelease> {
        let feed = self.feed();
        // Clients see only the latest release. One may have read the pointer just before, and one
        // may have missed changes of keys.
        let earlier = feed
            .previous
            .iter()
            .map(|link| link.sequence)
            .chain(feed.keys.changed_in.iter().copied());
        let earlier: Vec<String> = earlier.map(Feed::file).collect();
        let is_carried = |path: &std::path::PathBuf| {
            earlier.iter().any(|file| files::name_of(path).starts_with(file))
        };
        let carried = files::children(self.mirror.path()).into_iter().filter(is_carried);
        let own = self
            .staged
            .files
            .iter()
            .filter(|file| !file.contains('/'))
            .map(|file| outbox.join(file));
        Ok(PendingRelease {
            tag: feed_tag(feed.sequence),
            title: format!(
                "{} {} (feed {})",
                feed.product,
                feed.version.as_deref().unwrap_or("withdrawn"),
                feed.sequence
            ),
            notes,
            commit: None,
            prerelease: false,
            latest: true,
            files: own.chain(carried).map(File::read).collect::<Result<_>>()?,
        })
    }

    /// What [`Self::run`] would do, a line for each action.
    pub fn actions(&self) -> Result<Vec<String>> {
        let mut actions = Vec::new();
        for pending in &self.releases_to_make {
            let (tag, draft) = (&pending.tag, pending.draft_in(&self.mirror.releases));
            actions.push(format!(
                "{} the draft {tag}",
                if draft.is_some() { "continue" } else { "create" }
            ));
            let missing = pending.missing(self.repository, draft.as_ref())?;
            actions.extend(
                missing
                    .iter()
                    .map(|file| format!("upload {tag}/{} ({})", file.name, term::size(file.size))),
            );
        }
        let publish = |pending: &PendingRelease| {
            format!(
                "publish {}{}",
                pending.tag,
                if pending.latest { " as the latest release" } else { "" }
            )
        };
        actions.extend(self.releases_to_make.iter().map(publish));
        Ok(actions)
    }

    pub fn notes(&self) -> Option<&str> {
        Some(&self.releases_to_make.last()?.notes)
    }

    /// Gives the files that it sent.
    pub fn run(&self) -> Result<Vec<String>> {
        let (repository, mut drafts, mut sent) = (self.repository, Vec::new(), Vec::new());
        for pending in &self.releases_to_make {
            let draft = pending.draft(repository)?;
            sent.extend(pending.fill(repository, &draft)?);
            drafts.push(draft);
        }
        // GitHub keeps two publishers from one number. This stops one who has skipped some.
        if !drafts.is_empty() {
            let releases = repository.api.retry(|| repository.releases())?;
            let published = releases
                .iter()
                .filter(|release| !release.draft && drafts.iter().all(|own| own.id != release.id));
            if let Some(newer) = published
                .filter_map(|release| sequence_of(&release.tag_name))
                .find(|n| Some(*n) > self.mirror.head)
            {
                return Err(overtaken(&feed_tag(newer)).into());
            }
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
}
