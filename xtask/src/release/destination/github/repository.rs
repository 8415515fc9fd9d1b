//! One repository's releases and their assets.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::Repository as Name;
use fatship_packaging::Digest;
use http::Method;
use octocrab::models::repos::{Asset, Release};
use serde::Deserialize;
use serde_json::Value;

use super::api::{Api, Body};
use super::failure::Failure;
use crate::cache;
use crate::release::destination::interface::RetryPolicy;
use crate::term;
use crate::term::Problem;

/// The part of GitHub's description of a repository that fatship checks.
#[derive(Deserialize)]
struct RepositoryInfo {
    full_name: String,
    html_url: String,
    #[serde(default)]
    private: bool,
    #[serde(default)]
    archived: bool,
    #[serde(default)]
    permissions: Value,
}

/// A repository on GitHub that fatship has a token for.
pub struct Repository {
    pub(super) api: Api,
    /// As GitHub spells it, after any renaming.
    pub name: Name,
    /// The address of its web page.
    pub url: String,
}

impl Repository {
    /// Checks that the token works, and that a release here would reach clients.
    pub fn open(name: &Name, retry: RetryPolicy) -> Result<Self> {
        let api = Api::connect(retry)?;
        let refuse = |problem: String, help: &str| Err(Problem::new(problem).help(help).into());
        let info: RepositoryInfo = match api.retry(|| api.find(&format!("/repos/{name}"))) {
            Ok(Some(info)) => info,
            Ok(None) => {
                return refuse(
                    format!("GitHub shows no repository {name} to this token"),
                    "check the name, and the token's repositories",
                );
            }
            Err(error) if Failure::status_of(&error) == Some(401) => {
                return refuse(
                    "GitHub refuses the token in GITHUB_TOKEN".into(),
                    "it is mistyped, revoked or expired; make a new one",
                );
            }
            Err(error) => return Err(error),
        };
        // For a workflow's token every permission reads false, and only a write can tell.
        if info.permissions["pull"] == true && info.permissions["push"] == false {
            return refuse(format!("this token may not write to {name}"), NEEDS_WRITE);
        }
        if info.private || info.archived {
            let state = if info.private {
                "private, so no client could download from it"
            } else {
                "archived"
            };
            return refuse(
                format!("{name} is {state}"),
                "publish to a public repository, which need hold no source",
            );
        }
        let commits = api
            .retry(|| api.find::<Value>(&format!("/repos/{}/commits?per_page=1", info.full_name)));
        if commits.as_ref().is_err_and(|error| Failure::status_of(error) == Some(409)) {
            return refuse(
                format!("{name} is empty, and a release needs a commit to tag"),
                "add a README to it",
            );
        }
        commits?;
        let name = Name::named(&info.full_name).unwrap_or_else(|| name.clone());
        Ok(Self { api, name, url: info.html_url })
    }

    pub(super) fn route(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.name)
    }

    /// The newest 1,000 releases, including drafts.
    pub(super) fn releases(&self) -> Result<Vec<Release>> {
        self.api.list(&self.route("releases"))
    }

    /// `which` is an id, or `latest`.
    pub(super) fn release(&self, which: impl std::fmt::Display) -> Result<Option<Release>> {
        self.api.find(&self.route(&format!("releases/{which}")))
    }

    pub(super) fn assets(&self, release: &Release) -> Result<Vec<Asset>> {
        self.api.list(&self.route(&format!("releases/{}/assets", release.id)))
    }

    pub(super) fn has_commit(&self, commit: &str) -> Result<bool> {
        if !commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(false);
        }
        match self.api.find::<Value>(&self.route(&format!("git/commits/{commit}"))) {
            Err(error) if matches!(Failure::status_of(&error), Some(409 | 422)) => Ok(false),
            found => Ok(found?.is_some()),
        }
    }

    pub(super) fn has_tag(&self, tag: &str) -> Result<bool> {
        Ok(self
            .api
            .find::<Value>(&self.route(&format!("git/ref/tags/{}", in_route(tag))))?
            .is_some())
    }

    pub(super) fn delete_tag(&self, tag: &str) -> Result<()> {
        if self.has_tag(tag)? {
            self.api.delete(&self.route(&format!("git/refs/tags/{}", in_route(tag))))?;
        }
        Ok(())
    }

    /// The published release that has this tag.
    pub(super) fn tagged(&self, tag: &str) -> Result<Option<Release>> {
        self.release(format_args!("tags/{}", in_route(tag)))
    }

    /// Creates a release. If GitHub forbids that, the error says what the token needs.
    pub(super) fn create(&self, fields: &Value) -> Result<Release> {
        match self.api.json(Method::POST, &self.route("releases"), Body::Json(fields)) {
            Err(error) if matches!(Failure::status_of(&error), Some(403 | 404)) => {
                let tag = fields["tag_name"].as_str().unwrap_or_default();
                Err(forbidden(&error, tag, !fields["target_commitish"].is_null()).into())
            }
            result => result,
        }
    }

    pub(super) fn update(&self, release: &Release, fields: &Value) -> Result<Release> {
        self.api.json(
            Method::PATCH,
            &self.route(&format!("releases/{}", release.id)),
            Body::Json(fields),
        )
    }

    pub(super) fn delete(&self, release: &Release) -> Result<()> {
        self.api.delete(&self.route(&format!("releases/{}", release.id)))
    }

    pub(super) fn delete_asset(&self, asset: &Asset) -> Result<()> {
        self.api.delete(&self.route(&format!("releases/assets/{}", asset.id)))
    }

    /// `name` has passed `limits::check`, and so needs no encoding.
    pub(super) fn upload(&self, release: &Release, name: &str, file: &Path) -> Result<Asset> {
        let bar = term::bar(
            "Uploading",
            fs_err::metadata(file)?.len(),
            "{decimal_bytes}/{decimal_total_bytes}",
        );
        bar.set_message(name.to_owned());
        let address = release.upload_url.split('{').next().unwrap_or_default();
        self.api.json(Method::POST, &format!("{address}?name={name}"), Body::File(file, &bar))
    }

    pub(super) fn download(&self, asset: &Asset, out: &mut dyn Write, limit: u64) -> Result<()> {
        let route = self.route(&format!("releases/assets/{}", asset.id));
        self.api.send(Method::GET, &route, &Body::Download, out, limit).map(drop)
    }

    /// An asset's hash. Where GitHub states none, as on older servers, it is downloaded.
    pub(super) fn digest(&self, asset: &Asset) -> Result<Digest> {
        if let Some(digest) = stated_digest(asset) {
            return Ok(digest);
        }
        let scratch = cache::scratch()?;
        let mut copy = fatship_packaging::atomic::temporary(scratch.path())?;
        self.download(asset, &mut copy, super::limits::MAX_SIZE)?;
        Ok(Digest::of_file(copy.path())?)
    }
}

const NEEDS_WRITE: &str = "give the token `contents: write`";

/// The error for a release that the token may not create or publish.
pub(super) fn forbidden(error: &anyhow::Error, tag: &str, names_commit: bool) -> Problem {
    let help = if names_commit {
        format!(
            "{NEEDS_WRITE}; if it has that, push the tag \"{tag}\" first: a token cannot tag a commit whose workflows differ from the default branch's"
        )
    } else {
        NEEDS_WRITE.to_owned()
    };
    Problem::new(error.to_string()).help(help)
}

/// A tag as part of a route. Of the characters in fatship's tags, only `+` needs encoding.
fn in_route(tag: &str) -> String {
    tag.replace('+', "%2B")
}

/// The hash that GitHub lists for an asset, if it lists one.
pub(super) fn stated_digest(asset: &Asset) -> Option<Digest> {
    asset.digest.as_ref()?.strip_prefix("sha256:")?.parse().ok()
}
