//! What a release asks of every destination.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use fatship_feed_gen::release::{SecretKey, Site};
use fatship_feed_gen::{Feed, PublicKey};
use serde::Serialize;

use crate::release::notes::Notes;

/// Retry limits and timeouts for requests to a server.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "github"), expect(dead_code, reason = "only GitHub is a server"))]
pub struct RetryPolicy {
    pub retries: u32,
    /// How long a request may go without sending or receiving a byte.
    pub stall_timeout: Duration,
}

/// A place to publish to. Only [`Self::connect`] makes a request.
pub trait Destination {
    /// Refuses files that it would not take: `archives`, which fatship names, and `others`.
    fn check_files(&self, _archives: &[PathBuf], _others: &[PathBuf]) -> Result<()> {
        Ok(())
    }

    /// Refuses if it cannot hold Strata's format, which replaces its files.
    fn check_takes_strata(&self) -> Result<()> {
        Ok(())
    }

    /// Whether each release gets a tag that can never be used again.
    ///
    /// Such a release must be complete, and built from one commit.
    fn is_tagged(&self) -> bool;

    /// Its folder, if it is on this machine.
    fn folder(&self) -> Option<&Path> {
        None
    }

    /// Reads what is published. Only a withdrawal needs the earlier feeds too.
    fn connect(&self, with_history: bool) -> Result<Box<dyn Connection>>;
}

/// A connected destination, with what was published there when it was read.
pub trait Connection {
    /// What is published, checked against these keys.
    fn site(&self, keys: &[SecretKey], trusted: &[PublicKey]) -> Result<Site>;

    /// Locks out other publishers on the same machine, where the destination does not do that itself.
    fn lock(&self) -> Result<Option<File>> {
        Ok(None)
    }

    /// Says what [`Self::publish`] would do.
    fn dry_run(&self, outbox: &Path, notes: &Notes) -> Result<Sent>;

    /// Makes a staged release live.
    fn publish(&self, outbox: &Path, notes: &Notes) -> Result<Sent>;

    /// Repeats the last steps for a feed that is out already, in case an earlier run was killed.
    fn confirm(&self, _feed: &Feed) -> Result<()> {
        Ok(())
    }
}

/// What publishing did, or what a dry run would have done.
#[derive(Default, Serialize)]
pub struct Sent {
    /// The files that were sent.
    pub published: Vec<String>,
    /// What a dry run would have done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actions: Option<Vec<String>>,
    /// The release notes that a dry run would have published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
}
