//! Puts a bundle into a host object for Windows, so that its bytes are those of the plain compiler's.

use std::mem::offset_of;

use anyhow::{Context, Result};
use object::pe::{
    AnonObjectHeaderBigobj, ImageAuxSymbolSection, ImageFileHeader, ImageSectionHeader,
};
use object::read::coff::{CoffHeader, Symbol};
use object::{FileKind, LittleEndian as LE};

use super::placeholder;

/// The offsets, in one kind of file header, of the fields that are changed or ignored.
struct Fields {
    symbol_table: usize,
    time: usize,
}

const PLAIN: Fields = Fields {
    symbol_table: offset_of!(ImageFileHeader, pointer_to_symbol_table),
    time: offset_of!(ImageFileHeader, time_date_stamp),
};
const BIG: Fields = Fields {
    symbol_table: offset_of!(AnonObjectHeaderBigobj, pointer_to_symbol_table),
    time: offset_of!(AnonObjectHeaderBigobj, time_date_stamp),
};

fn is_big(object: &[u8]) -> bool {
    matches!(FileKind::parse(object), Ok(FileKind::CoffBig))
}

/// The object with `bundle` in place of the placeholder.
pub fn with_bundle(object: &[u8], bundle: &[u8]) -> Result<Vec<u8>> {
    if is_big(object) {
        replace::<AnonObjectHeaderBigobj>(object, bundle, &BIG)
    } else {
        replace::<ImageFileHeader>(object, bundle, &PLAIN)
    }
}

fn replace<Header: CoffHeader>(object: &[u8], bundle: &[u8], fields: &Fields) -> Result<Vec<u8>> {
    // Parsing the header moves this offset to the table of sections.
    let mut table = 0;
    let header = Header::parse(object, &mut table).context("a host object that is not COFF")?;
    let sections = header.sections(object, table)?;
    let symbols = header.symbols(object)?;
    // A source with no kernel and no device variable embeds nothing.
    let Some((number, section)) = sections.section_by_name(symbols.strings(), placeholder::SECTION)
    else {
        placeholder::ensure_absent(object)?;
        return Ok(object.to_vec());
    };
    let old = section.coff_data(object).ok().context("a damaged host object")?;
    let data = placeholder::replace(old, bundle)?;
    let size = u32::try_from(data.len())?;
    let start = section.pointer_to_raw_data.get(LE);
    // Everything after the bundle's section moves by as much as that section grows.
    let moved = |place: u32| if place > start { place - old.len() as u32 + size } else { place };

    let mut out = object.to_vec();
    let mut set = |at: usize, value: u32| out[at..at + 4].copy_from_slice(&value.to_le_bytes());
    set(fields.symbol_table, moved(header.pointer_to_symbol_table()));
    for (index, other) in sections.iter().enumerate() {
        let at = table as usize + index * size_of::<ImageSectionHeader>();
        let content = moved(other.pointer_to_raw_data.get(LE));
        let relocations = moved(other.pointer_to_relocations.get(LE));
        set(at + offset_of!(ImageSectionHeader, pointer_to_raw_data), content);
        set(at + offset_of!(ImageSectionHeader, pointer_to_relocations), relocations);
        if std::ptr::eq(other, section) {
            set(at + offset_of!(ImageSectionHeader, size_of_raw_data), size);
        }
    }
    // The record after the section's own symbol repeats its size, and has its checksum.
    let mut section_symbols = symbols.iter().filter(|(_, symbol)| symbol.has_aux_section());
    if let Some((index, _)) = section_symbols.find(|(_, symbol)| symbol.section() == Some(number)) {
        let record = (index.0 + 1) * size_of::<Header::Symbol>();
        let at = header.pointer_to_symbol_table() as usize + record;
        let mut checksum = crc32fast::Hasher::new_with_initial(u32::MAX);
        checksum.update(&data);
        set(at + offset_of!(ImageAuxSymbolSection, length), size);
        set(at + offset_of!(ImageAuxSymbolSection, check_sum), !checksum.finalize());
    }
    out.splice(start as usize..start as usize + old.len(), data);
    Ok(out)
}

/// Whether two objects are the same apart from their timestamps.
pub fn is_same(ours: &[u8], plain: &[u8]) -> bool {
    let time = if is_big(ours) { BIG.time } else { PLAIN.time };
    ours.get(..time) == plain.get(..time) && ours.get(time + 4..) == plain.get(time + 4..)
}
