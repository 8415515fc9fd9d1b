//! Gets a package's files: only the changed ones by range, or else the whole archive, with resume.

use std::collections::HashMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use fatship_feed_gen::Entry;
use fatship_packaging::{Digest, Manifest, Package};

use crate::source::Source;
use crate::{Error, Event, Result};

const FIRST_WINDOW: u64 = 32 << 10;
const MAX_WINDOW: u64 = 1 << 20;
/// An attempt that gets less than this has got nowhere, so that a trickle cannot earn retries for ever.
const PROGRESS: u64 = 64 << 10;

/// One package being fetched.
pub struct Download<'a> {
    pub source: &'a Source,
    pub entry: &'a Entry,
    pub events: &'a mut dyn FnMut(Event),
    /// Bytes of the archive that have come so far.
    pub bytes: u64,
}

impl Download<'_> {
    /// Unpacks the package into `dir`. `local` has files that are on this PC, and `part` keeps a partial archive.
    pub fn unpack(
        &mut self,
        dir: &Path,
        local: &HashMap<Digest, PathBuf>,
        part: &Path,
    ) -> Result<Manifest> {
        if !local.is_empty() && !part.exists() {
            match self.changed_files(dir, local) {
                Ok(Some(manifest)) => return Ok(manifest),
                // Whatever went wrong, the whole archive has a hash of its own to settle it.
                _ if dir.exists() => fs_err::remove_dir_all(dir)?,
                _ => {}
            }
        }
        self.whole(part)?;
        let unpacked = self
            .checked(Package::from_reader(
                self.entry.url.as_ref(),
                io::BufReader::new(fs_err::File::open(part)?),
            ))
            .and_then(|mut package| {
                package.unpack(dir)?;
                Ok(package.manifest().clone())
            });
        // After a full disk the archive is worth keeping; a damaged one is not.
        if !matches!(unpacked, Err(Error::Package(fatship_packaging::Error::Io(_)))) {
            fs_err::remove_file(part)?;
        }
        unpacked
    }

    fn checked<R: Read + Seek>(
        &self,
        package: fatship_packaging::Result<Package<R>>,
    ) -> Result<Package<R>> {
        check_manifest(self.entry, package?)
    }

    /// `None` if so much has changed that the whole archive, which can resume, is the better way.
    fn changed_files(
        &mut self,
        dir: &Path,
        local: &HashMap<Digest, PathBuf>,
    ) -> Result<Option<Manifest>> {
        let entry = self.entry;
        let ranges = Ranges { download: self, position: 0, start: 0, buffer: Vec::new() };
        let mut package = check_manifest(entry, Package::from_reader(entry.url.as_ref(), ranges)?)?;
        let changed: u64 = package
            .manifest()
            .files
            .iter()
            .filter(|file| !local.contains_key(&file.sha256))
            .map(|file| file.size)
            .sum();
        if changed > entry.installed_size / 2 {
            return Ok(None);
        }
        package.unpack_reusing(dir, |file| local.get(&file.sha256).cloned())?;
        Ok(Some(package.manifest().clone()))
    }

    fn whole(&mut self, part: &Path) -> Result<()> {
        fs_err::create_dir_all(part.with_file_name(""))?;
        // What an earlier run left may be damaged, which is no reason to refuse the package.
        for _ in 0..1 + usize::from(part.exists()) {
            let (source, mut furthest) = (self.source, 0);
            let fetched = source.retry(|progress| {
                let result = self.resume(part);
                let size = fs_err::metadata(part)?.len();
                *progress = size >= furthest + PROGRESS;
                furthest = furthest.max(size);
                result
            });
            match fetched {
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                    fs_err::remove_file(part)?;
                    return Err(self.mismatch("is longer than the feed says"));
                }
                result => result?,
            }
            if Digest::of_file(part)? == self.entry.sha256 {
                return Ok(());
            }
            fs_err::remove_file(part)?;
        }
        Err(self.mismatch("does not have the hash that the feed gives"))
    }

    fn resume(&mut self, part: &Path) -> io::Result<()> {
        let (mut file, total) =
            (fs_err::OpenOptions::new().write(true).create(true).open(part)?, self.entry.size);
        let mut done = file.metadata()?.len();
        if done >= total {
            return Ok(());
        }
        let stream = self.source.open(&self.entry.url, done, None)?;
        done = file.seek(SeekFrom::Start(stream.start))?;
        file.set_len(done)?;
        let (mut content, mut buffer) =
            (stream.content.take((total - done).saturating_add(1)), vec![0; 1 << 16]);
        loop {
            let read = content.read(&mut buffer)?;
            (done, self.bytes) = (done + read as u64, self.bytes + read as u64);
            match (read, done.cmp(&total)) {
                (_, std::cmp::Ordering::Greater) => return Err(io::ErrorKind::FileTooLarge.into()),
                (0, std::cmp::Ordering::Equal) => return Ok(()),
                (0, _) => {
                    return Err(io::Error::other(format!(
                        "{} ends after {done} of its {total} bytes; try again later",
                        self.entry.url
                    )));
                }
                _ => file.write_all(&buffer[..read])?,
            }
            (self.events)(Event::Downloading { done, total });
        }
    }

    fn mismatch(&self, problem: &'static str) -> Error {
        Error::Mismatch { file: self.entry.url.clone(), problem }
    }
}

/// Refuses a package whose manifest is not the one that the feed vouches for.
fn check_manifest<R: Read + Seek>(entry: &Entry, package: Package<R>) -> Result<Package<R>> {
    let size =
        package.manifest().files.iter().try_fold(0u64, |sum, file| sum.checked_add(file.size));
    let problem = match package.manifest_sha256() == entry.manifest_sha256 {
        false => "has another manifest than the feed gives",
        true if size.is_none_or(|size| size > entry.installed_size) => {
            "would unpack to more than the feed says"
        }
        true => return Ok(package),
    };
    Err(Error::Mismatch { file: entry.url.clone(), problem })
}

/// The archive as a file that can be read anywhere, through range requests.
struct Ranges<'a, 'b> {
    download: &'a mut Download<'b>,
    position: u64,
    /// Where `buffer` starts.
    start: u64,
    buffer: Vec<u8>,
}

impl Ranges<'_, '_> {
    fn fill(&mut self) -> io::Result<()> {
        let Download { source, entry, events, bytes } = &mut *self.download;
        // A window that doubles while reading goes straight on wastes little on small files and is quick on large ones.
        let onward =
            !self.buffer.is_empty() && self.position == self.start + self.buffer.len() as u64;
        let window = if onward {
            (2 * self.buffer.len() as u64).clamp(FIRST_WINDOW, MAX_WINDOW)
        } else {
            FIRST_WINDOW
        };
        let start = self.position.min(entry.size.saturating_sub(FIRST_WINDOW));
        let end = entry.size.min(start + window);
        if *bytes > entry.size + 4 * MAX_WINDOW {
            return Err(io::Error::other("the ranges come to more than the archive"));
        }
        let mut buffer = vec![0; (end - start) as usize];
        source.retry(|_| match source.open(&entry.url, start, Some(end))? {
            mut stream if stream.partial => stream.content.read_exact(&mut buffer),
            _ => Err(io::ErrorKind::Unsupported.into()),
        })?;
        *bytes += end - start;
        events(Event::DownloadingChanges { done: *bytes });
        (self.start, self.buffer) = (start, buffer);
        Ok(())
    }
}

impl Read for Ranges<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.download.entry.size || out.is_empty() {
            return Ok(0);
        }
        if !(self.start..self.start + self.buffer.len() as u64).contains(&self.position) {
            self.fill()?;
        }
        let read = (&self.buffer[(self.position - self.start) as usize..]).read(out)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Ranges<'_, '_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => self.download.entry.size.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
