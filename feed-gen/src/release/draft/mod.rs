//! The next feed while it is being changed, and the rules that each change must keep.

mod finish;
mod installer;
mod keep;
mod keys;
mod packages;
mod promote;
mod withdraw;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use fatship_gpu::Catalog;

use super::{Ledger, PlannedPackage, SecretKey, Site, drops};
use crate::channel::STABLE;
use crate::report::AcceptedReport;
use crate::{Feed, PackageEntry, ReleaseProblem, Result};

/// A copy of the site's newest feed, which is changed and then signed as the next one.
pub struct Draft<'a> {
    site: &'a Site,
    feed: Feed,
    /// The archives that the site does not have yet, by their place in the outbox.
    archives: BTreeMap<String, PathBuf>,
    /// The outbox's folder for new archives. It is named for their version or their release's tag.
    folder: String,
    /// Other files to publish beside the new archives, by name.
    attached: BTreeMap<String, PathBuf>,
    /// The updaters that the site does not have yet, by their names beside the feed.
    updaters: BTreeMap<String, PathBuf>,
    allows_older_version: bool,
    tag_prefix: Option<String>,
    /// Whether it still has the packages of a feed that never went live.
    has_unpublished: bool,
}

impl<'a> Draft<'a> {
    /// Starts from the site's newest feed, or from an empty one. The signing keys become trusted.
    pub fn new(site: &'a Site, channel: Option<&str>, keys: &[SecretKey]) -> Result<Self> {
        let feed = match site.newest() {
            Some(newest) => Feed { previous: Some(newest.link), ..newest.feed.clone() },
            None => Feed::empty(channel.unwrap_or(STABLE)),
        };
        if let Some(channel) = channel
            && channel != feed.channel
        {
            let problem = ReleaseProblem::OtherChannel {
                site: site.kind(),
                published: feed.channel,
                requested: channel.to_owned(),
            };
            return Err(problem.into());
        }
        let mut draft = Self {
            site,
            feed,
            archives: BTreeMap::new(),
            folder: String::new(),
            attached: BTreeMap::new(),
            updaters: BTreeMap::new(),
            allows_older_version: false,
            tag_prefix: None,
            has_unpublished: site.published().map(|signed| signed.link)
                != site.newest().map(|signed| signed.link),
        };
        for key in keys {
            draft.add_key(key.public())?;
        }
        Ok(draft)
    }

    /// Gives the feed at least this sequence number.
    ///
    /// This is for clients that have seen feeds which the site no longer has.
    pub fn continue_from(&mut self, sequence: u32) {
        // `finish` adds one.
        let before = u64::from(sequence).saturating_sub(1);
        self.feed.sequence = self.feed.sequence.max(before);
    }

    /// Lets [`Self::release`] take a version that is older than the published one.
    pub fn allow_older_version(&mut self) {
        self.allows_older_version = true;
    }

    /// On a host with tags, puts this before the version in place of `v`. It must have no `/`.
    pub fn set_tag_prefix(&mut self, prefix: &str) {
        self.tag_prefix = Some(prefix.to_owned());
    }

    /// The product's name. It is empty until a package is released.
    pub fn product(&self) -> &str {
        &self.feed.product
    }

    /// The version of the draft's packages as they are now.
    pub fn version(&self) -> Option<&str> {
        self.feed.version.as_deref()
    }

    /// Recomputes every package's evidence and trials from these reports.
    ///
    /// Reports about other products are ignored.
    pub fn update_evidence(&mut self, reports: &[AcceptedReport], catalog: &Catalog) -> Result<()> {
        let product = &self.feed.product;
        let reports =
            reports.iter().filter(|accepted| accepted.report.package.product.name == *product);
        let ledger = Ledger::new(reports, &self.entries(), self.feed.reports.as_ref(), catalog);
        for value in &mut self.feed.packages {
            let Some(entry) = PackageEntry::read(value) else { continue };
            let updated = ledger.with_evidence(&entry);
            // An unchanged entry is not rewritten, so it keeps members that this program lacks.
            if updated != entry {
                *value = serde_json::to_value(updated).map_err(io::Error::from)?;
            }
        }
        self.feed.reports = ledger.summary();
        Ok(())
    }

    /// The former name of [`Self::update_evidence`].
    #[deprecated(note = "renamed to `update_evidence`")]
    pub fn weigh(&mut self, reports: &[AcceptedReport], catalog: &Catalog) -> Result<()> {
        self.update_evidence(reports, catalog)
    }

    /// The draft's packages as they are now.
    pub fn entries(&self) -> Vec<PackageEntry> {
        self.feed.entries()
    }

    /// Describes the PCs that the published feed serves and this one would not.
    ///
    /// There is one line for each platform, backend and cause.
    pub fn drops(&self, catalog: &Catalog) -> Vec<String> {
        let Some(published) = self.site.published() else { return Vec::new() };
        // An arch that becomes experimental again has not lost its package.
        let new: Vec<_> = self.entries().iter().map(PackageEntry::with_experimental).collect();
        drops::between(&published.feed.entries(), &new, catalog)
    }

    /// Describes the chips that the published feed serves and a version of just these packages
    /// would not. It needs no archive, and so can precede a build.
    pub fn planned_drops(&self, planned: &[PlannedPackage], catalog: &Catalog) -> Vec<String> {
        let published = self.site.published().map(|signed| signed.feed.entries());
        drops::planned(&published.unwrap_or_default(), planned, catalog)
    }

    /// Whether there is anything to publish.
    pub fn is_changed(&self) -> bool {
        !self.site.is_live() || self.differs_from_newest()
    }

    /// Whether it has anything that the site's newest feed lacks, live or not.
    pub fn differs_from_newest(&self) -> bool {
        let mut new_files = self.archives.keys().chain(self.updaters.keys());
        if new_files.any(|file| !self.site.store.has(file).unwrap_or(false)) {
            return true;
        }
        let Some(published) = self.site.newest() else { return true };
        // A draft always differs in its link to the previous feed, which is no change.
        let comparable = Feed { previous: published.feed.previous, ..self.feed.clone() };
        comparable != published.feed
    }
}
