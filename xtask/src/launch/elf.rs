//! Puts a bundle into a host object, and compares two objects. No other byte of an object moves.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use object::elf::{FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, U64};

const BUNDLE: &[u8] = b".hip_fatbin";

struct Section<'a> {
    name: &'a [u8],
    header: &'a SectionHeader64<LE>,
    data: &'a [u8],
    /// Where its header is in the file.
    place: Range<usize>,
}

fn sections(object: &[u8]) -> Result<Vec<Section<'_>>> {
    let file = FileHeader64::<LE>::parse(object)?;
    let (table, size) = (file.sections(LE, object)?, size_of::<SectionHeader64<LE>>());
    let start = usize::try_from(file.e_shoff(LE))?;
    let each = table.iter().enumerate().map(|(index, header)| {
        let place = start + index * size..start + (index + 1) * size;
        Ok(Section {
            name: table.section_name(LE, header)?,
            header,
            data: header.data(LE, object)?,
            place,
        })
    });
    each.collect()
}

/// The object with `bundle` in place of `placeholder`.
pub fn with_bundle(object: &[u8], placeholder: &[u8], bundle: &[u8]) -> Result<Vec<u8>> {
    let sections = sections(object).context("a host object that is not 64-bit ELF")?;
    let mut out = object.to_vec();
    // A source with no kernel and no device variable embeds nothing.
    let Some(section) = sections.iter().find(|section| section.name == BUNDLE) else {
        ensure!(
            memchr::memmem::find(object, placeholder).is_none(),
            "a bundle in an unknown section"
        );
        return Ok(out);
    };
    let ending =
        section.data.strip_prefix(placeholder).filter(|rest| rest.iter().all(|byte| *byte == 0));
    let data =
        [bundle, ending.context("a host object with more in its bundle's section")?].concat();
    out.resize(
        out.len().next_multiple_of(usize::try_from(section.header.sh_addralign(LE))?.max(1)),
        0,
    );
    let header = SectionHeader64 {
        sh_offset: U64::new(LE, out.len() as u64),
        sh_size: U64::new(LE, data.len() as u64),
        ..*section.header
    };
    out[section.place.clone()].copy_from_slice(object::bytes_of(&header));
    out.extend(data);
    Ok(out)
}

/// The first section in which two objects differ, but for where it lies.
pub fn first_difference(ours: &[u8], plain: &[u8]) -> Result<Option<String>> {
    let (ours, plain) = (sections(ours)?, sections(plain)?);
    let facts = |section: &Section| {
        object::bytes_of(&SectionHeader64 { sh_offset: U64::new(LE, 0), ..*section.header })
            .to_vec()
    };
    let differing = ours.iter().zip(&plain).find(|(a, b)| a.data != b.data || facts(a) != facts(b));
    let name =
        differing.map(|(section, _)| format!("section {}", String::from_utf8_lossy(section.name)));
    Ok(name.or((ours.len() != plain.len()).then(|| "the number of sections".into())))
}
