//! A channel in a place that holds files by name, which is a folder or a bucket.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use fatship_feed_gen::release::prune::Pruning;
use fatship_feed_gen::release::{self, SecretKey, Site, StagedRelease, Store};
use fatship_feed_gen::{Feed, Pointer, PublicKey, channel};

use super::interface::{Connection, Sent};
use crate::release::notes::Notes;
use crate::{cache, term};

pub struct StaticSite {
    pub store: Arc<dyn Store>,
    /// Its folder, if it is on this machine.
    pub dir: Option<PathBuf>,
}

impl Connection for StaticSite {
    fn site(&self, keys: &[SecretKey], trusted: &[PublicKey]) -> Result<Site> {
        Ok(Site::open_store(self.store.clone(), keys, trusted)?)
    }

    fn store(&self) -> &dyn Store {
        &*self.store
    }

    fn channels_apart(&self) -> Result<Vec<String>> {
        let mut names = self.store.list("")?;
        // A file of such a name is no folder, and so gives an error here.
        let has_pointer = |name: &str| self.store.has(&format!("{name}/{}", Pointer::FILE));
        names.retain(|name| channel::can_be_apart(name) && has_pointer(name).unwrap_or(false));
        Ok(names)
    }

    fn lock(&self) -> Result<Option<File>> {
        self.dir.as_deref().map(cache::lock_for).transpose()
    }

    fn dry_run(&self, outbox: &Path, _notes: &Notes) -> Result<Sent> {
        let missing = StagedRelease::open_for(outbox, self.store.clone())?.missing()?;
        let actions =
            missing.iter().map(|file| format!("write {}", self.store.path(file).display()));
        Ok(Sent { actions: Some(actions.collect()), ..Sent::default() })
    }

    fn publish(&self, outbox: &Path, _notes: &Notes) -> Result<Sent> {
        let published = StagedRelease::open_for(outbox, self.store.clone())?.publish()?;
        let count = term::count(published.len(), "file");
        term::step("Published", format_args!("{count} to {}", self.store.name()));
        Ok(Sent { published, ..Sent::default() })
    }

    fn confirm(&self, feed: &Feed) -> Result<()> {
        if release::finish_publishing_in(&*self.store, feed)? {
            let place = self.store.name();
            term::step("Published", format_args!("feed {} in {place}", feed.sequence));
        }
        Ok(())
    }

    /// Each channel has its own copy of what it uses, so the others need not be read.
    fn unneeded(&self, feed: &Feed) -> Result<Vec<String>> {
        Ok(Pruning::new(&*self.store, feed)?.files(&*self.store)?)
    }

    fn remove(&self, name: &str) -> Result<()> {
        Ok(self.store.remove(name)?)
    }
}
