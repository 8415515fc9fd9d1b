//! One GitHub release, from its draft to its publication. Each step looks before it acts.

use std::path::PathBuf;

use anyhow::Result;
use fatship_packaging::Digest;
use octocrab::models::repos::{Asset, Release};
use serde_json::{Value, json};

use super::failure::{Failure, Reason};
use super::repository::Repository;
use crate::term;
use crate::term::Problem;
use crate::util::files;

/// How the text of fatship's drafts starts.
const MARK: &str = "<!-- fatship draft ";

pub struct File {
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    pub sha256: Digest,
    /// For a signature that another by the same key can stand in for, the line that names the key.
    signer: Option<String>,
}

impl File {
    pub fn read(path: PathBuf) -> Result<Self> {
        let (size, sha256) = (fs_err::metadata(&path)?.len(), Digest::of_file(&path)?);
        Ok(Self { name: files::name_of(&path), path, size, sha256, signer: None })
    }

    /// Signatures are salted, so the one that an earlier run sent differs and is as good.
    pub fn or_any_signature(self) -> Result<Self> {
        let text = self
            .name
            .ends_with(".minisig")
            .then(|| fs_err::read_to_string(&self.path))
            .transpose()?;
        Ok(Self { signer: text.and_then(|text| Some(text.lines().next()?.to_owned())), ..self })
    }

    fn is(&self, asset: &Asset, repository: &Repository) -> Result<bool> {
        let whole = asset.name == self.name
            && asset.state == "uploaded"
            && u64::try_from(asset.size) == Ok(self.size);
        Ok(whole && (self.signer.is_some() || repository.digest(asset)? == self.sha256))
    }
}

pub struct PendingRelease {
    pub tag: String,
    pub title: String,
    pub notes: String,
    /// What the tag is to name, if it does not exist; `None` is the default branch.
    pub commit: Option<String>,
    pub prerelease: bool,
    pub latest: bool,
    pub files: Vec<File>,
}

pub fn is_our_draft(release: &Release) -> bool {
    release.draft && release.body.as_ref().is_some_and(|body| body.starts_with(MARK))
}

impl PendingRelease {
    /// Names its content. Only a run with the same files continues a draft, so publishers never mix theirs.
    fn mark(&self) -> String {
        let line = |file: &File| {
            format!("{} {}\n", file.name, file.signer.clone().unwrap_or(file.sha256.to_string()))
        };
        format!(
            "{MARK}{} -->",
            Digest::of(self.files.iter().map(line).collect::<String>().as_bytes())
        )
    }

    pub fn draft_in(&self, releases: &[Release]) -> Option<Release> {
        let mark = self.mark();
        let is_ours = |release: &&Release| {
            release.draft
                && release.tag_name == self.tag
                && release.body.as_ref().is_some_and(|body| body.starts_with(&mark))
        };
        releases.iter().filter(is_ours).min_by_key(|release| release.id.0).cloned()
    }

    /// Its files that the release does not have whole.
    pub fn missing(
        &self,
        repository: &Repository,
        release: Option<&Release>,
    ) -> Result<Vec<&File>> {
        repository.api.retry(|| {
            let assets =
                release.map(|release| repository.assets(release)).transpose()?.unwrap_or_default();
            let mut missing = Vec::new();
            for file in &self.files {
                let asset = assets.iter().find(|asset| asset.name == file.name);
                if !asset.map_or(Ok(false), |asset| file.is(asset, repository))? {
                    missing.push(file);
                }
            }
            Ok(missing)
        })
    }

    /// Finds its draft, or makes one.
    pub fn draft(&self, repository: &Repository) -> Result<Release> {
        let body = format!(
            "{}\nfatship has not finished this release. Run it again, and do not publish this by hand.",
            self.mark()
        );
        let mut fields = json!({ "tag_name": self.tag, "name": self.title, "body": body, "draft": true, "prerelease": self.prerelease });
        if let Some(commit) = &self.commit {
            fields["target_commitish"] = json!(commit);
        }
        let find_or_make = || {
            self.draft_in(&repository.releases()?).map_or_else(|| repository.create(&fields), Ok)
        };
        repository.api.retry(find_or_make).map_err(|error| self.explain(error))
    }

    /// Uploads what the draft lacks, and compares all of it. Gives the files that it sent.
    pub fn fill(&self, repository: &Repository, draft: &Release) -> Result<Vec<String>> {
        let send_missing = || {
            let missing = self.missing(repository, Some(draft))?;
            for file in &missing {
                term::step(
                    "Uploading",
                    format_args!("{}/{} ({})", self.tag, file.name, term::size(file.size)),
                );
                let mut look = draft.assets.iter().any(|asset| asset.name == file.name);
                repository
                    .api
                    .retry(|| send(repository, draft, file, std::mem::replace(&mut look, true)))?;
            }
            if let Some(file) = self.missing(repository, Some(draft))?.first() {
                let problem = Problem::new(format!(
                    "{} has changed in the draft {} since it was sent",
                    file.name, self.tag
                ));
                return Err(problem.help("run the same command again").into());
            }
            Ok(missing.iter().map(|file| format!("{}/{}", self.tag, file.name)).collect())
        };
        send_missing().map_err(|error| self.explain(error))
    }

    /// Makes the draft public, which also makes its tag.
    pub fn publish(&self, repository: &Repository, draft: &Release) -> Result<Release> {
        let fields: Value = json!({ "tag_name": self.tag, "draft": false, "body": self.notes, "make_latest": self.latest.to_string() });
        // Publishing twice could take the mark of the latest back from a later feed.
        let once = || match repository.release(draft.id)? {
            Some(release) if !release.draft => Ok(release),
            _ => repository.update(draft, &fields),
        };
        repository.api.retry(once).map_err(|error| self.explain(error))
    }

    /// Says what a refusal in the middle of a release means.
    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let problem = match (Failure::status_of(&error), Failure::reason_of(&error)) {
            (Some(422), Reason::TagUsedUp) => {
                let help = if self.latest {
                    "pass --sequence with a higher number"
                } else {
                    "release it under a new version"
                };
                Problem::new(format!(
                    "the tag {} belongs to an immutable release, and can never be used again",
                    self.tag
                ))
                .help(help)
            }
            (Some(422), Reason::AlreadyExists | Reason::Immutable) => overtaken(&self.tag),
            // The winner deletes the drafts that can no longer be published.
            (Some(404), _) => overtaken(&self.tag),
            _ => return error,
        };
        problem.output(error.to_string()).into()
    }
}

pub fn overtaken(tag: &str) -> Problem {
    Problem::new(format!("someone else has published {tag} meanwhile, or has deleted its draft"))
        .help("run `release` or `feed` again, which keeps what they published and sends only what is missing")
}

/// One attempt at a file. With `look`, an earlier attempt may have left it there, whole or not.
fn send(repository: &Repository, draft: &Release, file: &File, look: bool) -> Result<()> {
    let assets = if look { repository.assets(draft)? } else { Vec::new() };
    if let Some(asset) = assets.iter().find(|asset| asset.name == file.name) {
        if file.is(asset, repository)? {
            return Ok(());
        }
        repository.delete_asset(asset)?;
    }
    let asset = match repository.upload(draft, &file.name, &file.path) {
        Err(error) if Failure::reason_of(&error) == Reason::AlreadyExists => {
            return Err(Failure::transient(error.to_string()).into());
        }
        uploaded => uploaded?,
    };
    if asset.name != file.name || repository.digest(&asset)? != file.sha256 {
        repository.delete_asset(&asset)?;
        return Err(Failure::transient(format!(
            "{} reached GitHub with another name or hash",
            file.name
        ))
        .into());
    }
    Ok(())
}
