//! Reads a zip's central directory, one entry at a time.
//!
//! The `zip` crate's stable API does not fit here. It holds the whole directory in memory, and
//! keeps only one of two members with the same name, which the audit must report.

use std::io::{BufReader, Read};

use flate2::Crc;

use crate::region::Header;
use crate::{Error, Reader, Region, Result};

const WHAT: &str = "the zip's directory";

const ENTRY_MAGIC: &[u8] = b"PK\x01\x02";
const ENTRY_SIZE: usize = 46;
const END_MAGIC: &[u8] = b"PK\x05\x06";
const END_SIZE: usize = 22;
const ZIP64_END_MAGIC: &[u8] = b"PK\x06\x06";
const ZIP64_END_SIZE: usize = 56;
const ZIP64_LOCATOR_MAGIC: &[u8] = b"PK\x06\x07";
const ZIP64_LOCATOR_SIZE: usize = 20;

const ZIP64_FIELD: u16 = 0x0001;
const UNICODE_PATH_FIELD: u16 = 0x7075;

const MADE_ON_DOS: u8 = 0;
const MADE_ON_UNIX: u8 = 3;

/// The upper half of code page 437, which is the format's encoding for names that are not UTF-8.
const CP437: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»\
    ░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀\
    αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";

/// What the directory says about one member.
pub struct DirectoryEntry {
    pub path: String,
    /// The offset of the member's local header in the archive.
    pub header_offset: u64,
    pub size: u64,
    pub compressed_size: u64,
    pub method: u16,
    pub crc: u32,
    pub is_encrypted: bool,
    made_on: u8,
    /// The Unix file type and permissions, or 0.
    mode: u32,
}

impl DirectoryEntry {
    pub fn is_folder(&self) -> bool {
        self.path.ends_with(['/', '\\']) && self.size == 0
    }

    pub fn is_symlink(&self) -> bool {
        const S_IFLNK: u32 = 0o120_000;
        self.made_on != MADE_ON_DOS && self.mode & S_IFLNK == S_IFLNK
    }

    /// The Unix permissions. An archive that was made on another system has none.
    pub fn permissions(&self) -> Option<u32> {
        (self.made_on == MADE_ON_UNIX && self.mode != 0).then_some(self.mode & 0o7777)
    }

    /// Takes the 64-bit value of each field that was too large for its 32 bits.
    fn apply_zip64_field(&mut self, mut values: &[u8]) -> Option<()> {
        for field in [&mut self.size, &mut self.compressed_size, &mut self.header_offset] {
            if *field == u64::from(u32::MAX) {
                let (value, rest) = values.split_first_chunk()?;
                *field = u64::from_le_bytes(*value);
                values = rest;
            }
        }
        Some(())
    }
}

/// The entries of a directory that have not been read yet.
pub struct Directory<'a> {
    archive: Region<'a>,
    input: BufReader<Reader<'a>>,
    remaining: u64,
    /// The size of any data in front of the archive, which its offsets do not count.
    prefix: u64,
}

/// What the record at the end of an archive says about the directory.
struct EndRecord {
    /// Where the record itself is.
    position: u64,
    count: u64,
    directory_size: u64,
    directory_offset: u64,
    spans_disks: bool,
}

impl<'a> Directory<'a> {
    /// Finds the directory by the end record, which only a comment of up to 64 KiB may follow.
    pub fn find(archive: Region<'a>) -> Result<Self> {
        let tail_size = END_SIZE as u64 + u64::from(u16::MAX);
        let tail_start = archive.len().saturating_sub(tail_size);
        let tail = archive.rest(tail_start).head(tail_size)?;
        // The comment may hold the magic too, so each match is tried, from the last to the first.
        for (index, bytes) in tail.windows(END_SIZE).enumerate().rev() {
            if bytes.starts_with(END_MAGIC)
                && let Some(end) = EndRecord::read(archive, tail_start + index as u64)?
                && let Some(start) = end.directory_start(archive)
            {
                return Self::open(archive, &end, start);
            }
        }
        Err(damaged(archive, "no end record leads to it"))
    }

    fn open(archive: Region<'a>, end: &EndRecord, start: u64) -> Result<Self> {
        if end.spans_disks {
            return Err(damaged(archive, "the archive is split into several files"));
        }
        let room = end.directory_size.min(end.position - start);
        if end.count > room / ENTRY_SIZE as u64 {
            return Err(damaged(archive, "it claims more entries than it has room for"));
        }
        let input = archive.rest(start).buffered();
        Ok(Self { archive, input, remaining: end.count, prefix: start - end.directory_offset })
    }

    pub fn next_entry(&mut self) -> Result<Option<DirectoryEntry>> {
        if self.remaining == 0 {
            return Ok(None);
        }
        self.remaining -= 1;
        let mut header = Header([0; ENTRY_SIZE]);
        self.fill(&mut header.0)?;
        if !header.0.starts_with(ENTRY_MAGIC) {
            return Err(damaged(self.archive, "an entry has no signature"));
        }
        let name = self.read_bytes(header.u16(28))?;
        let extra_fields = self.read_bytes(header.u16(30))?;
        let _comment = self.read_bytes(header.u16(32))?;

        let mut entry = DirectoryEntry {
            path: decode_name(&name),
            made_on: header.0[5],
            is_encrypted: header.u16(8) & 1 != 0,
            method: header.u16(10),
            crc: header.u32(16),
            compressed_size: header.u32(20).into(),
            size: header.u32(24).into(),
            mode: header.u32(38) >> 16,
            header_offset: header.u32(42).into(),
        };
        let mut rest = extra_fields.as_slice();
        while let Some((id, data)) = take_extra_field(&mut rest) {
            if id == ZIP64_FIELD && entry.apply_zip64_field(data).is_none() {
                return Err(damaged(self.archive, "an entry's 64-bit sizes are cut short"));
            }
            if id == UNICODE_PATH_FIELD
                && let Some(path) = unicode_path(data, &name)
            {
                entry.path = path.to_owned();
            }
        }
        entry.header_offset = entry.header_offset.saturating_add(self.prefix);
        Ok(Some(entry))
    }

    fn read_bytes(&mut self, count: u16) -> Result<Vec<u8>> {
        let mut bytes = vec![0; count.into()];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        let offset = self.archive.len();
        self.input.read_exact(buffer).map_err(|error| Error::decoding(error, offset, WHAT))
    }
}

impl EndRecord {
    /// Reads the record at `position`, or the Zip64 record that it stands for. Returns `None` if
    /// the bytes there cannot be an end record.
    fn read(archive: Region, position: u64) -> Result<Option<Self>> {
        let record = archive.header::<END_SIZE>(position, WHAT)?;
        let comment_end = position + END_SIZE as u64 + u64::from(record.u16(20));
        if comment_end > archive.len() {
            return Ok(None);
        }
        if let Some(zip64) = Self::read_zip64(archive, position)? {
            return Ok(Some(zip64));
        }
        Ok(Some(Self {
            position,
            spans_disks: record.u16(4) != 0
                || record.u16(6) != 0
                || record.u16(8) != record.u16(10),
            count: record.u16(10).into(),
            directory_size: record.u32(12).into(),
            directory_offset: record.u32(16).into(),
        }))
    }

    /// Reads the Zip64 record, if a locator for one stands in front of the plain record.
    fn read_zip64(archive: Region, plain_position: u64) -> Result<Option<Self>> {
        let Some(locator_position) = plain_position.checked_sub(ZIP64_LOCATOR_SIZE as u64) else {
            return Ok(None);
        };
        let locator = archive.header::<ZIP64_LOCATOR_SIZE>(locator_position, WHAT)?;
        if !locator.0.starts_with(ZIP64_LOCATOR_MAGIC) {
            return Ok(None);
        }
        // With data in front of the archive, the locator's offset is wrong. The record is then
        // looked for in its usual place, right before the locator.
        let usual_position = locator_position.saturating_sub(ZIP64_END_SIZE as u64);
        for position in [usual_position, locator.u64(8)] {
            if position <= usual_position && archive.rest(position).starts_with(ZIP64_END_MAGIC) {
                let record = archive.header::<ZIP64_END_SIZE>(position, WHAT)?;
                return Ok(Some(Self {
                    position,
                    spans_disks: record.u32(16) != 0
                        || record.u32(20) != 0
                        || record.u64(24) != record.u64(32),
                    count: record.u64(32),
                    directory_size: record.u64(40),
                    directory_offset: record.u64(48),
                }));
            }
        }
        Ok(None)
    }

    /// Where the directory starts: right before this record, or else at the offset that it gives.
    fn directory_start(&self, archive: Region) -> Option<u64> {
        let before_record = self.position.saturating_sub(self.directory_size);
        let possible = self.directory_offset..=self.position;
        [before_record, self.directory_offset].into_iter().find(|start| {
            possible.contains(start)
                && (self.count == 0 || archive.rest(*start).starts_with(ENTRY_MAGIC))
        })
    }
}

fn damaged(archive: Region, reason: &str) -> Error {
    archive.error(archive.len(), format!("{WHAT} cannot be read ({reason})"))
}

/// Takes the next extra field's id and data off the front of `fields`.
fn take_extra_field<'a>(fields: &mut &'a [u8]) -> Option<(u16, &'a [u8])> {
    let (header, rest) = fields.split_first_chunk::<4>()?;
    let header = Header(*header);
    let (data, rest) = rest.split_at_checked(header.u16(2).into())?;
    *fields = rest;
    Some((header.u16(0), data))
}

/// The name in an Info-ZIP Unicode path field. It counts only if the field has the checksum of the
/// entry's own name, since a tool that renames a member may leave the field behind.
fn unicode_path<'a>(field: &'a [u8], entry_name: &[u8]) -> Option<&'a str> {
    let (version_and_checksum, path) = field.split_first_chunk::<5>()?;
    let mut checksum = Crc::new();
    checksum.update(entry_name);
    if Header(*version_and_checksum).u32(1) != checksum.sum() {
        return None;
    }
    str::from_utf8(path).ok()
}

/// Many tools write UTF-8 without setting the flag for it, so the flag is not consulted.
fn decode_name(name: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(name) {
        return text.to_owned();
    }
    let ascii = (0..128u8).map(char::from);
    let code_page: Vec<char> = ascii.chain(CP437.chars()).collect();
    name.iter().map(|&byte| code_page[usize::from(byte)]).collect()
}
