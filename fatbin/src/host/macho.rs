//! Reads the sections of Mach-O files for Apple silicon.

use super::Section;
use crate::region::until_nul;
use crate::{Region, Result};

const MAGIC: &[u8] = &[0xcf, 0xfa, 0xed, 0xfe];
const UNIVERSAL_MAGIC: u32 = 0xcafe_babe;
const UNIVERSAL_64_MAGIC: u32 = 0xcafe_babf;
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
    let is_arm64 = |part: &Region| part.header::<8>(0, "").is_ok_and(|start| start.u32(4) == ARM64);
    Ok(mach_o_parts(file)?.into_iter().find(is_arm64))
}

/// The 64-bit Mach-O files in a file: the file itself, or each part of a universal binary.
pub fn mach_o_parts(file: Region<'_>) -> Result<Vec<Region<'_>>> {
    let Ok(header) = file.header::<8>(0, "the Mach-O header") else { return Ok(Vec::new()) };
    // The table of a universal binary is big-endian.
    let count = header.u32(4).swap_bytes();
    let row_size = match header.u32(0).swap_bytes() {
        UNIVERSAL_MAGIC if count <= MAX_CPUS => 20,
        UNIVERSAL_64_MAGIC if count <= MAX_CPUS => 32,
        _ if header.0.starts_with(MAGIC) => return Ok(vec![file]),
        _ => return Ok(Vec::new()),
    };
    let mut parts = Vec::new();
    for index in 0..u64::from(count) {
        let row = file.header::<24>(8 + index * row_size, "the table of CPUs")?;
        let [offset, size] = match row_size {
            20 => [8, 12].map(|at| row.u32(at).swap_bytes().into()),
            _ => [8, 16].map(|at| row.u64(at).swap_bytes()),
        };
        parts.push(file.slice(offset, size, "the code for one CPU")?);
    }
    // A universal static library has archives here.
    parts.retain(|part| part.starts_with(MAGIC));
    Ok(parts)
}
