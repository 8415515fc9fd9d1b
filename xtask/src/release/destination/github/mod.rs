//! Publishes to the releases of a repository on GitHub.
//!
//! A version's archives are a release of their own, and so is each feed: `feed-7`. Nothing is ever
//! added to a published release. GitHub publishes a tag once, so only one publisher gets a sequence.
//! The releases of a channel that is apart are pre-releases, and their tags start with its name.

mod api;
mod branch;
mod confirm;
mod failure;
mod limits;
mod mirror;
mod pending;
mod prune;
mod publish;
mod repository;
mod signature;

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::release::{SecretKey, Site, Store};
use fatship_feed_gen::{Feed, PublicKey};

use super::interface::{Connection, Destination, RetryPolicy, Sent};
use crate::release::notes::Notes;
use crate::term::Problem;
use mirror::Mirror;
use publish::Publication;
use repository::Repository;

pub struct GitHub {
    pub name: fatship_feed_gen::Repository,
    pub retry: RetryPolicy,
}

impl Destination for GitHub {
    fn check_files(&self, archives: &[PathBuf], others: &[PathBuf]) -> Result<()> {
        limits::check(archives, others)
    }

    fn check_takes_strata(&self) -> Result<()> {
        let message =
            "Strata's format replaces its files, which a GitHub release cannot do in one step";
        let help = "publish that format to a bucket or a folder, such as one for GitHub Pages";
        Err(Problem::new(message).help(help).into())
    }

    fn is_tagged(&self) -> bool {
        true
    }

    fn connect(&self, apart: Option<&str>, with_history: bool) -> Result<Box<dyn Connection>> {
        let repository = Repository::open(&self.name, self.retry)?;
        let mirror = Mirror::of(&repository, apart, with_history)?;
        Ok(Box::new(GitHubConnection { repository, mirror }))
    }
}

struct GitHubConnection {
    repository: Repository,
    mirror: Mirror,
}

impl Connection for GitHubConnection {
    fn site(&self, keys: &[SecretKey], trusted: &[PublicKey]) -> Result<Site> {
        Ok(Site::open_releases(self.mirror.path(), self.mirror.tags.clone(), keys, trusted)?)
    }

    fn store(&self) -> &dyn Store {
        &self.mirror.folder
    }

    fn channels_apart(&self) -> Result<Vec<String>> {
        Ok(self.mirror.channels_apart())
    }

    fn dry_run(&self, outbox: &Path, notes: &Notes) -> Result<Sent> {
        let publication = Publication::prepare(&self.repository, &self.mirror, outbox, notes)?;
        let notes = publication.notes().map(str::to_owned);
        Ok(Sent { actions: Some(publication.actions()?), notes, ..Sent::default() })
    }

    fn publish(&self, outbox: &Path, notes: &Notes) -> Result<Sent> {
        let publication = Publication::prepare(&self.repository, &self.mirror, outbox, notes)?;
        let published = publication.run()?;
        let staged = &publication.staged;
        let apart = self.mirror.apart.as_deref();
        confirm::finish(&self.repository, apart, &staged.signed.feed, staged.previous.as_ref())?;
        Ok(Sent { published, ..Sent::default() })
    }

    fn confirm(&self, feed: &Feed) -> Result<()> {
        confirm::finish(&self.repository, self.mirror.apart.as_deref(), feed, None)
    }

    fn unneeded(&self, feed: &Feed) -> Result<Vec<String>> {
        prune::unneeded(&self.repository, &self.mirror, feed)
    }

    fn remove(&self, name: &str) -> Result<()> {
        prune::remove(&self.repository, &self.mirror, name)
    }
}
