//! Checks a release that waits in an outbox, and publishes it to a folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use fatship_packaging::{Digest, atomic};

use super::{outbox_files, site, strata};
use crate::keys::{SIGNATURE_SUFFIX, Signature};
use crate::{
    Feed, Fetch, Folder, Installer, Link, PackageEntry, Pointer, PublishProblem, Result,
    SignedFeed, Trust,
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
    site: PathBuf,
}

/// Copies an outbox's files to the site, with the pointer last. Returns the files that it copied.
///
/// A rerun copies only what is missing. No key is needed.
pub fn publish(outbox: &Path, site: &Path) -> Result<Vec<String>> {
    let staged = StagedRelease::open(outbox, site)?;
    let missing = staged.missing()?;
    if site::newest_sequence(site)?.is_none() {
        atomic::write(&site.join(site::FIRST_RELEASE_MARKER), b"")?;
    }
    for file in &missing {
        let from = outbox.join(file);
        let to = site.join(file);
        if is_replaced_by_each_release(file) {
            atomic::write(&to, &fs_err::read(from)?)?;
            continue;
        }
        let created = atomic::create(&to, fs_err::File::open(&from)?)?;
        // Another publisher may have created the file in the meantime.
        if !created {
            staged.check_same_on_site(file)?;
        }
    }
    remove_first_release_marker(site)?;
    Ok(missing)
}

/// Moves a site's pointer to `feed`, in case a release was killed just before it did so.
///
/// Nothing happens unless that is the site's newest signed feed. Returns whether the pointer moved.
pub fn finish_publishing(site: &Path, feed: &Feed) -> Result<bool> {
    if site::newest_sequence(site)? != Some(feed.sequence) {
        return Ok(false);
    }
    let is_behind = site::pointer_sequence(site) != Some(feed.sequence);
    if is_behind {
        let pointer = Pointer { schema: Feed::SCHEMA, sequence: feed.sequence };
        let json = serde_json::to_string_pretty(&pointer).map_err(io::Error::from)?;
        atomic::write(&site.join(Pointer::FILE), format!("{json}\n").as_bytes())?;
    }
    remove_first_release_marker(site)?;
    Ok(is_behind)
}

fn remove_first_release_marker(site: &Path) -> io::Result<()> {
    let marker = site.join(site::FIRST_RELEASE_MARKER);
    match fs_err::remove_file(&marker) {
        Err(error) if marker.exists() => Err(error),
        _ => Ok(()),
    }
}

impl StagedRelease {
    /// Checks that the outbox is undamaged, and that its feed follows the site's newest one.
    pub fn open(outbox: &Path, site: &Path) -> Result<Self> {
        let folder = Folder(outbox.to_owned());
        let Some(pointer) = folder.fetch(Pointer::FILE, Feed::LIMIT)? else {
            return Err(PublishProblem::NothingStaged { outbox: outbox.to_owned() }.into());
        };
        let sequence = Pointer::parse(&pointer)?.sequence;
        let feed = read_unverified(outbox, sequence)?;
        let previous = feed.previous.and_then(|link| read_unverified(site, link.sequence).ok());

        // The previous feed's keys count too, since a feed may retire the key that signs it.
        let mut trust = Trust::default();
        if let Some(previous) = &previous {
            trust.add_keys(previous.keys.trusted.clone());
        }
        trust.add_keys(feed.keys.trusted.clone());
        let signed = trust.fetch_feed(&folder, sequence, None)?;

        check_archives(&feed, outbox, site)?;
        let files = outbox_files::to_publish(outbox)?;
        check_signatures_are_complete(outbox, &files)?;
        let newest = newest_link(site)?;
        if newest != Some(signed.link) && newest != feed.previous {
            return Err(PublishProblem::FeedChanged.into());
        }
        Ok(Self { signed, previous, files, outbox: outbox.to_owned(), site: site.to_owned() })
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
        let on_site = self.site.join(file);
        if is_replaced_by_each_release(file) {
            let staged = fs_err::read(self.outbox.join(file))?;
            return Ok(std::fs::read(&on_site).is_ok_and(|published| published == staged));
        }
        if !on_site.try_exists()? {
            return Ok(false);
        }
        self.check_same_on_site(file)?;
        Ok(true)
    }

    /// Refuses a file that the site has with other content.
    fn check_same_on_site(&self, file: &str) -> Result<()> {
        // Signatures are salted, so one that a killed release left behind differs but is as good.
        if file.ends_with(SIGNATURE_SUFFIX) {
            return Ok(());
        }
        let path = self.site.join(file);
        if Digest::of_file(&self.outbox.join(file))? != Digest::of_file(&path)? {
            return Err(PublishProblem::PublishedWithOtherContent { path }.into());
        }
        Ok(())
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

fn read_unverified(dir: &Path, sequence: u64) -> Result<Feed> {
    let bytes = fs_err::read(dir.join(Feed::file(sequence)))?;
    Feed::parse(sequence, &bytes)
}

/// The number and hash of the site's newest feed.
fn newest_link(site: &Path) -> Result<Option<Link>> {
    let Some(sequence) = site::newest_sequence(site)? else { return Ok(None) };
    let sha256 = Digest::of_file(&site.join(Feed::file(sequence)))?;
    Ok(Some(Link { sequence, sha256 }))
}

/// Checks each new archive by its hash, and each one that is already published by its size.
fn check_archives(feed: &Feed, outbox: &Path, site: &Path) -> Result<()> {
    for entry in feed.entries().into_iter().filter(|entry| !entry.is_elsewhere()) {
        let staged = outbox.join(&entry.url);
        let is_intact = if staged.exists() {
            Digest::of_file(&staged)? == entry.sha256
        } else {
            site.join(&entry.url).metadata().is_ok_and(|published| published.len() == entry.size)
        };
        if !is_intact {
            return Err(PublishProblem::DamagedFile { file: entry.url }.into());
        }
    }
    for updater in feed.installer.iter().flat_map(|installer| installer.updaters.values()) {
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
