//! Downloads and unpacks a package: only its changed files if possible, or else the whole archive.

mod ranges;

use std::collections::HashMap;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use fatship_feed_gen::PackageEntry;
use fatship_packaging::{Digest, Manifest, Package};

use ranges::RangeReader;

use crate::source::{is_refusal, is_transient};
use crate::{Error, Event, Result, Source};

/// An attempt that gets fewer bytes has made no progress. Otherwise a trickle would earn retries
/// for ever.
const MIN_PROGRESS: u64 = 64 << 10;
const BUFFER_SIZE: usize = 64 << 10;

/// The download of one package.
pub struct Download<'a> {
    source: &'a Source,
    entry: &'a PackageEntry,
    events: &'a mut dyn FnMut(Event),
    downloaded_bytes: u64,
    resumption: Resumption,
}

/// How the last attempt went on from the bytes that the partial archive already had.
#[derive(Clone, Copy, PartialEq)]
enum Resumption {
    /// There were none, so the archive comes in one piece.
    NotNeeded,
    /// The rest is asked for by a range.
    Range,
    /// The whole archive is asked for, and the bytes that are there are passed over.
    WithoutRange,
}

impl<'a> Download<'a> {
    pub fn new(
        source: &'a Source,
        entry: &'a PackageEntry,
        events: &'a mut dyn FnMut(Event),
    ) -> Self {
        Self { source, entry, events, downloaded_bytes: 0, resumption: Resumption::NotNeeded }
    }

    /// How many bytes of the archive have arrived so far.
    pub fn downloaded_bytes(&self) -> u64 {
        self.downloaded_bytes
    }

    /// Downloads the package, verifies it and unpacks it into `dir`.
    ///
    /// `local` has the files that are already on this PC. The file `partial` holds the archive
    /// while it arrives, so that a later run can resume.
    pub fn unpack(
        &mut self,
        dir: &Path,
        local: &HashMap<Digest, PathBuf>,
        partial: &Path,
    ) -> Result<Manifest> {
        if !local.is_empty() && !partial.exists() {
            if let Ok(Some(manifest)) = self.unpack_changed_files(dir, local) {
                return Ok(manifest);
            }
            // An error is dropped, since the whole archive has its own hash and settles the matter.
            if dir.exists() {
                fs_err::remove_dir_all(dir)?;
            }
        }
        self.download_archive(partial)?;
        let archive = io::BufReader::new(fs_err::File::open(partial)?);
        let unpacked = unpack_archive(self.entry, archive, dir);
        // After a full disk the archive is worth keeping, but a damaged one is not.
        let failed_to_write =
            matches!(unpacked, Err(Error::Package(fatship_packaging::Error::Io(_))));
        if !failed_to_write {
            fs_err::remove_file(partial)?;
        }
        unpacked
    }

    /// Downloads only the files that are not in `local`, by ranges of the archive.
    ///
    /// Returns `None` if over half has changed. The whole archive is then better, since its
    /// download can resume.
    fn unpack_changed_files(
        &mut self,
        dir: &Path,
        local: &HashMap<Digest, PathBuf>,
    ) -> Result<Option<Manifest>> {
        let entry = self.entry;
        let mut package = open_verified(entry, RangeReader::new(self))?;
        let files = &package.manifest().files;
        let changed = files.iter().filter(|file| !local.contains_key(&file.sha256));
        let changed_size: u64 = changed.map(|file| file.size).sum();
        if changed_size > entry.installed_size / 2 {
            return Ok(None);
        }
        package.unpack_reusing(dir, |file| local.get(&file.sha256).cloned())?;
        Ok(Some(package.manifest().clone()))
    }

    /// Downloads the whole archive into `partial`, and checks its hash.
    fn download_archive(&mut self, partial: &Path) -> Result<()> {
        fs_err::create_dir_all(partial.with_file_name(""))?;
        // What an earlier run left may be damaged, and a server may send the wrong range. So a
        // download that came in pieces gets a second attempt, in one piece.
        let mut is_second_attempt = false;
        loop {
            let problem = match self.resume_with_retries(partial) {
                Ok(()) if Digest::of_file(partial)? == self.entry.sha256 => return Ok(()),
                Ok(()) => "does not have the hash that the feed gives",
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                    "is longer than the feed says"
                }
                Err(error) => return Err(error.into()),
            };
            fs_err::remove_file(partial)?;
            if is_second_attempt || self.resumption == Resumption::NotNeeded {
                return Err(mismatch(self.entry, problem));
            }
            is_second_attempt = true;
            self.resumption = Resumption::WithoutRange;
        }
    }

    /// Completes `partial`. If the requests for a range lead nowhere, it asks without one.
    fn resume_with_retries(&mut self, partial: &Path) -> io::Result<()> {
        match self.download_with_retries(partial) {
            Err(error)
                if self.resumption == Resumption::Range
                    && (is_transient(&error) || is_refusal(&error)) =>
            {
                self.resumption = Resumption::WithoutRange;
                self.download_with_retries(partial)
            }
            result => result,
        }
    }

    fn download_with_retries(&mut self, partial: &Path) -> io::Result<()> {
        let source = self.source;
        let mut last_size = partial.metadata().map_or(0, |metadata| metadata.len());
        source.retry_while_progressing(|made_progress| {
            let result = self.resume(partial);
            let size = fs_err::metadata(partial)?.len();
            *made_progress = size >= last_size + MIN_PROGRESS;
            last_size = size;
            result
        })
    }

    /// Appends the rest of the archive to `partial`, with one request.
    ///
    /// The bytes that are there are never replaced, since the answer may be an error page.
    fn resume(&mut self, partial: &Path) -> io::Result<()> {
        let total = self.entry.size;
        let mut file = fs_err::OpenOptions::new().append(true).create(true).open(partial)?;
        let existing = file.metadata()?.len();
        let uses_range = existing > 0 && self.resumption != Resumption::WithoutRange;
        if uses_range {
            self.resumption = Resumption::Range;
        }
        if existing >= total {
            return Ok(());
        }
        let start = if uses_range { existing } else { 0 };
        let stream = self.source.open(&self.entry.url, start, None)?;
        // Some servers send a page, or just the range, and call it the whole file.
        if let Some(size) = stream.whole_size.filter(|size| existing > 0 && *size < total) {
            return Err(ends_early(self.entry, size));
        }
        // A server that does not support ranges sends the archive from its start.
        let mut done = stream.start;
        // One byte more than expected is read, to notice an archive that is too long.
        let mut content = stream.content.take((total - done).saturating_add(1));
        let mut buffer = vec![0; BUFFER_SIZE];
        loop {
            let read = content.read(&mut buffer)?;
            if read == 0 {
                break;
            }
            let known = existing.saturating_sub(done).min(read as u64) as usize;
            done += read as u64;
            self.downloaded_bytes += read as u64;
            if done > total {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            file.write_all(&buffer[known..read])?;
            (self.events)(Event::Downloading { done, total });
        }
        if done < total {
            return Err(ends_early(self.entry, done));
        }
        Ok(())
    }
}

fn unpack_archive(entry: &PackageEntry, archive: impl Read + Seek, dir: &Path) -> Result<Manifest> {
    let mut package = open_verified(entry, archive)?;
    package.unpack(dir)?;
    Ok(package.manifest().clone())
}

/// Opens an archive, and checks its manifest and its unpacked size against the feed's entry.
fn open_verified<R: Read + Seek>(entry: &PackageEntry, archive: R) -> Result<Package<R>> {
    let package = Package::from_reader(entry.url.as_ref(), archive)?;
    if package.manifest_sha256() != entry.manifest_sha256 {
        return Err(mismatch(entry, "has another manifest than the feed gives"));
    }
    let files = &package.manifest().files;
    let unpacked_size = files.iter().try_fold(0u64, |sum, file| sum.checked_add(file.size));
    if unpacked_size.is_none_or(|size| size > entry.installed_size) {
        return Err(mismatch(entry, "would unpack to more than the feed says"));
    }
    Ok(package)
}

fn ends_early(entry: &PackageEntry, size: u64) -> io::Error {
    let PackageEntry { url, size: total, .. } = entry;
    io::Error::other(format!("{url} ends after {size} of its {total} bytes; try again later"))
}

fn mismatch(entry: &PackageEntry, problem: &'static str) -> Error {
    Error::Mismatch { file: entry.url.clone(), problem }
}
