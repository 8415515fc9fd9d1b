//! Reads an ELF file's dynamic symbols.

use std::collections::HashMap;

use object::read::elf::{SectionHeader, Sym};
use object::{LittleEndian as LE, U16, elf};

use super::file::Elf;
use crate::build::binary::NeededVersion;
use crate::build::binary::symbols::{MAX_NAME_BYTES, MAX_SYMBOLS, Symbols};

pub type Symbol = elf::Sym64<LE>;

/// Returns `None` if the symbols cannot be read, or are over the limits.
pub fn read(file: &Elf, needed: &[NeededVersion]) -> Option<Symbols> {
    let table = table(file)?;
    let size = file.dynamic_value(elf::DT_STRSZ).filter(|size| *size <= MAX_NAME_BYTES as u64)?;
    let names: &[u8] = records(file, elf::DT_STRTAB, size as usize)?;
    let versions: &[U16<LE>] = records(file, elf::DT_VERSYM, table.len()).unwrap_or_default();
    let libraries: HashMap<u16, &str> =
        needed.iter().map(|version| (version.index, version.library.as_str())).collect();

    let mut symbols = Symbols::default();
    for (index, symbol) in table.iter().enumerate() {
        if symbol.st_bind() == elf::STB_LOCAL {
            continue;
        }
        let rest = names.get(symbol.st_name(LE) as usize..)?;
        let name = &rest[..memchr::memchr(0, rest)?];
        if !symbol.is_undefined(LE) {
            symbols.add_export(name)?;
        } else if !symbol.is_weak() {
            let library = versions.get(index).and_then(|version| libraries.get(&version.get(LE)));
            symbols.add_import(library.copied().unwrap_or_default(), name)?;
        }
    }
    Some(symbols)
}

/// The dynamic symbol table. Only the section headers say plainly how long it is.
pub fn table<'a>(file: &'a Elf) -> Option<&'a [Symbol]> {
    let count = usize::from(file.header.e_shnum.get(LE));
    let sections: &[elf::SectionHeader64<LE>] =
        file.records(file.header.e_shoff.get(LE), count, "the section headers").ok()?;
    let section = sections.iter().find(|section| section.sh_type(LE) == elf::SHT_DYNSYM)?;
    let count = usize::try_from(section.sh_size(LE)).ok()? / size_of::<Symbol>();
    if count > MAX_SYMBOLS {
        return None;
    }
    records(file, elf::DT_SYMTAB, count)
}

/// The first `count` records of the table that the dynamic entry with this tag points to.
pub fn records<'a, T: object::Pod>(
    file: &'a Elf,
    tag: elf::DynamicTag,
    count: usize,
) -> Option<&'a [T]> {
    file.records(file.table_offset(tag).ok()?, count, "a table").ok()
}
