//! What a release asks of every destination.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use fatship_feed_gen::channel::NIGHTLY;
use fatship_feed_gen::release::{SecretKey, Site, Store};
use fatship_feed_gen::{Feed, PublicKey};
use serde::Serialize;

use crate::release::notes::Notes;

/// Retry limits and timeouts for requests to a server.
#[derive(Clone, Copy)]
pub struct RetryPolicy {
    pub retries: u32,
    /// How long a request may go without sending or receiving a byte.
    pub stall_timeout: Duration,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self { retries: 4, stall_timeout: Duration::from_secs(120) }
    }
}

#[cfg(any(feature = "github", feature = "s3"))]
impl RetryPolicy {
    /// The fix for a request that has failed each time.
    pub const RERUN: &str = "run the same command again; it sends only what is missing";

    /// Repeats a step while it fails with a transient error. The step must be safe to repeat.
    pub fn run<T, E: std::fmt::Display>(
        self,
        is_transient: impl Fn(&E) -> bool,
        mut step: impl FnMut() -> Result<T, E>,
    ) -> Result<T, E> {
        const FIRST_PAUSE: Duration = Duration::from_millis(500);
        let mut failures = 0;
        loop {
            match step() {
                Err(error) if is_transient(&error) && failures < self.retries => {
                    crate::term::warn(format_args!("{error:#}; trying again"));
                }
                result => return result,
            }
            std::thread::sleep(FIRST_PAUSE * 4_u32.pow(failures.min(4)));
            failures += 1;
        }
    }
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

    /// Whether this channel, as the first of an empty place, leaves the top to `stable`.
    fn leaves_top(&self, channel: &str) -> bool {
        channel == NIGHTLY
    }

    /// Reads what is published at the top, or on a channel that is apart.
    ///
    /// Without `with_history`, the earlier feeds may be missing from what it gives.
    fn connect(&self, apart: Option<&str>, with_history: bool) -> Result<Box<dyn Connection>>;
}

/// One channel of a destination, with what was published there when it was read.
pub trait Connection {
    /// What is published, checked against these keys.
    fn site(&self, keys: &[SecretKey], trusted: &[PublicKey]) -> Result<Site>;

    /// The files of its feeds. Nothing in them has been checked.
    fn store(&self) -> &dyn Store;

    /// For the top, the names of the channels that are apart.
    fn channels_apart(&self) -> Result<Vec<String>>;

    /// Locks out other publishers on the same machine, where the destination does not do that itself.
    fn lock(&self) -> Result<Option<File>> {
        Ok(None)
    }

    /// Says what [`Self::publish`] would do.
    fn dry_run(&self, outbox: &Path, notes: &Notes) -> Result<Sent>;

    /// Makes a staged release live.
    fn publish(&self, outbox: &Path, notes: &Notes) -> Result<Sent>;

    /// Repeats the last steps for a feed that is out already, in case an earlier run was killed.
    fn confirm(&self, feed: &Feed) -> Result<()>;

    /// Names what no channel needs once `feed` is this one's newest, in the order of removal.
    fn unneeded(&self, feed: &Feed) -> Result<Vec<String>>;

    /// Removes one of the things that [`Self::unneeded`] has named.
    fn remove(&self, name: &str) -> Result<()>;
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
