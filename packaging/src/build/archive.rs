//! Writes a package's zip archive. Its bytes depend only on the manifest and the files' content.
//!
//! The container is written here because no zip crate takes a member that was deflated in parallel.

use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use super::deflate::{self, Content};
use crate::{File, Manifest};

/// A member with at least this size or offset gets 64-bit fields. The margin below 4 GiB leaves
/// room for data that deflate makes larger.
const ZIP64_THRESHOLD: u64 = 0xf000_0000;
/// The value of a 32-bit field whose real value is in the Zip64 record.
const SEE_ZIP64: u32 = u32::MAX;
const ZIP64_END_MAGIC: u32 = 0x0606_4b50;
const ZIP64_LOCATOR_MAGIC: u32 = 0x0706_4b50;
const END_MAGIC: u32 = 0x0605_4b50;
const LOCAL_HEADER_MAGIC: u32 = 0x0403_4b50;
const CENTRAL_HEADER_MAGIC: u32 = 0x0201_4b50;
const MADE_BY_UNIX: u16 = 3 << 8 | 45;
const UTF8_NAMES: u16 = 1 << 11;
const DEFLATE: u16 = 8;
/// Midnight on 1 January 1980, the earliest time that a zip can hold.
const TIME_AND_DATE: u32 = 0x21 << 16;

/// Joins the little-endian bytes of integers of any widths.
macro_rules! fields {
    ($($value:expr),+) => { [$(&$value.to_le_bytes()[..]),+].concat() };
}

struct ZipMember<'a> {
    name: &'a str,
    mode: u32,
    size: u64,
    offset: u64,
    packed: u64,
    crc: u32,
}

/// Archives the manifest and then the files that it lists, which are in `dir`.
pub fn write_archive(manifest: &Manifest, dir: &Path, out: impl Write + Seek) -> io::Result<()> {
    write_zip((Manifest::PATH, &serde_json::to_vec_pretty(manifest)?), &manifest.files, dir, out)
}

/// Archives a first member, given by name and content, and then these files of `dir`.
pub fn write_zip(
    first: (&str, &[u8]),
    files: &[File],
    dir: &Path,
    out: impl Write + Seek,
) -> io::Result<()> {
    let (first_name, first_bytes) = first;
    let mut all = vec![(first_name, false, Content::Bytes(first_bytes))];
    for file in files {
        all.push((&file.path, file.executable, Content::File(dir.join(&file.path), file.size)));
    }

    let mut out = BufWriter::with_capacity(1 << 18, out);
    let mut members = Vec::new();
    deflate::in_order(all.iter().map(|(.., content)| content), |next| {
        for (name, executable, content) in &all {
            let mode = if *executable { 0o100_755 } else { 0o100_644 };
            let mut member = ZipMember {
                name,
                mode,
                size: content.size(),
                offset: out.stream_position()?,
                packed: 0,
                crc: 0,
            };
            // The header is written again once the compressed size and the checksum are known.
            out.write_all(&member.local_header())?;
            (member.packed, member.crc) = next(&mut out)?;
            out.seek(SeekFrom::Start(member.offset))?;
            out.write_all(&member.local_header())?;
            out.seek(SeekFrom::End(0))?;
            members.push(member);
        }
        Ok(())
    })?;

    write_directory(&members, &mut out)?;
    out.flush()
}

/// Writes the central directory and the records that end the archive.
fn write_directory(members: &[ZipMember], out: &mut (impl Write + Seek)) -> io::Result<()> {
    let start = out.stream_position()?;
    for member in members {
        out.write_all(&member.central_header())?;
    }
    let end = out.stream_position()?;
    let count = members.len() as u64;
    if end >= u64::from(SEE_ZIP64) || count >= u64::from(u16::MAX) {
        out.write_all(&fields![
            ZIP64_END_MAGIC,
            44u64,
            MADE_BY_UNIX,
            45u16,
            0u32,
            0u32,
            count,
            count,
            end - start,
            start
        ])?;
        out.write_all(&fields![ZIP64_LOCATOR_MAGIC, 0u32, end, 1u32])?;
    }
    let count = u16::try_from(count).unwrap_or(u16::MAX);
    out.write_all(&fields![
        END_MAGIC,
        0u32,
        count,
        count,
        to_u32_field(end - start),
        to_u32_field(start),
        0u16
    ])
}

fn to_u32_field(value: u64) -> u32 {
    u32::try_from(value).unwrap_or(SEE_ZIP64)
}

impl ZipMember<'_> {
    fn needs_zip64(&self) -> bool {
        self.size >= ZIP64_THRESHOLD || self.offset >= ZIP64_THRESHOLD
    }

    /// The fields that the local and the central header share, and the extra field, which holds
    /// `zip64_values` if the member needs them.
    fn shared(&self, zip64_values: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let (version, packed, size, extra) = match self.needs_zip64() {
            true => (
                45u16,
                SEE_ZIP64,
                SEE_ZIP64,
                [&fields![1u16, zip64_values.len() as u16], zip64_values].concat(),
            ),
            false => (20, to_u32_field(self.packed), to_u32_field(self.size), Vec::new()),
        };
        let lengths = (self.name.len() as u16, extra.len() as u16);
        (
            fields![
                version,
                UTF8_NAMES,
                DEFLATE,
                TIME_AND_DATE,
                self.crc,
                packed,
                size,
                lengths.0,
                lengths.1
            ],
            extra,
        )
    }

    fn local_header(&self) -> Vec<u8> {
        let (shared, extra) = self.shared(&fields![self.size, self.packed]);
        [&fields![LOCAL_HEADER_MAGIC], &shared, self.name.as_bytes(), &extra].concat()
    }

    fn central_header(&self) -> Vec<u8> {
        let (shared, extra) = self.shared(&fields![self.size, self.packed, self.offset]);
        let offset = if self.needs_zip64() { SEE_ZIP64 } else { to_u32_field(self.offset) };
        // No comment, disk 0, and no internal attributes.
        let rest = fields![0u16, 0u16, 0u16, self.mode << 16, offset];
        [&fields![CENTRAL_HEADER_MAGIC, MADE_BY_UNIX], &shared, &rest, self.name.as_bytes(), &extra]
            .concat()
    }
}
