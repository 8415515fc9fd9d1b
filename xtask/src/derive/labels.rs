//! The labels in which siblings' code objects differ: a number in the header, and a name in each
//! metadata note.

use anyhow::{Context, Result, bail, ensure};
use fatship_fatbin::code_object;
use fatship_gpu::{Arch, Catalog};
use memchr::memmem;
use object::LittleEndian as LE;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};

/// The starts of the names of the sections that depend on no label.
///
/// Others might: a build ID is a hash over the labels, and bitcode holds them in a form of its own.
const PLAIN_SECTIONS: &str = ".text .rodata .data .bss .got .rela .relro_padding .dyn .hash .gnu.hash .symtab \
    .strtab .shstrtab .comment .init_array .fini_array .AMDGPU. .llvm_addrsig .note.GNU-stack";
const NOTES: &str = ".note";
/// In MessagePack, the key whose value ends in the target ID.
const TARGET_KEY: &[u8] = b"\xadamdhsa.target";
/// The most bytes from that key to the processor's name, which follows the triple.
const TARGET_REACH: usize = 48;

pub fn arch_of(code: &Vec<u8>) -> Result<Arch> {
    Ok(code_object::read(code.into(), Catalog::builtin())?.arch)
}

/// A sibling's code object with the labels of `to`. An error says why that may not be its code.
pub fn relabel(code: &[u8], from: &Arch, to: &Arch) -> Result<Vec<u8>> {
    let header = FileHeader64::<LE>::parse(code)?;
    let sections = header.sections(LE, code)?;
    let mut notes = Vec::new();
    for section in sections.iter().skip(1) {
        let name = String::from_utf8_lossy(sections.section_name(LE, section)?);
        if name == NOTES {
            notes.extend(section.file_range(LE).map(|(start, size)| start..start + size));
        } else if !PLAIN_SECTIONS.split(' ').any(|start| name.starts_with(start)) {
            bail!("its code has the section {name}");
        }
    }

    let old = from.base().to_string();
    let new = to.base().to_string();
    ensure!(old.len() == new.len(), "the names {old} and {new} differ in length");
    let mut relabelled = code.to_vec();
    for at in memmem::find_iter(code, old.as_bytes()) {
        let before = &code[at.saturating_sub(TARGET_REACH)..at];
        let is_label = notes.iter().any(|note| note.contains(&(at as u64)))
            && memmem::find(before, TARGET_KEY).is_some();
        ensure!(is_label, "its code names {old}");
        relabelled[at..at + new.len()].copy_from_slice(new.as_bytes());
    }
    let mach = Catalog::builtin().info(to).and_then(|info| info.mach);
    relabelled[std::mem::offset_of!(FileHeader64<LE>, e_flags)] =
        mach.with_context(|| format!("{new} has no machine number"))?;
    Ok(relabelled)
}
