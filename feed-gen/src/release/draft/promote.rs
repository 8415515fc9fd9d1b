//! Takes a version from another channel of the same place, with its bytes and its evidence.

use std::collections::BTreeSet;
use std::io::Cursor;

use fatship_gpu::Platform;
use fatship_packaging::{Digest, member};

use super::Draft;
use super::packages::without_plus;
use super::withdraw::not_published;
use crate::keys::SIGNATURE_SUFFIX;
use crate::release::{CHECKSUMS, Site};
use crate::{Error, Feed, PackageEntry, PublishProblem, ReleaseProblem, Result, Trust, is_web};

/// The most bytes in a list of hashes.
const MAX_CHECKSUMS: u64 = 16 << 20;

impl Site {
    /// The last feed that had a version, if that version can be promoted.
    pub fn feed_of(&self, version: &str) -> Result<Feed> {
        let newest = &self.newest().ok_or(ReleaseProblem::NothingPublished)?.feed;
        if newest.has_withdrawn(version) {
            return Err(ReleaseProblem::Withdrawn { version: version.to_owned() }.into());
        }
        let mut published = BTreeSet::new();
        for signed in self.feeds() {
            let feed = signed?.feed;
            if feed.version.as_deref() == Some(version) {
                return Ok(feed);
            }
            published.extend(feed.version);
        }
        Err(not_published(version, published, newest))
    }
}

impl Draft<'_> {
    /// Makes the version of `feed`, which [`Site::feed_of`] found in `from`, the current one.
    ///
    /// An archive with a web address stays where it is. Any other is copied, with the files that
    /// were attached to it, so that each channel's folder is whole. Returns the attached files that are
    /// left behind, since no key that is still trusted has signed them.
    pub fn promote(&mut self, from: &Site, feed: &Feed) -> Result<Vec<String>> {
        let version = feed.version.as_deref().ok_or(ReleaseProblem::NothingPublished)?;
        self.discard_unpublished()?;
        self.check_version(&feed.product, version, false)?;
        if self.version() == Some(version) {
            self.check_same_packages(feed, version)?;
            return Ok(Vec::new());
        }
        self.folder = without_plus(version);
        self.feed.product.clone_from(&feed.product);
        self.feed.version = Some(version.to_owned());
        self.feed.packages.clone_from(&feed.packages);
        self.feed.fallback.clone_from(&feed.fallback);
        match (&mut self.feed.reports, &feed.reports) {
            (Some(own), Some(theirs)) => own.matched.extend(theirs.matched.iter().cloned()),
            (own @ None, theirs) => own.clone_from(theirs),
            _ => {}
        }
        for entry in feed.entries().into_iter().filter(|entry| !entry.is_elsewhere()) {
            let copy = checked_copy(from, &entry.url, entry.sha256)?;
            self.archives.insert(entry.url, copy);
        }
        self.copy_installer(from, feed)?;
        let mut left_behind = Vec::new();
        for name in from.store.list(&self.folder)? {
            if name.starts_with(CHECKSUMS) && !name.ends_with(SIGNATURE_SUFFIX) {
                left_behind.extend(self.copy_attached(from, feed, &name)?);
            }
        }
        Ok(left_behind)
    }

    /// A promotion that is run again finds its packages there, and perhaps some that were added.
    fn check_same_packages(&self, feed: &Feed, version: &str) -> Result<()> {
        let own = self.entries();
        let is_there = |entry: &PackageEntry| own.iter().any(|own| own.sha256 == entry.sha256);
        if feed.entries().iter().all(is_there) {
            return Ok(());
        }
        let channel = self.feed.channel.clone();
        Err(ReleaseProblem::PromotingOverOther { version: version.to_owned(), channel }.into())
    }

    /// Attaches the files other than packages that a list of hashes names, if it is still signed.
    /// Otherwise it returns their names.
    fn copy_attached(&mut self, from: &Site, feed: &Feed, list: &str) -> Result<Vec<String>> {
        let file = format!("{}/{list}", self.folder);
        let list = from.store.fetch(&file, MAX_CHECKSUMS)?.unwrap_or_default();
        let stem =
            |entry: &PackageEntry| format!("{}-{}-{}", feed.product, self.folder, entry.name);
        let stems: Vec<String> = feed.entries().iter().map(stem).collect();
        let is_package = |name: &str| stems.iter().any(|stem| is_archive_of(stem, name));
        let text = String::from_utf8_lossy(&list);
        let lines = text.lines().filter_map(|line| line.split_once("  "));
        let attached = lines.filter(|(_, name)| !is_package(name));

        let mut trust = Trust::default();
        trust.add_keys(self.feed.keys.trusted.iter().cloned());
        match trust.check_signature(&*from.store, &file, Cursor::new(&list)) {
            Err(Error::Untrusted { .. }) => {
                return Ok(attached.map(|(_, name)| name.into()).collect());
            }
            signer => signer?,
        };
        for (hash, name) in attached {
            let hash = hash.parse().map_err(|error| Error::malformed(&file, error))?;
            let copy = checked_copy(from, &format!("{}/{name}", self.folder), hash)?;
            self.attached.insert(name.to_owned(), copy);
        }
        Ok(Vec::new())
    }

    /// Takes the installer and its updaters. The caller must give it this channel's address.
    fn copy_installer(&mut self, from: &Site, feed: &Feed) -> Result<()> {
        let Some(installer) = &feed.installer else { return Ok(()) };
        for updater in Platform::ALL.iter().filter_map(|platform| installer.updater(*platform)) {
            if !is_web(&updater.url) && !self.site.store.has(&updater.url)? {
                let copy = checked_copy(from, &updater.url, updater.sha256)?;
                self.updaters.insert(updater.url.clone(), copy);
            }
        }
        self.feed.installer = Some(installer.clone());
        Ok(())
    }
}

/// Whether a name is `STEM.zip`, or that of a later revision, such as `STEM-r2.zip`.
fn is_archive_of(stem: &str, name: &str) -> bool {
    let Some(rest) = name.strip_prefix(stem).and_then(|rest| rest.strip_suffix(".zip")) else {
        return false;
    };
    rest.is_empty()
        || rest.strip_prefix("-r").is_some_and(|revision| revision.parse::<u32>().is_ok())
}

/// The path of one of a site's files on this machine, if it still has the hash that was signed.
fn checked_copy(site: &Site, file: &str, hash: Digest) -> Result<std::path::PathBuf> {
    member::check_all([file])?;
    if site.store.has(file)? {
        let path = site.store.local(file)?;
        if Digest::of_file(&path)? == hash {
            return Ok(path);
        }
    }
    Err(PublishProblem::DamagedFile { file: site.path(file).display().to_string() }.into())
}
