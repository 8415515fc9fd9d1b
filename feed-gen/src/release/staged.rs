//! A release that waits in an outbox, and the step that publishes it to a folder.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use fatship_packaging::{Digest, atomic};

use super::strata;
use crate::feed::parse_versioned;
use crate::keys::Signature;
use crate::{
    Entry, Error, Feed, Fetch, Folder, Link, Pointer, PublishProblem, Result, Signed, Trust,
};

/// A whole release that follows the site's newest feed, or is that feed.
#[non_exhaustive]
pub struct Staged {
    /// Its feed.
    pub signed: Signed,
    /// The feed before it.
    pub previous: Option<Feed>,
    /// Its files, from the outbox.
    pub files: Vec<String>,
    outbox: PathBuf,
    site: PathBuf,
}

/// Copies an outbox's files to the site, and then moves the pointer. Gives the files that it copied.
///
/// A rerun copies only what is missing. No key is needed.
pub fn publish(outbox: &Path, site: &Path) -> Result<Vec<String>> {
    let staged = Staged::open(outbox, site)?;
    let missing = staged.missing()?;
    for file in &missing {
        let (from, to) = (outbox.join(file), site.join(file));
        if is_replaced(file) {
            atomic::write(&to, &fs_err::read(from)?)?;
        } else if !atomic::create(&to, fs_err::File::open(&from)?)? {
            staged.check_same(file)?;
        }
    }
    Ok(missing)
}

fn damaged(file: &str) -> Error {
    PublishProblem::DamagedFile { file: file.to_owned() }.into()
}

fn is_replaced(file: &str) -> bool {
    file == Pointer::FILE || strata::is_feed_file(file)
}

impl Staged {
    /// Checks the outbox against the site's feeds, and that it was not damaged on its way here.
    pub fn open(outbox: &Path, site: &Path) -> Result<Self> {
        let folder = Folder(outbox.to_owned());
        let pointer = folder
            .fetch(Pointer::FILE, Feed::LIMIT)?
            .ok_or_else(|| PublishProblem::NothingStaged { outbox: outbox.to_owned() })?;
        let Pointer { sequence, .. } = parse_versioned(Pointer::FILE, &pointer)?;
        let read = |dir: &Path, sequence| {
            Feed::parse(sequence, &fs_err::read(dir.join(Feed::file(sequence)))?)
        };
        let feed = read(outbox, sequence)?;
        let previous = feed.previous.and_then(|link| read(site, link.sequence).ok());
        // A key that a feed retires may be the one that signs it.
        let mut trust = Trust::default();
        trust.add_keys(previous.iter().chain([&feed]).flat_map(|feed| feed.keys.trusted.clone()));
        let signed = trust.take(&folder, sequence, None)?;
        for entry in feed.entries().iter().filter(|entry| !entry.is_elsewhere()) {
            let whole = match outbox.join(&entry.url) {
                new if new.exists() => Digest::of_file(&new)? == entry.sha256,
                _ => site.join(&entry.url).metadata().is_ok_and(|old| old.len() == entry.size),
            };
            if !whole {
                return Err(damaged(&entry.url));
            }
        }
        let files = listing(outbox, "")?;
        for file in files.iter().filter(|file| file.ends_with(".minisig")) {
            Signature::parse(file, &fs_err::read(outbox.join(file))?).map_err(|_| damaged(file))?;
        }

        let link = |sequence| {
            Ok::<_, Error>(Link {
                sequence,
                sha256: Digest::of_file(&site.join(Feed::file(sequence)))?,
            })
        };
        let live = super::site::head(site)?.map(link).transpose()?;
        if live != Some(signed.link) && live != feed.previous {
            return Err(PublishProblem::FeedChanged.into());
        }
        Ok(Self { signed, previous, files, outbox: outbox.to_owned(), site: site.to_owned() })
    }

    /// The packages whose archives it brings, each with its file in the outbox.
    pub fn archives(&self) -> Vec<(Entry, &str)> {
        let files: BTreeSet<&str> = self.files.iter().map(String::as_str).collect();
        let with_file = |entry: Entry| {
            // An archive that is elsewhere has its place in the outbox at the end of its address.
            let tails = entry.url.match_indices('/').map(|(slash, _)| &entry.url[slash + 1..]);
            let file = *[&*entry.url].into_iter().chain(tails).find_map(|tail| files.get(tail))?;
            Some((entry, file))
        };
        self.signed.feed.entries().into_iter().filter_map(with_file).collect()
    }

    /// The files that [`publish`] would copy to the site's folder, in order.
    pub fn missing(&self) -> Result<Vec<String>> {
        if let Some((entry, _)) = self.archives().iter().find(|(entry, _)| entry.is_elsewhere()) {
            return Err(PublishProblem::StagedForOtherSite { url: entry.url.clone() }.into());
        }
        let mut missing = Vec::new();
        for file in &self.files {
            let to = self.site.join(file);
            let there = match is_replaced(file) {
                true => std::fs::read(&to).ok() == Some(fs_err::read(self.outbox.join(file))?),
                false => to.try_exists()? && self.check_same(file).map(|()| true)?,
            };
            missing.extend((!there).then(|| file.clone()));
        }
        // Creating the feed claims its number, so its pages come after it. Its signatures say that all is there.
        missing.sort_by_key(|file| {
            (
                file == Pointer::FILE,
                is_replaced(file),
                file.ends_with(".minisig"),
                !file.contains('/') && !file.starts_with("feed-"),
                file.starts_with("feed-"),
            )
        });
        Ok(missing)
    }

    fn check_same(&self, file: &str) -> Result<()> {
        let (from, to) = (self.outbox.join(file), self.site.join(file));
        // Signatures are salted, so one that a killed release left differs and is as good.
        if !file.ends_with(".minisig") && Digest::of_file(&from)? != Digest::of_file(&to)? {
            return Err(PublishProblem::PublishedWithOtherContent { path: to }.into());
        }
        Ok(())
    }
}

/// The files under `dir/prefix`, without hidden ones.
fn listing(dir: &Path, prefix: &str) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(dir.join(prefix))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        match entry.file_type()?.is_dir() {
            _ if name.starts_with('.') => {}
            true => files.extend(listing(dir, &format!("{prefix}{name}/"))?),
            false => files.push(format!("{prefix}{name}")),
        }
    }
    files.sort();
    Ok(files)
}
