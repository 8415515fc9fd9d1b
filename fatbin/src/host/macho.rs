//! Reads the sections of Mach-O files for Apple silicon.

use super::Section;
use crate::region::until_nul;
use crate::{Region, Result};

const MAGIC: &[u8] = &[0xcf, 0xfa, 0xed, 0xfe];
const UNIVERSAL_MAGIC: &[u8] = &[0xca, 0xfe, 0xba, 0xbe];
const ARM64: u32 = 0x0100_000c;
/// A Java class has the magic of a universal binary, and a version of at least 45 in place of the
/// number of CPUs.
const MAX_CPUS: u32 = 30;
const LC_SEGMENT_64: u32 = 0x19;
const SEGMENT_SIZE: u64 = 72;
const SECTION_SIZE: u64 = 80;

/// The sections that have bytes in the file. Returns `None` if it is not such a Mach-O file.
pub fn sections(file: Region<'_>) -> Result<Option<Vec<Section<'_>>>> {
    let Some(file) = arm64_part(file)? else { return Ok(None) };
    let header = file.header::<32>(0, "the Mach-O header")?;
    let mut commands = file.slice(32, header.u32(20).into(), "the load commands")?;
    let mut sections = Vec::new();
    for _ in 0..header.u16(16) {
        let start = commands.header::<8>(0, "a load command")?;
        let command = commands.slice(0, start.u32(4).max(8).into(), "a load command")?;
        if start.u32(0) == LC_SEGMENT_64 {
            add_sections(file, command, &mut sections)?;
        }
        commands = commands.rest(command.len());
    }
    Ok(Some(sections))
}

fn add_sections<'a>(
    file: Region<'a>,
    segment: Region,
    sections: &mut Vec<Section<'a>>,
) -> Result<()> {
    let count = segment.header::<4>(64, "a segment")?.u32(0);
    for index in 0..u64::from(count) {
        let row = segment.header::<52>(SEGMENT_SIZE + index * SECTION_SIZE, "a section")?;
        let offset = row.u32(48);
        if offset != 0 {
            let data = file.slice(offset.into(), row.u64(40), "a section")?;
            super::push(sections, until_nul(&row.0[..16]), data)?;
        }
    }
    Ok(())
}

/// The file itself, or the part of a universal binary that is for Apple silicon.
fn arm64_part(file: Region<'_>) -> Result<Option<Region<'_>>> {
    let Ok(header) = file.header::<8>(0, "the Mach-O header") else { return Ok(None) };
    if header.0.starts_with(MAGIC) {
        return Ok((header.u32(4) == ARM64).then_some(file));
    }
    // The table of a universal binary is big-endian.
    let count = header.u32(4).swap_bytes();
    if !header.0.starts_with(UNIVERSAL_MAGIC) || count > MAX_CPUS {
        return Ok(None);
    }
    for index in 0..u64::from(count) {
        let row = file.header::<16>(8 + index * 20, "the table of CPUs")?;
        let [cpu, offset, size] = [0, 8, 12].map(|at| row.u32(at).swap_bytes());
        if cpu == ARM64 {
            let part = file.slice(offset.into(), size.into(), "the code for Apple silicon")?;
            // A universal static archive has an archive here.
            return Ok(part.starts_with(MAGIC).then_some(part));
        }
    }
    Ok(None)
}
