//! Tar archives, plain or in gzip.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use flate2::bufread::MultiGzDecoder;
use tar::{Archive, Entries, EntryType};

use super::{About, Link, Visitor, archive_kind};
use crate::spool::Spool;
use crate::{Error, Region, Result};

/// Bytes of headers before one member. The library holds them in memory, whatever they claim.
const MAX_HEADERS: u64 = 1 << 20;

pub fn walk(archive: Region, visitor: &mut Visitor) -> Result<()> {
    let allowance = Cell::new(0);
    let mut tar = Archive::new(Metered { stream: archive.reader(), allowance: &allowance });
    members(tar.entries_with_seek()?, Some(archive), &allowance, visitor)
}

pub fn walk_gzip(archive: Region, visitor: &mut Visitor) -> Result<()> {
    let damaged = |error| Error::decoding(error, 0, "the gzip stream");
    let mut stream = MultiGzDecoder::new(archive.buffered());
    let mut head = Vec::new();
    stream.by_ref().take(512).read_to_end(&mut head).map_err(damaged)?;
    if archive_kind(Region::from(&head))? != Some("tar") && head != [0; 512] {
        let problem = "it is compressed with gzip, but is not a tar archive".into();
        return Err(Error::Unsupported {
            problem,
            help: "expand it with gunzip, and give the result",
        });
    }
    let allowance = Cell::new(0);
    let mut tar = Archive::new(Metered { stream: head.chain(stream), allowance: &allowance });
    members(tar.entries()?, None, &allowance, visitor)?;
    // The checksum comes after the padding that ends the archive.
    allowance.set(MAX_HEADERS);
    let end = io::copy(&mut tar.into_inner(), &mut io::sink());
    end.map(drop).map_err(|error| Error::decoding(error, archive.len(), "the gzip stream"))
}

/// `plain` is the archive, if members can be read in place.
fn members<R: Read>(
    mut entries: Entries<R>,
    plain: Option<Region>,
    allowance: &Cell<u64>,
    visitor: &mut Visitor,
) -> Result<()> {
    let (mut offset, budget) = (0, visitor.budget);
    loop {
        allowance.set(MAX_HEADERS);
        let Some(entry) = entries.next() else { return Ok(()) };
        let entry = entry.map_err(|error| Error::decoding(error, offset, "the tar header"))?;
        visitor.count()?;
        budget.expand(MAX_HEADERS - allowance.replace(u64::MAX))?;

        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (path, kind) = (text(&entry.path_bytes()), entry.header().entry_type());
        let target = || text(&entry.link_name_bytes().unwrap_or_default());
        let link = match kind {
            EntryType::Symlink => Some(Link::Symbolic(target())),
            EntryType::Link => Some(Link::Hard(target())),
            _ => None,
        };
        let mode = entry.header().mode().ok().map(|mode| mode & 0o7777);
        let (start, size) = (entry.raw_file_position(), entry.size());
        offset = start.saturating_add(size);
        let about = About { path: path.clone(), mode, link };
        let spool = Spool::new(entry, size, budget);
        let in_place = plain.filter(|_| kind != EntryType::GNUSparse);
        let in_place = in_place.map(|archive| archive.slice(start, size, "the member"));
        let in_place = in_place.transpose().map_err(|error| error.within(&path))?;
        if about.link.is_some() {
            visitor.link(about)?;
        } else if matches!(kind, EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse)
        {
            visitor.plain(about, Ok(in_place.unwrap_or(spool.region())))?;
        }
        // The next header lies behind this member, so damage here ends the walk.
        if plain.is_none() {
            spool.drain().map_err(|error| error.within(&path))?;
        }
    }
}

/// A stream that fails once its allowance is used up.
struct Metered<'a, R> {
    stream: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64).ok_or_else(|| {
            let problem = format!("it has over {} MiB of tar headers in a row", MAX_HEADERS >> 20);
            io::Error::other(Error::Limit(problem))
        })?;
        self.allowance.set(left);
        Ok(count)
    }
}

impl<R: Seek> Seek for Metered<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.stream.seek(to)
    }
}
