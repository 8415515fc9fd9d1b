//! The branch from which clients read the feed of a channel that is apart.
//!
//! GitHub has a fixed address only for the latest release, and a pre-release can never be that.
//! So each feed's files are also committed to a branch, which moves in one step.

use anyhow::{Context, Result};
use fatship_feed_gen::{Feed, UpdaterFile, channel};
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Body;
use super::failure::Failure;
use super::repository::Repository;
use crate::term::{self, Problem};

/// The last commit of a channel's branch.
pub struct Head {
    pub commit: String,
    /// The number of the feed that it holds.
    pub sequence: u64,
}

#[derive(Deserialize)]
struct Object {
    sha: String,
    /// It is empty unless the object is a commit.
    #[serde(default)]
    message: String,
}

#[derive(Deserialize)]
struct Reference {
    object: Object,
}

/// Reads the branch, and refuses one that fatship has not made. It is `None` before the first feed.
pub fn head(repository: &Repository, channel: &str) -> Result<Option<Head>> {
    let api = &repository.api;
    let branch = channel::branch(channel);
    let reference = api.find(&repository.route(&format!("git/ref/heads/{branch}")))?;
    let Some(Reference { object }) = reference else { return Ok(None) };
    let route = repository.route(&format!("git/commits/{}", object.sha));
    let commit: Object = api.json(Method::GET, &route, Body::None)?;
    match channel::parse_feed_tag(commit.message.trim()) {
        Some((Some(own), sequence)) if own == channel => {
            Ok(Some(Head { commit: commit.sha, sequence }))
        }
        _ => {
            let message = format!(
                "the last commit on the branch {branch} of {} is not fatship's",
                repository.name
            );
            Err(Problem::new(message).help("rename or delete that branch").into())
        }
    }
}

/// Moves the branch to a feed whose release is published, unless it is there or further on.
///
/// Returns the branch's last commit.
pub fn advance(repository: &Repository, channel: &str, sequence: u64) -> Result<String> {
    repository.api.retry(|| {
        let parent = match head(repository, channel)? {
            Some(head) if head.sequence >= sequence => return Ok(head.commit),
            head => head.map(|head| head.commit),
        };
        let tag = channel::feed_tag(Some(channel), sequence);
        let post = |route, fields: Value| -> Result<Object> {
            repository.api.json(Method::POST, &repository.route(route), Body::Json(&fields))
        };
        let tree = post("git/trees", json!({ "tree": files(repository, &tag)? }))?;
        let parents = Vec::from_iter(&parent);
        let commit =
            post("git/commits", json!({ "message": tag, "tree": tree.sha, "parents": parents }))?;
        move_branch(repository, &channel::branch(channel), &commit.sha, parent.is_some())?;
        Ok(commit.sha)
    })
}

/// The entries of a git tree for a feed's release. The updaters stay out, and keep their address.
fn files(repository: &Repository, tag: &str) -> Result<Vec<Value>> {
    let release = repository.tagged(tag)?.with_context(|| format!("the release {tag} is gone"))?;
    let mut files = Vec::new();
    for asset in
        release.assets.iter().filter(|asset| !asset.name.starts_with(UpdaterFile::NAME_PREFIX))
    {
        let mut bytes = Vec::new();
        repository.download(asset, &mut bytes, Feed::LIMIT)?;
        // Someone may have added a file of another kind, which no client reads.
        if let Ok(content) = String::from_utf8(bytes) {
            files.push(
                json!({ "path": asset.name, "mode": "100644", "type": "blob", "content": content }),
            );
        }
    }
    Ok(files)
}

fn move_branch(repository: &Repository, branch: &str, commit: &str, exists: bool) -> Result<()> {
    let (method, route, fields) = if exists {
        (
            Method::PATCH,
            format!("git/refs/heads/{branch}"),
            json!({ "sha": commit, "force": false }),
        )
    } else {
        (
            Method::POST,
            "git/refs".into(),
            json!({ "sha": commit, "ref": format!("refs/heads/{branch}") }),
        )
    };
    match repository.api.json::<Value>(method, &repository.route(&route), Body::Json(&fields)) {
        // Another publisher has moved it meanwhile, unless a rule of the repository protects it.
        Err(error) if matches!(Failure::status_of(&error), Some(409 | 422)) => {
            Err(Failure::transient(format!("cannot move the branch {branch}: {error}")).into())
        }
        moved => {
            moved?;
            term::step("Published", format_args!("{}/tree/{branch}", repository.url));
            Ok(())
        }
    }
}
