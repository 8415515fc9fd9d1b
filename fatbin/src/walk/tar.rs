//! Visits the members of a tar archive, which may be compressed with gzip.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use flate2::bufread::MultiGzDecoder;
use tar::{Archive, Entries, EntryType};

use super::{Container, Link, MemberInfo, Visitor, archive_format};
use crate::spool::Spool;
use crate::{Error, Region, Result};

/// The most bytes of headers before one member. The `tar` crate holds them in memory, whatever size
/// they claim.
const MAX_HEADERS: u64 = 1 << 20;

pub fn walk(archive: Region, visitor: &mut Visitor) -> Result<()> {
    let allowance = Cell::new(0);
    let mut tar = Archive::new(LimitedReader { stream: archive.reader(), allowance: &allowance });
    members(tar.entries_with_seek()?, Some(archive), &allowance, visitor)
}

pub fn walk_gzip(archive: Region, visitor: &mut Visitor) -> Result<()> {
    let damaged = |error| Error::decoding(error, 0, "the gzip stream");
    let mut stream = MultiGzDecoder::new(archive.buffered());
    let mut head = Vec::new();
    stream.by_ref().take(512).read_to_end(&mut head).map_err(damaged)?;
    let is_tar = matches!(archive_format(Region::from(&head))?, Some((_, Container::Tar)));
    let is_empty_tar = head == [0; 512];
    if !is_tar && !is_empty_tar {
        let problem = "it is compressed with gzip, but is not a tar archive".into();
        return Err(Error::Unsupported {
            problem,
            help: "expand it with gunzip, and give the result",
        });
    }
    let allowance = Cell::new(0);
    let mut tar = Archive::new(LimitedReader { stream: head.chain(stream), allowance: &allowance });
    members(tar.entries()?, None, &allowance, visitor)?;
    // The checksum comes after the padding that ends the archive.
    allowance.set(MAX_HEADERS);
    let end = io::copy(&mut tar.into_inner(), &mut io::sink());
    end.map(drop).map_err(|error| Error::decoding(error, archive.len(), "the gzip stream"))
}

/// Visits the entries. `plain` is the archive if it is not compressed, so that members can be read
/// in place.
fn members<R: Read>(
    mut entries: Entries<R>,
    plain: Option<Region>,
    allowance: &Cell<u64>,
    visitor: &mut Visitor,
) -> Result<()> {
    let mut offset = 0;
    let budget = visitor.budget;
    loop {
        allowance.set(MAX_HEADERS);
        let Some(entry) = entries.next() else { return Ok(()) };
        let entry = entry.map_err(|error| Error::decoding(error, offset, "the tar header"))?;
        visitor.count_entry()?;
        let header_bytes = MAX_HEADERS - allowance.get();
        budget.charge_expansion(header_bytes)?;
        // The member's data is limited by the budget instead.
        allowance.set(u64::MAX);

        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let path = text(&entry.path_bytes());
        let kind = entry.header().entry_type();
        let target = || text(&entry.link_name_bytes().unwrap_or_default());
        let link = match kind {
            EntryType::Symlink => Some(Link::Symbolic(target())),
            EntryType::Link => Some(Link::Hard(target())),
            _ => None,
        };
        let mode = entry.header().mode().ok().map(|mode| mode & 0o7777);
        let start = entry.raw_file_position();
        let size = entry.size();
        offset = start.saturating_add(size);
        let info = MemberInfo { path: path.clone(), mode, link };
        let spool = Spool::new(entry, size, budget);
        let mut in_place = None;
        if let Some(archive) = plain
            && kind != EntryType::GNUSparse
        {
            let data = archive.slice(start, size, "the member");
            in_place = Some(data.map_err(|error| error.within(&path))?);
        }
        if info.link.is_some() {
            visitor.visit_link(info)?;
        } else if matches!(kind, EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse)
        {
            visitor.visit(info, Ok(in_place.unwrap_or(spool.region())))?;
        }
        // The next header comes after this member's data, so damage here ends the walk.
        if plain.is_none() {
            spool.drain().map_err(|error| error.within(&path))?;
        }
    }
}

/// A stream that fails once its allowance is used up.
struct LimitedReader<'a, R> {
    stream: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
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

impl<R: Seek> Seek for LimitedReader<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.stream.seek(to)
    }
}
