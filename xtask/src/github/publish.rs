//! From an outbox to GitHub: check, draft, upload, compare, publish, and read back.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::Feed;
use fatship_feed_gen::release::Staged;
use fatship_packaging::Package;
use indicatif::HumanBytes;

use super::notes::Notes;
use super::parcel::{File, Parcel, overtaken};
use super::{Mirror, Repository, feed_tag, limits, sequence_of};
use crate::problem::Problem;
use crate::{files, ui};

/// A staged release that has passed every check.
pub struct Publication<'a> {
    repository: &'a Repository,
    mirror: &'a Mirror,
    pub staged: Staged,
    /// Those that are not published yet. The feed's is last.
    parcels: Vec<Parcel>,
}

impl<'a> Publication<'a> {
    pub fn prepare(
        repository: &'a Repository,
        mirror: &'a Mirror,
        outbox: &Path,
        notes: &Notes,
    ) -> Result<Self> {
        let staged = Staged::open(outbox, mirror.path())?;
        let mut publication = Self { repository, mirror, staged, parcels: Vec::new() };
        if mirror.head != Some(publication.feed().sequence) {
            let text = notes.render(&publication.staged, repository)?;
            let archives = publication.archives(outbox, &text)?;
            publication.parcels =
                archives.into_iter().chain([publication.feed_parcel(outbox, text)?]).collect();
        }
        if let Some(parcel) =
            publication.parcels.iter().find(|parcel| parcel.files.len() > limits::MAX_ASSETS)
        {
            let problem = format!(
                "{} would have {} files, and GitHub takes {}",
                parcel.tag,
                parcel.files.len(),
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
    fn archives(&self, outbox: &Path, notes: &str) -> Result<Option<Parcel>> {
        let (repository, archives) = (self.repository, self.staged.archives());
        let restage = |problem: String| {
            Problem::new(problem)
                .help(format!("stage it again with --to github:{}", repository.name))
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
            if self.mirror.shelves.path(&entry.url).is_none()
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
        let mut parcel = Parcel {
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
            repository.api.persist(|| repository.release(format_args!("tags/{tag}")))?
        {
            let missing = parcel.missing(repository, Some(&published))?;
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
                ui::warn(format_args!(
                    "{tag} is published without this {}, and stays so",
                    file.name
                ))
            });
            return Ok(None);
        }
        if let Some(commit) = &parcel.commit
            && !repository.api.persist(|| repository.has_commit(commit))?
        {
            ui::warn(format_args!(
                "{} does not have commit {commit}, so a new tag {tag} names its default branch",
                repository.name
            ));
            parcel.commit = None;
        }
        Ok(Some(parcel))
    }

    fn feed_parcel(&self, outbox: &Path, notes: String) -> Result<Parcel> {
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
        Ok(Parcel {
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
        for parcel in &self.parcels {
            let (tag, draft) = (&parcel.tag, parcel.draft_in(&self.mirror.releases));
            actions.push(format!(
                "{} the draft {tag}",
                if draft.is_some() { "continue" } else { "create" }
            ));
            let missing = parcel.missing(self.repository, draft.as_ref())?;
            actions.extend(
                missing
                    .iter()
                    .map(|file| format!("upload {tag}/{} ({})", file.name, HumanBytes(file.size))),
            );
        }
        let publish = |parcel: &Parcel| {
            format!(
                "publish {}{}",
                parcel.tag,
                if parcel.latest { " as the latest release" } else { "" }
            )
        };
        actions.extend(self.parcels.iter().map(publish));
        Ok(actions)
    }

    pub fn notes(&self) -> Option<&str> {
        Some(&self.parcels.last()?.notes)
    }

    /// Gives the files that it sent.
    pub fn run(&self) -> Result<Vec<String>> {
        let (repository, mut drafts, mut sent) = (self.repository, Vec::new(), Vec::new());
        for parcel in &self.parcels {
            let draft = parcel.draft(repository)?;
            sent.extend(parcel.fill(repository, &draft)?);
            drafts.push(draft);
        }
        // GitHub keeps two publishers from one number. This stops one who has skipped some.
        if !drafts.is_empty() {
            let releases = repository.api.persist(|| repository.releases())?;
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
        for (parcel, draft) in self.parcels.iter().zip(&drafts) {
            let release = parcel.publish(repository, draft)?;
            if let Some(file) = parcel.missing(repository, Some(&release))?.first() {
                let problem =
                    Problem::new(format!("{} lost {} as it was published", parcel.tag, file.name));
                return Err(problem.help("run `release` again").into());
            }
            ui::step("Published", &release.html_url);
        }
        Ok(sent)
    }
}
