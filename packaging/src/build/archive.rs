//! Writes the zip. Its bytes depend on the manifest and the files' content alone.
//!
//! The container is written here because no zip crate takes a member that was deflated in parallel.

use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use super::deflate::{self, Content};
use crate::{File, Manifest};

/// From here a member gets 64-bit sizes, with room for data that deflate makes larger.
const LARGE: u64 = 0xf000_0000;
/// In a 32-bit field: see the 64-bit one.
const ELSEWHERE: u32 = u32::MAX;
const MADE_BY_UNIX: u16 = 3 << 8 | 45;
const UTF8_NAMES: u16 = 1 << 11;
const DEFLATE: u16 = 8;
/// Midnight on 1 January 1980, the earliest time that a zip can hold.
const TIME_AND_DATE: u32 = 0x21 << 16;

/// Little-endian integers of any widths, joined.
macro_rules! fields {
    ($($value:expr),+) => { [$(&$value.to_le_bytes()[..]),+].concat() };
}

struct Member<'a> {
    name: &'a str,
    mode: u32,
    size: u64,
    offset: u64,
    packed: u64,
    crc: u32,
}

/// Archives the manifest, first, and the files that it lists, which are in `dir`.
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
    let files = files
        .iter()
        .map(|file| (&*file.path, file.executable, Content::File(dir.join(&file.path), file.size)));
    let all: Vec<_> =
        [(first.0, false, Content::Bytes(first.1))].into_iter().chain(files).collect();

    let mut out = BufWriter::with_capacity(1 << 18, out);
    let mut members = Vec::new();
    deflate::in_order(all.iter().map(|(.., content)| content), |next| {
        for (name, executable, content) in &all {
            let mode = if *executable { 0o100_755 } else { 0o100_644 };
            let mut member = Member {
                name,
                mode,
                size: content.size(),
                offset: out.stream_position()?,
                packed: 0,
                crc: 0,
            };
            out.write_all(&member.local_header())?;
            (member.packed, member.crc) = next(&mut out)?;
            out.seek(SeekFrom::Start(member.offset))?;
            out.write_all(&member.local_header())?;
            out.seek(SeekFrom::End(0))?;
            members.push(member);
        }
        Ok(())
    })?;

    let start = out.stream_position()?;
    members.iter().try_for_each(|member| out.write_all(&member.central_header()))?;
    let (end, count) = (out.stream_position()?, members.len() as u64);
    if end >= u64::from(ELSEWHERE) || count >= u64::from(u16::MAX) {
        out.write_all(&fields![
            0x0606_4b50u32,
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
        out.write_all(&fields![0x0706_4b50u32, 0u32, end, 1u32])?;
    }
    let count = u16::try_from(count).unwrap_or(u16::MAX);
    out.write_all(&fields![
        0x0605_4b50u32,
        0u32,
        count,
        count,
        narrow(end - start),
        narrow(start),
        0u16
    ])?;
    out.flush()
}

fn narrow(value: u64) -> u32 {
    u32::try_from(value).unwrap_or(ELSEWHERE)
}

impl Member<'_> {
    fn is_wide(&self) -> bool {
        self.size >= LARGE || self.offset >= LARGE
    }

    /// The fields that both headers have, and the extra field that holds `wide` if it is needed.
    fn shared(&self, wide: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let (version, packed, size, extra) = match self.is_wide() {
            true => {
                (45u16, ELSEWHERE, ELSEWHERE, [&fields![1u16, wide.len() as u16], wide].concat())
            }
            false => (20, narrow(self.packed), narrow(self.size), Vec::new()),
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
        [&fields![0x0403_4b50u32], &shared, self.name.as_bytes(), &extra].concat()
    }

    fn central_header(&self) -> Vec<u8> {
        let (shared, extra) = self.shared(&fields![self.size, self.packed, self.offset]);
        let offset = if self.is_wide() { ELSEWHERE } else { narrow(self.offset) };
        // No comment, disk 0, and no internal attributes.
        let rest = fields![0u16, 0u16, 0u16, self.mode << 16, offset];
        [&fields![0x0201_4b50u32, MADE_BY_UNIX], &shared, &rest, self.name.as_bytes(), &extra]
            .concat()
    }
}
