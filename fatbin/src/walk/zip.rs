//! Visits the members of a zip archive or a wheel.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;

use super::zip_directory::{Directory, DirectoryEntry};
use super::{Link, MemberInfo, Visitor};
use crate::limits::MAX_PATH;
use crate::spool::Spool;
use crate::{Error, Region, Result};

const STORED: u16 = 0;
const DEFLATED: u16 = 8;

pub fn walk(archive: Region, visitor: &mut Visitor) -> Result<()> {
    let mut directory = Directory::find(archive)?;
    let mut used_ranges = BTreeMap::new();
    while let Some(entry) = directory.next_entry()? {
        visitor.count_entry()?;
        if entry.is_folder() {
            continue;
        }
        let info = MemberInfo { path: entry.path.clone(), mode: entry.permissions(), link: None };
        match stored_bytes(archive, &entry, &mut used_ranges) {
            Ok(data) => visit_member(info, &entry, data, visitor)?,
            Err(error) => visitor.visit(info, Err(error))?,
        }
    }
    Ok(())
}

/// A member's bytes as they are stored in the archive.
///
/// `used_ranges` maps the start of each earlier member to its end. Overlaps are refused, because
/// they would let a small archive expand the same bytes again and again.
fn stored_bytes<'a>(
    archive: Region<'a>,
    entry: &DirectoryEntry,
    used_ranges: &mut BTreeMap<u64, u64>,
) -> Result<Region<'a>> {
    let start = entry.header_offset;
    let header = archive.header::<30>(start, "the member's header")?;
    if !header.0.starts_with(b"PK\x03\x04") {
        return Err(archive.error(start, "the zip's directory points at no member"));
    }
    let name_size = u64::from(header.u16(26));
    let extra_size = u64::from(header.u16(28));
    let offset = start + 30 + name_size + extra_size;
    let data = archive.slice(offset, entry.compressed_size, "the member")?;
    let end = offset + data.len();
    if let Some((_, &previous_end)) = used_ranges.range(..end).next_back()
        && previous_end > start
    {
        return Err(archive.error(start, "it overlaps another member"));
    }
    used_ranges.insert(start, end);
    Ok(data)
}

fn visit_member(
    info: MemberInfo,
    entry: &DirectoryEntry,
    data: Region,
    visitor: &mut Visitor,
) -> Result<()> {
    if entry.is_encrypted {
        return visitor.visit(info, Err(unsupported("it is encrypted")));
    }
    let stream: Box<dyn Read> = match entry.method {
        STORED => Box::new(data.reader()),
        DEFLATED => Box::new(DeflateDecoder::new(data.buffered())),
        _ => return visitor.visit(info, Err(unsupported("its compression is not deflate"))),
    };
    let stream = CrcChecker { stream: CrcReader::new(stream), expected: entry.crc };
    let spool = Spool::new(stream, entry.size, visitor.budget);
    let content = if entry.method == STORED { data } else { spool.region() };
    if !entry.is_symlink() {
        return visitor.visit_with_check(info, Ok(content), &|| spool.drain());
    }
    match content.head(MAX_PATH as u64 + 1) {
        Ok(target) => {
            let link = Some(Link::Symbolic(String::from_utf8_lossy(&target).into_owned()));
            visitor.visit_link(MemberInfo { link, ..info })
        }
        Err(error) => visitor.visit(info, Err(error)),
    }
}

fn unsupported(problem: &str) -> Error {
    let help = "unpack the archive with another tool, and give the folder";
    Error::Unsupported { problem: problem.to_owned(), help }
}

/// A stream that fails at its end unless its bytes had the expected checksum.
struct CrcChecker<R> {
    stream: CrcReader<R>,
    expected: u32,
}

impl<R: Read> Read for CrcChecker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.stream.read(buffer)? {
            0 if self.stream.crc().sum() != self.expected => {
                Err(io::Error::other("wrong checksum"))
            }
            count => Ok(count),
        }
    }
}
