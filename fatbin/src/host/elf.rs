//! Reads the sections of 32-bit and 64-bit little-endian ELF files: host binaries, code objects and
//! cubins.

use std::io::Read;

use super::{Names, Section};
use crate::region::Header;
use crate::{Region, Result};

pub const MAGIC: &[u8] = b"\x7fELF";
pub const EM_CUDA: u16 = 190;
pub const EM_AMDGPU: u16 = 224;
pub const SHT_NOTE: u32 = 7;
pub const SHT_LLVM_OFFLOADING: u32 = 0x6fff_4c0b;
const SHT_NOBITS: u32 = 8;
const SHN_XINDEX: u64 = 0xffff;
const ET_REL: u16 = 1;

/// `e_machine`, if `head` is the start of a little-endian ELF file.
pub fn machine(head: &[u8]) -> Option<u16> {
    let bytes = head.get(18..20)?;
    let is_little_endian = head[5] == 1;
    if !head.starts_with(MAGIC) || !is_little_endian {
        return None;
    }
    Some(u16::from_le_bytes([bytes[0], bytes[1]]))
}

pub struct Elf<'a> {
    pub abi: u8,
    pub version: u32,
    pub flags: u32,
    pub relocatable: bool,
    file: Region<'a>,
    is_64_bit: bool,
    table: Region<'a>,
    names_index: u64,
}

struct SectionHeader {
    name: u32,
    kind: u32,
    offset: u64,
    size: u64,
    link: u32,
}

impl SectionHeader {
    fn size(is_64_bit: bool) -> u64 {
        if is_64_bit { 64 } else { 40 }
    }

    fn read(input: &mut impl Read, is_64_bit: bool) -> Result<Self> {
        let mut row = Header([0; 64]);
        input.read_exact(&mut row.0[..Self::size(is_64_bit) as usize])?;
        let (offset, size, link) = match is_64_bit {
            true => (row.u64(24), row.u64(32), row.u32(40)),
            false => (row.u32(16).into(), row.u32(20).into(), row.u32(24)),
        };
        Ok(Self { name: row.u32(0), kind: row.u32(4), offset, size, link })
    }
}

impl<'a> Elf<'a> {
    pub fn read(file: Region<'a>) -> Result<Self> {
        const WHAT: &str = "the ELF header";
        let start = file.header::<52>(0, WHAT)?;
        if !start.0.starts_with(MAGIC) || !matches!(start.0[4], 1 | 2) {
            return Err(file.error(0, "this is not an ELF header"));
        }
        let is_64_bit = start.0[4] == 2;
        let (offset, flags, counts) = match is_64_bit {
            true => (start.u64(40), start.u32(48), file.header::<4>(60, WHAT)?),
            false => (start.u32(32).into(), start.u32(36), file.header::<4>(48, WHAT)?),
        };
        let mut count = u64::from(counts.u16(0));
        let mut names_index = u64::from(counts.u16(2));
        if offset == 0 {
            count = 0;
        } else if count == 0 || names_index == SHN_XINDEX {
            // A number that is too large for the file's header is stored in the first section's
            // header.
            let first = super::table(file, offset, 1, SectionHeader::size(is_64_bit))?;
            let first = SectionHeader::read(&mut first.reader(), is_64_bit)?;
            if count == 0 {
                count = first.size;
            }
            if names_index == SHN_XINDEX {
                names_index = first.link.into();
            }
        }
        Ok(Self {
            abi: start.0[8],
            version: start.u32(20),
            flags,
            relocatable: start.u16(16) == ET_REL,
            file,
            is_64_bit,
            table: super::table(file, offset, count, SectionHeader::size(is_64_bit))?,
            names_index,
        })
    }

    /// The size of a file that other bytes follow. One of its two tables is the last thing in it.
    pub fn size(&self) -> Result<u64> {
        let header = self.file.header::<58>(0, "the ELF header")?;
        let (programs, entry_size, count) = match self.is_64_bit {
            true => (header.u64(32), header.u16(54), header.u16(56)),
            false => (header.u32(28).into(), header.u16(42), header.u16(44)),
        };
        let end_of_programs = programs.saturating_add(u64::from(entry_size) * u64::from(count));
        let end_of_sections = self.table.start() - self.file.start() + self.table.len();
        Ok(end_of_programs.max(end_of_sections))
    }

    pub fn has_sections(&self) -> bool {
        !self.table.is_empty()
    }

    /// The sections with bytes in the file that `wanted` picks by name and type.
    pub fn select(&self, wanted: impl Fn(&[u8], u32) -> bool) -> Result<Vec<Section<'a>>> {
        let mut sections = Vec::new();
        self.for_each_section(|name, row| {
            if row.kind == SHT_NOBITS || !wanted(name, row.kind) {
                return Ok(());
            }
            let what = format!("section {}", String::from_utf8_lossy(name));
            super::push(&mut sections, name, self.file.slice(row.offset, row.size, &what)?)
        })?;
        Ok(sections)
    }

    /// Whether `wanted` picks any section, with or without bytes in the file.
    pub fn has(&self, wanted: impl Fn(&[u8], u32) -> bool) -> Result<bool> {
        let mut any = false;
        self.for_each_section(|name, row| {
            any |= wanted(name, row.kind);
            Ok(())
        })?;
        Ok(any)
    }

    fn for_each_section(
        &self,
        mut visit: impl FnMut(&[u8], &SectionHeader) -> Result<()>,
    ) -> Result<()> {
        if !self.has_sections() {
            return Ok(());
        }
        let size = SectionHeader::size(self.is_64_bit);
        let row = self.table.slice(self.names_index * size, size, "the section of names")?;
        let row = SectionHeader::read(&mut row.reader(), self.is_64_bit)?;
        let names = Names::new(self.file.slice(row.offset, row.size, "the section names")?)?;
        let mut input = self.table.buffered();
        for _ in 0..self.table.len() / size {
            let row = SectionHeader::read(&mut input, self.is_64_bit)?;
            visit(&names.get(row.name.into())?, &row)?;
        }
        Ok(())
    }
}

/// Calls `visit` with the type and content of each note in a section.
pub fn notes<'a>(
    mut section: Region<'a>,
    mut visit: impl FnMut(u32, Region<'a>) -> Result<()>,
) -> Result<()> {
    while section.len() >= 12 {
        let note = section.header::<12>(0, "a note")?;
        // Every real note has an owner's name, so this is padding.
        if note.u32(0) == 0 {
            section = section.rest(12).after_zeros()?;
            continue;
        }
        let start = 12 + u64::from(note.u32(0)).next_multiple_of(4);
        let size = u64::from(note.u32(4));
        visit(note.u32(8), section.slice(start, size, "a note")?)?;
        section = section.rest(start + size.next_multiple_of(4));
    }
    Ok(())
}
