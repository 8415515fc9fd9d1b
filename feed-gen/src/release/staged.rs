//! Checks a release that waits in an outbox, and publishes it to a store.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fatship_packaging::Digest;
use serde_json::json;

use super::{Store, outbox_files, site, strata};
use crate::keys::{SIGNATURE_SUFFIX, Signature};
use crate::trust::fetch_unverified;
use crate::{
    Error, Feed, Folder, Installer, Link, PackageEntry, Pointer, PublishProblem, Result,
    SignedFeed, Trust, signature_name,
};

/// A complete release in an outbox. Its feed follows the site's newest one, or is that feed.
#[non_exhaustive]
pub struct StagedRelease {
    /// The release's feed.
    pub signed: SignedFeed,
    /// The feed before it.
    pub previous: Option<Feed>,
    /// The release's files, as paths inside the outbox.
    pub files: Vec<String>,
    outbox: PathBuf,
    site: Arc<dyn Store>,
}

/// Copies an outbox's files to the site, with the pointer last. Returns the files that it copied.
///
/// A rerun copies only what is missing. No key is needed.
pub fn publish(outbox: &Path, site: &Path) -> Result<Vec<String>> {
    StagedRelease::open(outbox, site)?.publish()
}

/// Moves a site's pointer to `feed`, in case a release was killed just before it did so.
///
/// Nothing happens unless that is the site's newest signed feed. Returns whether the pointer moved.
pub fn finish_publishing(site: &Path, feed: &Feed) -> Result<bool> {
    finish_publishing_in(&Folder(site.to_owned()), feed)
}

/// Does what [`finish_publishing`] does for any store.
pub fn finish_publishing_in(site: &dyn Store, feed: &Feed) -> Result<bool> {
    if site::newest_sequence(site)? != Some(feed.sequence) {
        return Ok(false);
    }
    let is_behind = site::pointer_sequence(site)? != Some(feed.sequence);
    if is_behind {
        let pointer = Pointer { schema: Feed::SCHEMA, sequence: feed.sequence };
        let json = serde_json::to_string_pretty(&pointer).map_err(io::Error::from)?;
        replace(site, Pointer::FILE, format!("{json}\n").as_bytes())?;
    }
    remove_leftovers(site)?;
    Ok(is_behind)
}

fn remove_leftovers(site: &dyn Store) -> io::Result<()> {
    site.remove(site::FIRST_RELEASE_MARKER)?;
    site.remove_leftovers()
}

fn replace(site: &dyn Store, file: &str, content: &[u8]) -> Result<()> {
    if site.replace(file, content)? { Ok(()) } else { Err(PublishProblem::FeedChanged.into()) }
}

impl StagedRelease {
    /// Checks that the outbox is undamaged, and that its feed follows the site's newest one.
    pub fn open(outbox: &Path, site: &Path) -> Result<Self> {
        Self::open_for(outbox, Arc::new(Folder(site.to_owned())))
    }

    /// The channel of the release in an outbox.
    pub fn channel(outbox: &Path) -> Result<String> {
        Ok(feed_in(outbox)?.channel)
    }

    /// Does what [`Self::open`] does for any store.
    pub fn open_for(outbox: &Path, site: Arc<dyn Store>) -> Result<Self> {
        let folder = Folder(outbox.to_owned());
        let feed = feed_in(outbox)?;
        let previous = match feed.previous.map(|link| fetch_unverified(&*site, link.sequence)) {
            Some(Err(error @ Error::Io(_))) => return Err(error),
            previous => previous.and_then(Result::ok),
        };

        // The previous feed's keys count too, since a feed may retire the key that signs it.
        let mut trust = Trust::default();
        if let Some(previous) = &previous {
            trust.add_keys(previous.keys.trusted.clone());
        }
        trust.add_keys(feed.keys.trusted.clone());
        let signed = trust.fetch_feed(&folder, feed.sequence, None)?;

        check_archives(&feed, outbox, &*site)?;
        let files = outbox_files::to_publish(outbox)?;
        check_signatures_are_complete(outbox, &files)?;
        let newest = newest_link(&*site)?;
        if newest != Some(signed.link) && newest != feed.previous {
            return Err(PublishProblem::FeedChanged.into());
        }
        Ok(Self { signed, previous, files, outbox: outbox.to_owned(), site })
    }

    /// Copies the missing files to the site, with the pointer last. Returns those files.
    pub fn publish(&self) -> Result<Vec<String>> {
        let site = &*self.site;
        let missing = self.missing()?;
        if site::newest_sequence(site)?.is_none() {
            site.claim(site::FIRST_RELEASE_MARKER)?;
        }
        for file in &missing {
            let from = self.outbox.join(file);
            if *file == signature_of(self.signed.link.sequence) {
                self.bar_skipped_feeds()?;
                self.bar_unfinished_release()?;
            }
            if is_replaced_by_each_release(file) {
                replace(site, file, &fs_err::read(from)?)?;
            } else if !site.create(file, &from)? {
                // Another publisher has created the file in the meantime.
                self.check_same_on_site(file)?;
            }
        }
        remove_leftovers(site)?;
        Ok(missing)
    }

    /// Gives an empty signature to each feed that this one skips for want of a signature.
    ///
    /// Its publisher may be slow, and not killed. Only one of the two can create that file, so the
    /// other stops, and no two signed feeds follow the same one.
    fn bar_skipped_feeds(&self) -> Result<()> {
        let feed = &self.signed.feed;
        let first = feed.previous.map_or(0, |link| link.sequence + 1);
        for &skipped in site::sequences(&*self.site)?.range(first..feed.sequence) {
            let signature = signature_of(skipped);
            if !self.site.claim(&signature)? && self.site.size(&signature)? != Some(0) {
                return Err(PublishProblem::FeedChanged.into());
            }
        }
        Ok(())
    }

    /// Changes the pointer's bytes, though not its number, if it has not reached the previous feed.
    ///
    /// This feed may leave out that feed's packages. If their publisher is only slow, either that
    /// one can no longer move the pointer, or has just done so, and this release stops unsigned.
    fn bar_unfinished_release(&self) -> Result<()> {
        let feed = &self.signed.feed;
        let Some(live) = site::pointer_sequence(&*self.site)? else { return Ok(()) };
        if feed.previous.is_none_or(|previous| previous.sequence <= live) {
            return Ok(());
        }
        let pointer = json!({ "schema": Feed::SCHEMA, "sequence": live, "next": feed.sequence });
        replace(&*self.site, Pointer::FILE, format!("{pointer:#}\n").as_bytes())
    }

    /// The packages whose archives are in the outbox, each with its file there.
    pub fn archives(&self) -> Vec<(PackageEntry, &str)> {
        let files: BTreeSet<&str> = self.files.iter().map(String::as_str).collect();
        let mut archives = Vec::new();
        for entry in self.signed.feed.entries() {
            if let Some(file) = file_at_end_of(&entry.url, &files) {
                archives.push((entry, file));
            }
        }
        archives
    }

    /// The files that [`publish`] would copy to the site's folder, in order.
    pub fn missing(&self) -> Result<Vec<String>> {
        let mut archives = BTreeSet::new();
        for (entry, file) in self.archives() {
            if entry.is_elsewhere() {
                return Err(PublishProblem::StagedForOtherSite { url: entry.url }.into());
            }
            archives.insert(file);
        }
        let mut missing = Vec::new();
        for file in &self.files {
            if !self.is_on_site(file)? {
                missing.push(file.clone());
            }
        }
        missing.sort_by_key(|file| PublishOrder::of(file, &archives));
        Ok(missing)
    }

    fn is_on_site(&self, file: &str) -> Result<bool> {
        if !self.site.has(file)? {
            return Ok(false);
        }
        if is_replaced_by_each_release(file) {
            return self.has_same_content(file);
        }
        self.check_same_on_site(file)?;
        Ok(true)
    }

    /// Refuses a file that the site has with other content.
    fn check_same_on_site(&self, file: &str) -> Result<()> {
        if file == signature_of(self.signed.link.sequence) && self.site.size(file)? == Some(0) {
            return Err(PublishProblem::FeedChanged.into());
        }
        // Signatures are salted, so one that a killed release left behind differs but is as good.
        if file.ends_with(SIGNATURE_SUFFIX) {
            return Ok(());
        }
        if !self.has_same_content(file)? {
            let path = self.site.path(file);
            return Err(PublishProblem::PublishedWithOtherContent { path }.into());
        }
        Ok(())
    }

    fn has_same_content(&self, file: &str) -> Result<bool> {
        Ok(Digest::of_file(&self.outbox.join(file))? == self.site.digest(file)?)
    }
}

/// The order in which files are published. It lets a rerun finish a release that was killed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum PublishOrder {
    /// An archive claims its revision, for which its copy in Strata's format is named.
    Archive,
    /// The other files in a version's folder.
    VersionFile,
    /// Creating the feed claims its number against other publishers.
    Feed,
    /// Files beside the feed, such as its support pages, may be named for that number.
    TopLevelFile,
    VersionFileSignature,
    /// A feed's signature tells the next publisher that the feed's files are all there.
    FeedSignature,
    TopLevelFileSignature,
    StrataFeed,
    InstallScript,
    /// Clients see the release once the pointer is replaced.
    Pointer,
}

impl PublishOrder {
    fn of(file: &str, archives: &BTreeSet<&str>) -> Self {
        if archives.contains(file) {
            return Self::Archive;
        }
        if file == Pointer::FILE {
            return Self::Pointer;
        }
        if strata::is_feed_file(file) {
            return Self::StrataFeed;
        }
        if Installer::is_script(file) {
            return Self::InstallScript;
        }
        let (content, signature) = if file.starts_with("feed-") {
            (Self::Feed, Self::FeedSignature)
        } else if file.contains('/') {
            (Self::VersionFile, Self::VersionFileSignature)
        } else {
            (Self::TopLevelFile, Self::TopLevelFileSignature)
        };
        if file.ends_with(SIGNATURE_SUFFIX) { signature } else { content }
    }
}

/// Whether the file is one of the few that change. All others are written once.
fn is_replaced_by_each_release(file: &str) -> bool {
    file == Pointer::FILE || strata::is_feed_file(file) || Installer::is_script(file)
}

fn signature_of(sequence: u64) -> String {
    signature_name(&Feed::file(sequence), None)
}

/// The feed in an outbox. Its signature is not checked.
fn feed_in(outbox: &Path) -> Result<Feed> {
    let feed = Feed::peek(&Folder(outbox.to_owned()))?;
    Ok(feed.ok_or_else(|| PublishProblem::NothingStaged { outbox: outbox.to_owned() })?)
}

/// The number and hash of the site's newest feed.
fn newest_link(site: &dyn Store) -> Result<Option<Link>> {
    let Some(sequence) = site::newest_sequence(site)? else { return Ok(None) };
    let sha256 = site.digest(&Feed::file(sequence))?;
    Ok(Some(Link { sequence, sha256 }))
}

/// Checks each new archive by its hash, and each one that is already published by its size.
fn check_archives(feed: &Feed, outbox: &Path, site: &dyn Store) -> Result<()> {
    for entry in feed.entries().into_iter().filter(|entry| !entry.is_elsewhere()) {
        let staged = outbox.join(&entry.url);
        let is_intact = if staged.exists() {
            Digest::of_file(&staged)? == entry.sha256
        } else {
            site.size(&entry.url)? == Some(entry.size)
        };
        if !is_intact {
            return Err(PublishProblem::DamagedFile { file: entry.url }.into());
        }
    }
    for updater in feed.updaters() {
        let name = updater.url.rsplit('/').next().unwrap_or_default();
        if Digest::of_file(&outbox.join(name)).is_ok_and(|hash| hash != updater.sha256) {
            return Err(PublishProblem::DamagedFile { file: name.to_owned() }.into());
        }
    }
    Ok(())
}

/// Signatures are written without syncing, so a power cut may have left one cut short.
fn check_signatures_are_complete(outbox: &Path, files: &[String]) -> Result<()> {
    for file in files.iter().filter(|file| file.ends_with(SIGNATURE_SUFFIX)) {
        let bytes = fs_err::read(outbox.join(file))?;
        if Signature::parse(file, &bytes).is_err() {
            return Err(PublishProblem::DamagedFile { file: file.clone() }.into());
        }
    }
    Ok(())
}

/// Finds an archive among the outbox's files. A web address ends in the archive's place there.
fn file_at_end_of<'a>(url: &str, files: &BTreeSet<&'a str>) -> Option<&'a str> {
    let mut rest = url;
    loop {
        if let Some(file) = files.get(rest) {
            return Some(file);
        }
        (_, rest) = rest.split_once('/')?;
    }
}
