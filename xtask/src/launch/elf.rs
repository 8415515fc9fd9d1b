//! Puts a bundle into a host object, and compares two objects. No other byte of an object moves.

use std::ops::Range;

use anyhow::{Context, Result};
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, U64};

use super::placeholder;

struct Section<'a> {
    name: &'a [u8],
    header: &'a SectionHeader64<LE>,
    data: &'a [u8],
    /// Where its header is in the file.
    header_range: Range<usize>,
}

impl Section<'_> {
    /// Whether two sections are the same, apart from where they lie in their files.
    fn is_same(&self, other: &Self) -> bool {
        self.data == other.data && self.header_without_offset() == other.header_without_offset()
    }

    fn header_without_offset(&self) -> Vec<u8> {
        let header = SectionHeader64 { sh_offset: U64::new(LE, 0), ..*self.header };
        object::bytes_of(&header).to_vec()
    }
}

fn sections(object: &[u8]) -> Result<Vec<Section<'_>>> {
    const HEADER_SIZE: usize = size_of::<SectionHeader64<LE>>();
    let file = FileHeader64::<LE>::parse(object)?;
    let table = file.sections(LE, object)?;
    let table_start = usize::try_from(file.e_shoff(LE))?;
    let mut sections = Vec::new();
    for (index, header) in table.iter().enumerate() {
        let start = table_start + index * HEADER_SIZE;
        sections.push(Section {
            name: table.section_name(LE, header)?,
            header,
            data: header.data(LE, object)?,
            header_range: start..start + HEADER_SIZE,
        });
    }
    Ok(sections)
}

/// The object with `bundle` in place of the placeholder. The new section is appended to the file.
pub fn with_bundle(object: &[u8], bundle: &[u8]) -> Result<Vec<u8>> {
    let sections = sections(object).context("a host object that is not 64-bit ELF")?;
    let mut out = object.to_vec();
    // A source with no kernel and no device variable embeds nothing.
    let Some(section) = sections.iter().find(|section| section.name == placeholder::SECTION) else {
        placeholder::ensure_absent(object)?;
        return Ok(out);
    };
    let data = placeholder::replace(section.data, bundle)?;
    let alignment = usize::try_from(section.header.sh_addralign(LE))?.max(1);
    out.resize(out.len().next_multiple_of(alignment), 0);
    let header = SectionHeader64 {
        sh_offset: U64::new(LE, out.len() as u64),
        sh_size: U64::new(LE, data.len() as u64),
        ..*section.header
    };
    out[section.header_range.clone()].copy_from_slice(object::bytes_of(&header));
    out.extend(data);
    Ok(out)
}

/// Names the first difference between two objects. Where a section lies does not count.
pub fn first_difference(ours: &[u8], plain: &[u8]) -> Result<Option<String>> {
    let ours = sections(ours)?;
    let plain = sections(plain)?;
    for (our_section, plain_section) in ours.iter().zip(&plain) {
        if !our_section.is_same(plain_section) {
            return Ok(Some(format!("section {}", String::from_utf8_lossy(our_section.name))));
        }
    }
    Ok((ours.len() != plain.len()).then(|| "the number of sections".into()))
}
