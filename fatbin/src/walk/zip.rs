//! Zip archives and wheels. The directory is read as a stream, so twins by name are both seen.
//! The stable `ZipArchive` would hold all of it in memory, and keep one of each name.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use zip::read::{Config, ZipFileEntry};
use zip::result::ZipError;
use zip::unstable::read::ZipIterable;
use zip::{CompressionMethod, System};

use super::{About, Link, Visitor};
use crate::limits::MAX_PATH;
use crate::spool::Spool;
use crate::{Error, Region, Result};

pub fn walk(archive: Region, visitor: &mut Visitor) -> Result<()> {
    let damaged = |error: ZipError| match error {
        ZipError::Io(error) => Error::decoding(error, archive.len(), "the zip's directory"),
        error => {
            archive.error(archive.len(), format!("the zip's directory cannot be read ({error})"))
        }
    };
    let mut zip = ZipIterable::try_new(archive.buffered(), Config::default()).map_err(damaged)?;
    let mut taken = BTreeMap::new();
    for entry in zip.files().map_err(damaged)? {
        let entry = entry.map_err(damaged)?;
        visitor.count()?;
        let path = match entry.name() {
            Ok(name) => name.into_owned(),
            Err(_) => String::from_utf8_lossy(entry.name_raw()).into_owned(),
        };
        if entry.is_dir() && entry.size() == 0 {
            continue;
        }
        // For an archive from DOS or Windows, the library would make a mode up.
        let mode = Some(entry.external_attributes() >> 16)
            .filter(|&mode| mode != 0 && entry.system() == System::Unix);
        let about = About { path, mode: mode.map(|mode| mode & 0o7777), link: None };
        match stored(archive, &entry, &mut taken) {
            Ok(data) => member(about, &entry, data, visitor)?,
            Err(error) => visitor.plain(about, Err(error))?,
        }
    }
    Ok(())
}

/// A member's bytes in the archive. `taken` has the start and end of those before it.
fn stored<'a>(
    archive: Region<'a>,
    entry: &ZipFileEntry,
    taken: &mut BTreeMap<u64, u64>,
) -> Result<Region<'a>> {
    let start = entry.header_start();
    let header = archive.header::<30>(start, "the member's header")?;
    if !header.0.starts_with(b"PK\x03\x04") {
        return Err(archive.error(start, "the zip's directory points at no member"));
    }
    let offset = start + 30 + u64::from(header.u16(26)) + u64::from(header.u16(28));
    let data = archive.slice(offset, entry.compressed_size(), "the member")?;
    let end = offset + data.len();
    if taken.range(..end).next_back().is_some_and(|(_, &other_end)| other_end > start) {
        return Err(archive.error(start, "it overlaps another member"));
    }
    taken.insert(start, end);
    Ok(data)
}

fn member(about: About, entry: &ZipFileEntry, data: Region, visitor: &mut Visitor) -> Result<()> {
    let in_place = entry.compression() == CompressionMethod::STORE;
    let unsupported = |problem: &str| {
        let help = "unpack the archive with another tool, and give the folder";
        Err(Error::Unsupported { problem: problem.into(), help })
    };
    let stream: Box<dyn Read> = match entry.compression() {
        _ if entry.encrypted() => return visitor.plain(about, unsupported("it is encrypted")),
        CompressionMethod::STORE => Box::new(data.reader()),
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(data.buffered())),
        _ => return visitor.plain(about, unsupported("its compression is not deflate")),
    };
    let stream = Checked { stream: CrcReader::new(stream), crc: entry.crc32() };
    let spool = Spool::new(stream, entry.size(), visitor.budget);
    let content = if in_place { data } else { spool.region() };
    if !entry.is_symlink() {
        return visitor.checked(about, Ok(content), &|| spool.drain());
    }
    match content.head(MAX_PATH as u64 + 1) {
        Ok(target) => {
            let link = Some(Link::Symbolic(String::from_utf8_lossy(&target).into_owned()));
            visitor.link(About { link, ..about })
        }
        Err(error) => visitor.plain(about, Err(error)),
    }
}

/// A stream that fails at its end unless it had this checksum.
struct Checked<R> {
    stream: CrcReader<R>,
    crc: u32,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stream.read(buffer)? {
            0 if self.stream.crc().sum() != self.crc => Err(io::Error::other("wrong checksum")),
            count => Ok(count),
        }
    }
}
