//! Publishes to a folder that any static host can serve.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::interface::{Connection, Destination};
use super::static_site::StaticSite;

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

    /// A folder may be one channel's own, as it had to be before channels could share a place.
    fn leaves_top(&self, channel: &str) -> bool {
        self.dir.join(channel).is_dir()
    }

    fn connect(&self, apart: Option<&str>, _with_history: bool) -> Result<Box<dyn Connection>> {
        let dir = apart.map_or(self.dir.clone(), |channel| self.dir.join(channel));
        let store = Arc::new(fatship_feed_gen::Folder(dir.clone()));
        Ok(Box::new(StaticSite { store, dir: Some(dir) }))
    }
}
