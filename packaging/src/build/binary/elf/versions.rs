//! Reads the symbol versions that an ELF file needs and defines, such as `GLIBC_2.38`.
//!
//! Each is a list in which a record gives the distance to the next, and 0 marks the last.

use object::LittleEndian as LE;
use object::elf::{self, Verdaux, Verdef, Vernaux, Verneed};

use super::file::{Elf, MAX_ENTRIES};
use crate::build::binary::NeededVersion;

pub fn needed(file: &Elf) -> Result<Vec<NeededVersion>, String> {
    let mut versions = Vec::new();
    if file.dynamic_value(elf::DT_VERNEED).is_none() {
        return Ok(versions);
    }
    let mut offset = file.table_offset(elf::DT_VERNEED)?;
    loop {
        let library: Verneed<LE> = file.record(offset, "a version need")?;
        let name = file.string(library.vn_file.get(LE).into())?;
        add_needed(file, &name, offset + u64::from(library.vn_aux.get(LE)), &mut versions)?;
        match library.vn_next.get(LE) {
            0 => return Ok(versions),
            distance => offset += u64::from(distance),
        }
    }
}

/// Adds the versions that are needed of one library, whose list starts at `offset`.
fn add_needed(
    file: &Elf,
    library: &str,
    mut offset: u64,
    versions: &mut Vec<NeededVersion>,
) -> Result<(), String> {
    loop {
        check_count(versions.len())?;
        let version: Vernaux<LE> = file.record(offset, "a version need")?;
        versions.push(NeededVersion {
            library: library.to_owned(),
            name: file.string(version.vna_name.get(LE).into())?,
            index: version.vna_other.get(LE).0,
            is_weak: version.vna_flags.get(LE).0 & elf::VER_FLG_WEAK.0 != 0,
        });
        match version.vna_next.get(LE) {
            0 => return Ok(()),
            distance => offset += u64::from(distance),
        }
    }
}

pub fn defined(file: &Elf) -> Result<Vec<String>, String> {
    let mut names = Vec::new();
    if file.dynamic_value(elf::DT_VERDEF).is_none() {
        return Ok(names);
    }
    let mut offset = file.table_offset(elf::DT_VERDEF)?;
    loop {
        check_count(names.len())?;
        let version: Verdef<LE> = file.record(offset, "a version")?;
        let name: Verdaux<LE> =
            file.record(offset + u64::from(version.vd_aux.get(LE)), "a version")?;
        names.push(file.string(name.vda_name.get(LE).into())?);
        match version.vd_next.get(LE) {
            0 => return Ok(names),
            distance => offset += u64::from(distance),
        }
    }
}

fn check_count(count: usize) -> Result<(), String> {
    if count == MAX_ENTRIES {
        return Err(format!("it lists more than {MAX_ENTRIES} symbol versions"));
    }
    Ok(())
}
