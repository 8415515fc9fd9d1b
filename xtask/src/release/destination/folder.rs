//! Publishes to a folder that any static host can serve.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::release::{self, SecretKey, Site, StagedRelease};
use fatship_feed_gen::{Feed, PublicKey};

use super::interface::{Connection, Destination, Sent};
use crate::release::notes::Notes;
use crate::{cache, term};

#[derive(Clone)]
pub struct Folder {
    dir: PathBuf,
}

impl Folder {
    /// The folder need not exist yet.
    pub fn new(dir: &Path) -> Result<Self> {
        Ok(Self { dir: dunce::canonicalize(dir).or_else(|_| std::path::absolute(dir))? })
    }
}

impl Destination for Folder {
    fn is_tagged(&self) -> bool {
        false
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.dir)
    }

    fn connect(&self, _with_history: bool) -> Result<Box<dyn Connection>> {
        Ok(Box::new(self.clone()))
    }
}

impl Connection for Folder {
    fn site(&self, keys: &[SecretKey], trusted: &[PublicKey]) -> Result<Site> {
        Ok(Site::open(&self.dir, keys, trusted)?)
    }

    fn lock(&self) -> Result<Option<File>> {
        cache::lock_for(&self.dir).map(Some)
    }

    fn dry_run(&self, outbox: &Path, _notes: &Notes) -> Result<Sent> {
        let missing = StagedRelease::open(outbox, &self.dir)?.missing()?;
        let actions = missing.iter().map(|file| format!("write {}", self.dir.join(file).display()));
        Ok(Sent { actions: Some(actions.collect()), ..Sent::default() })
    }

    fn publish(&self, outbox: &Path, _notes: &Notes) -> Result<Sent> {
        let published = release::publish(outbox, &self.dir)?;
        let count = term::count(published.len(), "file");
        term::step("Published", format_args!("{count} to {}", self.dir.display()));
        Ok(Sent { published, ..Sent::default() })
    }

    fn confirm(&self, feed: &Feed) -> Result<()> {
        if release::finish_publishing(&self.dir, feed)? {
            let place = self.dir.display();
            term::step("Published", format_args!("feed {} in {place}", feed.sequence));
        }
        Ok(())
    }
}
