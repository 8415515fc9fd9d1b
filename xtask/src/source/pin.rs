//! Finds the commit that a git source's `rev` names, and pins it in the lock.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::matrix::source::{Commit, Git, is_commit};
use crate::term::{self, Problem};
use crate::toolchain::install::Environments;
use crate::toolchain::install::lock::{self, PinnedSource};
use crate::util::git::{git, highest};
use crate::util::process;

/// Whether `--locked` allows this source.
pub fn is_pinned(source: &Git, environments: &Environments) -> bool {
    source.chosen_rev.is_some()
        || is_commit(&source.rev)
        || environments.source(&source.url, &source.rev).is_some()
}

pub fn commit(
    source: &Git,
    dir: &Path,
    environments: &Environments,
    update: bool,
) -> Result<Commit> {
    let Git { url, chosen_rev, .. } = source;
    let rev = chosen_rev.as_ref().unwrap_or(&source.rev);
    if is_commit(rev) {
        return Ok(Commit { hash: rev.to_lowercase(), tag: None });
    }
    let pinned = environments.source(url, rev).filter(|_| chosen_rev.is_none() && !update);
    if let Some(PinnedSource { commit, tag, .. }) = pinned.filter(|own| is_commit(&own.commit)) {
        return Ok(Commit { hash: commit, tag });
    }
    if environments.locked && chosen_rev.is_none() {
        let problem = Problem::new(format!("{} has no commit for {rev} of {url}", lock::NAME));
        return Err(problem.help("run `fatship lock`, and commit the file").into());
    }
    if environments.offline && !source.is_local() {
        let problem =
            Problem::new(format!("{rev} of {url} must be looked up, and --offline was given"));
        return Err(problem
            .help("run once without --offline, or give the commit's whole hash")
            .into());
    }
    let found = look_up(&source.address(dir).text, rev, dir)?;
    if chosen_rev.is_none() {
        let name = found.tag.as_ref().unwrap_or(rev);
        term::step("Locking", format_args!("{name} of {url} at {} in {}", found.hash, lock::NAME));
        let Commit { hash, tag } = found.clone();
        environments.record_source(PinnedSource {
            git: url.clone(),
            rev: rev.clone(),
            tag,
            commit: hash,
        })?;
    }
    Ok(found)
}

/// Asks the repository for a tag, or else a branch. A pattern gives the highest of its tags.
fn look_up(url: &str, rev: &str, dir: &Path) -> Result<Commit> {
    let names =
        [format!("refs/tags/{rev}"), format!("refs/tags/{rev}^{{}}"), format!("refs/heads/{rev}")];
    let list = git(dir).args(["ls-remote", "--sort=-version:refname", "--", url]).args(names);
    let output = list.arg("HEAD").output()?;
    if !output.status.success() {
        let problem = Problem::new(format!("git cannot read {url}")).output(process::text(&output));
        return Err(problem.help("check the address, and that `git ls-remote` reaches it").into());
    }
    let listing = String::from_utf8_lossy(&output.stdout);
    let references: Vec<(&str, &str)> =
        listing.lines().filter_map(|line| line.split_once('\t')).collect();
    let hashes: BTreeMap<&str, &str> =
        references.iter().map(|(hash, name)| (*name, *hash)).collect();
    let hash_of = |name: &str| hashes.get(name).map(|hash| (*hash).to_owned());

    let tags = references.iter().filter_map(|(_, name)| name.strip_prefix("refs/tags/"));
    let tag = highest(tags.filter(|tag| !tag.ends_with("^{}")), |tag| tag);
    let hash = match tag {
        // An annotated tag has a hash of its own, and its commit is listed beside it.
        Some(tag) => {
            hash_of(&format!("refs/tags/{tag}^{{}}")).or(hash_of(&format!("refs/tags/{tag}")))
        }
        None if rev == "HEAD" => hash_of(rev),
        None => hash_of(&format!("refs/heads/{rev}")),
    };
    let Some(hash) = hash.filter(|hash| is_commit(hash)) else {
        let problem = Problem::new(format!("{url} has no tag or branch `{rev}`"));
        return Err(problem.help("correct it; for a commit, give its whole hash").into());
    };
    Ok(Commit { hash, tag: tag.map(str::to_owned) })
}
