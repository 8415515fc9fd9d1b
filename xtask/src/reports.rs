//! Where accepted reports are kept, and the published feed that they are held against.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::report::Filed;
use fatship_feed_gen::{Feed, PublicKey, Signed, Trust};
use fatship_gpu::Catalog;
use fatship_updater::{Network, Source};

use crate::matrix::Matrix;
use crate::problem::Problem;
use crate::{github, ui};

#[derive(clap::Args)]
pub struct Folder {
    /// The accepted reports [default: reports beside the matrix]
    #[arg(long, value_name = "DIR", help_heading = "Evidence")]
    reports: Option<PathBuf>,
}

impl Folder {
    pub fn path(&self, project: &Path) -> PathBuf {
        self.reports.clone().unwrap_or_else(|| project.join("reports"))
    }

    /// The default folder need not exist.
    pub fn read(&self, project: &Path, catalog: &Catalog) -> Result<Vec<Filed>> {
        let dir = self.path(project);
        Ok(if dir.exists() || self.reports.is_some() {
            Filed::read_all(&dir, catalog)?
        } else {
            Vec::new()
        })
    }
}

/// Refuses if the feed rests on a report that is not among these, which may be one that failed.
pub fn check_none_is_lost(feed: &Feed, reports: &[Filed]) -> Result<(), Problem> {
    const SHOWN: usize = 5;
    let here: HashSet<&String> = reports.iter().map(|filed| &filed.accepted.id).collect();
    let lost: Vec<&String> =
        feed.reports.iter().flat_map(|used| &used.ids).filter(|id| !here.contains(id)).collect();
    if lost.is_empty() {
        return Ok(());
    }
    let (count, ids) =
        (ui::count(lost.len(), "report"), fatship_gpu::join(lost.iter().take(SHOWN)));
    Err(Problem::new(format!("the published feed rests on {count} that this folder of reports lacks, such as {ids}"))
        .help("update your checkout, or pass --reports DIR; if they were deleted on purpose, pass --forget-reports to `release`"))
}

#[derive(clap::Args)]
pub struct Published {
    /// The published feed: a folder, a web address or github:OWNER/REPO [default: the matrix's `evidence.feed`]
    #[arg(long, value_name = "DIR|URL", requires = "key")]
    feed: Option<String>,
    /// A public key for it: its file, or its line of text
    #[arg(long, value_name = "PUB", requires = "feed")]
    key: Option<PathBuf>,
}

impl Published {
    /// Its address and a key, if they are known.
    pub fn address(&self, matrix: Option<&Matrix>) -> Option<(String, PathBuf)> {
        self.feed.clone().zip(self.key.clone()).or_else(|| matrix?.evidence.feed.clone())
    }
}

/// A published feed, and the way to those before it.
pub struct History {
    source: Source,
    pub newest: Signed,
}

impl History {
    /// Takes a feed that has expired too: its hashes are true all the same.
    pub fn fetch(address: &str, key: &Path) -> fatship_feed_gen::Result<Self> {
        let (mut trust, source) = (Trust::default(), Source::new(address, &Network::default())?);
        trust.add_keys([PublicKey::load(key)?]);
        Ok(Self { newest: trust.newest_of_any_age(&source, None)?, source })
    }

    /// The newest feed, and then up to a hundred before it, as far as they can be had.
    pub fn feeds(&self) -> impl Iterator<Item = Feed> {
        let mut later: Option<Signed> = None;
        let next = move || {
            let found =
                later.as_ref().map_or(Ok(Some(self.newest.clone())), |later| self.before(later));
            let warn = |error| ui::warn(format_args!("earlier feeds are not compared: {error}"));
            Some(later.insert(found.map_err(warn).ok()??).feed.clone())
        };
        std::iter::from_fn(next).take(101)
    }

    fn before(&self, later: &Signed) -> fatship_feed_gen::Result<Option<Signed>> {
        // On GitHub, each feed is in a release of its own.
        let tag = github::feed_tag(later.feed.previous.map_or(0, |link| link.sequence));
        let address = fatship_feed_gen::Fetch::name(&self.source);
        let releases = address.strip_suffix("/latest/download");
        let own =
            releases.map(|all| Source::new(&format!("{all}/download/{tag}"), &Network::default()));
        let own = own.transpose()?;
        later.previous(own.as_ref().unwrap_or(&self.source))
    }
}
