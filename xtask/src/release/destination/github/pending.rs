//! One GitHub release, from its draft to its publication.
//!
//! Each step first reads what GitHub has, so that it can be repeated after a failure.

use std::path::PathBuf;

use anyhow::Result;
use fatship_feed_gen::{PublicKey, SIGNATURE_SUFFIX, channel};
use fatship_packaging::Digest;
use octocrab::models::repos::{Asset, Release};
use serde_json::{Value, json};

use super::failure::{Failure, Reason};
use super::repository::{Repository, forbidden, stated_digest};
use super::signature::SignatureOf;
use crate::term;
use crate::term::Problem;
use crate::term::printable::printable;
use crate::util::files;

/// How the text of fatship's drafts starts.
const MARKER_START: &str = "<!-- fatship draft ";

/// A file that is to become an asset of a release.
pub struct LocalFile {
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    pub sha256: Digest,
    /// Set if any valid signature by the same key will do in place of this file.
    signature: Option<SignatureOf>,
}

impl LocalFile {
    pub fn read(path: PathBuf) -> Result<Self> {
        let size = fs_err::metadata(&path)?.len();
        let sha256 = Digest::of_file(&path)?;
        Ok(Self { name: files::name_of(&path), path, size, sha256, signature: None })
    }

    /// If this is a signature, accepts in its place any other that is valid under `keys`.
    ///
    /// Signatures are salted, so the one that an earlier run sent differs and is as good.
    pub fn or_any_signature(mut self, keys: &[PublicKey]) -> Result<Self> {
        if self.name.ends_with(SIGNATURE_SUFFIX) {
            self.signature = Some(SignatureOf::read(&self.path, keys)?);
        }
        Ok(self)
    }

    /// Whether the asset is a complete upload of this file.
    fn matches(&self, asset: &Asset, repository: &Repository) -> Result<bool> {
        let is_complete = asset.name == self.name
            && asset.state == "uploaded"
            && u64::try_from(asset.size) == Ok(self.size);
        if !is_complete {
            return Ok(false);
        }
        match &self.signature {
            Some(signature) if stated_digest(asset) != Some(self.sha256) => {
                let mut bytes = Vec::new();
                repository.download(asset, &mut bytes, self.size)?;
                Ok(Digest::of(&bytes) == self.sha256 || signature.is_replaced_by(bytes)?)
            }
            _ => Ok(repository.digest(asset)? == self.sha256),
        }
    }
}

/// A GitHub release that is still to be published.
pub struct PendingRelease {
    pub tag: String,
    pub title: String,
    pub notes: String,
    /// What the tag is to name, if it does not exist; `None` is the default branch.
    pub commit: Option<String>,
    pub prerelease: bool,
    pub latest: bool,
    pub files: Vec<LocalFile>,
}

pub fn is_our_draft(release: &Release) -> bool {
    release.draft && release.body.as_ref().is_some_and(|body| body.starts_with(MARKER_START))
}

impl PendingRelease {
    /// The first line of its draft's text, which holds a hash of its files.
    ///
    /// Only a run with the same files continues a draft, so two publishers never mix their files.
    fn marker(&self) -> String {
        let mut listing = String::new();
        for file in &self.files {
            let content = match &file.signature {
                Some(signature) => signature.signer.clone(),
                None => file.sha256.to_string(),
            };
            listing += &format!("{} {content}\n", file.name);
        }
        format!("{MARKER_START}{} -->", Digest::of(listing.as_bytes()))
    }

    /// The oldest draft among these releases that has its tag and its marker.
    pub fn draft_in(&self, releases: &[Release]) -> Option<Release> {
        let marker = self.marker();
        let is_ours = |release: &&Release| {
            release.draft
                && release.tag_name == self.tag
                && release.body.as_ref().is_some_and(|body| body.starts_with(&marker))
        };
        releases.iter().filter(is_ours).min_by_key(|release| release.id.0).cloned()
    }

    /// Its files of which `release` has no complete copy.
    pub fn missing(
        &self,
        repository: &Repository,
        release: Option<&Release>,
    ) -> Result<Vec<&LocalFile>> {
        repository.api.retry(|| {
            let assets = match release {
                Some(release) => repository.assets(release)?,
                None => Vec::new(),
            };
            let mut missing = Vec::new();
            for file in &self.files {
                match assets.iter().find(|asset| asset.name == file.name) {
                    Some(asset) if file.matches(asset, repository)? => {}
                    _ => missing.push(file),
                }
            }
            Ok(missing)
        })
    }

    /// Finds its draft, or makes one.
    pub fn draft(&self, repository: &Repository) -> Result<Release> {
        let body = format!(
            "{}\nfatship has not finished this release. Run it again, and do not publish this by hand.",
            self.marker()
        );
        let mut fields = json!({
            "tag_name": self.tag,
            "name": printable(&self.title),
            "body": body,
            "draft": true,
            "prerelease": self.prerelease,
        });
        if let Some(commit) = &self.commit {
            fields["target_commitish"] = json!(commit);
        }
        let find_or_make = || match self.draft_in(&repository.releases()?) {
            Some(draft) => Ok(draft),
            None => repository.create(&fields),
        };
        repository.api.retry(find_or_make).map_err(|error| self.explain(error))
    }

    /// Uploads what the draft lacks, and then checks every file again. Returns the files that it sent.
    pub fn fill(&self, repository: &Repository, draft: &Release) -> Result<Vec<String>> {
        self.upload_missing(repository, draft).map_err(|error| self.explain(error))
    }

    fn upload_missing(&self, repository: &Repository, draft: &Release) -> Result<Vec<String>> {
        let mut sent = Vec::new();
        for file in self.missing(repository, Some(draft))? {
            let name = format!("{}/{}", self.tag, file.name);
            term::step("Uploading", format_args!("{name} ({})", term::size(file.size)));
            let mut may_exist = draft.assets.iter().any(|asset| asset.name == file.name);
            repository.api.retry(|| {
                let result = upload(repository, draft, file, may_exist);
                // Even an attempt that failed may have left an asset.
                may_exist = true;
                result
            })?;
            sent.push(name);
        }
        if let Some(file) = self.missing(repository, Some(draft))?.first() {
            let message =
                format!("{} has changed in the draft {} since it was sent", file.name, self.tag);
            return Err(Problem::new(message).help("run the same command again").into());
        }
        Ok(sent)
    }

    /// Makes the draft public, which also makes its tag.
    pub fn publish(&self, repository: &Repository, draft: &Release) -> Result<Release> {
        let fields: Value = json!({
            "tag_name": self.tag,
            "draft": false,
            "body": self.notes,
            "make_latest": self.latest.to_string(),
        });
        // Publishing it twice could make it the latest release again, in place of a later feed's.
        let publish_once = || match repository.release(draft.id)? {
            Some(release) if !release.draft => Ok(release),
            _ => repository.update(draft, &fields),
        };
        let error = match repository.api.retry(publish_once) {
            Ok(release) => return Ok(release),
            Err(error) => error,
        };
        // A 404 is also GitHub's answer to a token that may not make the tag.
        if matches!(Failure::status_of(&error), Some(403 | 404))
            && repository.api.retry(|| repository.release(draft.id))?.is_some()
        {
            return Err(forbidden(&error, &self.tag, self.commit.is_some()).into());
        }
        Err(self.explain(error))
    }

    /// Says what a refusal in the middle of a release means.
    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let problem = match (Failure::status_of(&error), Failure::reason_of(&error)) {
            (Some(422), Reason::TagUsedUp) => {
                let help = if channel::parse_feed_tag(&self.tag).is_some() {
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
            // Whoever published first has deleted the drafts that can no longer be published.
            (Some(404), _) => overtaken(&self.tag),
            _ => return error,
        };
        problem.output(error.to_string()).into()
    }
}

/// The error for a tag that another publisher has taken during this run.
pub fn overtaken(tag: &str) -> Problem {
    Problem::new(format!("someone else has published {tag} meanwhile, or has deleted its draft"))
        .help("run `release` or `feed` again, which keeps what they published and sends only what is missing")
}

/// Makes one attempt to upload a file.
///
/// With `may_exist`, it first looks for an asset of that name, and keeps that if it is complete.
fn upload(
    repository: &Repository,
    draft: &Release,
    file: &LocalFile,
    may_exist: bool,
) -> Result<()> {
    let assets = if may_exist { repository.assets(draft)? } else { Vec::new() };
    if let Some(asset) = assets.iter().find(|asset| asset.name == file.name) {
        if file.matches(asset, repository)? {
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
        let text = format!("{} reached GitHub with another name or hash", file.name);
        return Err(Failure::transient(text).into());
    }
    Ok(())
}
