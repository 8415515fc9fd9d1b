//! Windows programs and libraries (PE) and objects (COFF, also with `/bigobj`).

use std::io::Read;

use super::{Names, Section};
use crate::region::{Header, until_nul};
use crate::{Region, Result};

/// x86, x86-64 and ARM64.
const MACHINES: [u16; 3] = [0x14c, 0x8664, 0xaa64];
/// The start of the class ID that marks a big object.
const BIG_OBJECT: u64 = 0x4ba9_baee_d1ba_a1c7;
const IMAGE_FILE_DLL: u16 = 0x2000;
const SECTION_HEADER_SIZE: u64 = 40;

pub struct Coff<'a> {
    /// Whether it is an object, and not a linked file.
    pub relocatable: bool,
    /// Whether it is a linked file, and not a DLL.
    pub is_program: bool,
    file: Region<'a>,
    table: Region<'a>,
    /// Where the table of long names is.
    strings: u64,
}

impl<'a> Coff<'a> {
    /// Reads the headers. A file of another kind gives `None`.
    pub fn read(file: Region<'a>) -> Result<Option<Self>> {
        if file.len() < 64 {
            return Ok(None);
        }
        let start = file.header::<64>(0, "the header")?;
        // The table of long names follows the symbol table.
        let strings = |symbols: u32, count: u32, size| u64::from(symbols) + u64::from(count) * size;
        if start.0.starts_with(b"MZ") {
            let at = u64::from(start.u32(60));
            // A text file can start with "MZ" too, but its offset then points far past its end.
            if at > file.len().max(4096) {
                return Ok(None);
            }
            let header = file.header::<24>(at, "the PE header")?;
            if !header.0.starts_with(b"PE\0\0") {
                return Ok(None);
            }
            let offset = at + 24 + u64::from(header.u16(20));
            let table = super::table(file, offset, header.u16(6).into(), SECTION_HEADER_SIZE)?;
            let strings = strings(header.u32(12), header.u32(16), 18);
            let is_program = header.u16(22) & IMAGE_FILE_DLL == 0;
            return Ok(Some(Self { relocatable: false, is_program, file, table, strings }));
        }
        if start.u32(0) == 0xffff_0000 && start.u64(12) == BIG_OBJECT {
            let table = super::table(file, 56, start.u32(44).into(), SECTION_HEADER_SIZE)?;
            let strings = strings(start.u32(48), start.u32(52), 20);
            return Ok(Some(Self { relocatable: true, is_program: false, file, table, strings }));
        }
        // A plain object has no magic number, so it is recognised by its machine, its lack of an
        // optional header, and the start of its first section's name.
        let named = matches!(start.0[20], b'.' | b'/' | b'_');
        if !MACHINES.contains(&start.u16(0)) || start.u16(16) != 0 || !named {
            return Ok(None);
        }
        let table = super::table(file, 20, start.u16(2).into(), SECTION_HEADER_SIZE)?;
        let strings = strings(start.u32(8), start.u32(12), 18);
        Ok(Some(Self { relocatable: true, is_program: false, file, table, strings }))
    }

    /// The sections with bytes in the file that `wanted` picks by name.
    pub fn select(&self, wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<Section<'a>>> {
        let mut sections = Vec::new();
        let mut names = None;
        let mut input = self.table.buffered();
        for _ in 0..self.table.len() / SECTION_HEADER_SIZE {
            let mut row = Header([0; SECTION_HEADER_SIZE as usize]);
            input.read_exact(&mut row.0)?;
            let virtual_size = row.u32(8);
            let raw_size = row.u32(16);
            let offset = row.u32(20);
            if offset == 0 || raw_size == 0 {
                continue;
            }
            let mut name = until_nul(&row.0[..8]).to_vec();
            if self.strings > 0
                && let Some(at) = long_name(&name)
            {
                let names = match &mut names {
                    Some(names) => names,
                    None => names.insert(self.names()?),
                };
                name = names.get(at)?;
            }
            // In a linked file the raw size is rounded up.
            let padded = !self.relocatable && virtual_size > 0;
            let size = if padded { raw_size.min(virtual_size) } else { raw_size };
            // Unwanted sections are checked too, because that is how a truncated file is noticed.
            let what = format!("section {}", String::from_utf8_lossy(&name));
            let data = self.file.slice(offset.into(), size.into(), &what)?;
            if wanted(&name) {
                super::push(&mut sections, &name, data)?;
            }
        }
        Ok(sections)
    }

    fn names(&self) -> Result<Names<'a>> {
        const WHAT: &str = "the table of section names";
        let size = self.file.header::<4>(self.strings, WHAT)?.u32(0);
        Names::new(self.file.slice(self.strings, size.into(), WHAT)?)
    }
}

/// The offset of a long name in the string table. It is written as `/123`, or as `//` and base 64
/// if the decimal number does not fit.
fn long_name(name: &[u8]) -> Option<u64> {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    match name {
        [b'/', b'/', digits @ ..] => digits.iter().try_fold(0, |number, digit| {
            Some(number * 64 + DIGITS.iter().position(|known| known == digit)? as u64)
        }),
        [b'/', digits @ ..] => str::from_utf8(digits).ok()?.parse().ok(),
        _ => None,
    }
}
