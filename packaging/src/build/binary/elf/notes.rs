//! Reads the notes in which an ELF file says what CPU and kernel it needs.

use fatship_gpu::Version;
use object::read::elf::{NoteIterator, ProgramHeader};
use object::{LittleEndian as LE, U32, elf, pod};

use super::file::{Elf, FileHeader};
use crate::Cpu;

/// At most this many bytes of a segment of notes are read.
const MAX_NOTES: u64 = 1024;

/// The x86-64 level that the file's property note asks for, if the linker wrote one.
pub fn needed_cpu(file: &Elf) -> Result<Option<Cpu>, String> {
    Ok(cpu_in_note(file.segment_start(elf::PT_GNU_PROPERTY, MAX_NOTES)?))
}

fn cpu_in_note(bytes: &[u8]) -> Option<Cpu> {
    const ALIGNMENT: u64 = 8;
    let mut notes = NoteIterator::<FileHeader>::new(LE, ALIGNMENT, bytes).ok()?;
    let note = notes.next().ok()??;
    let mut properties = note.gnu_properties(LE)?;
    while let Some(property) = properties.next().ok()? {
        if property.pr_type() == elf::GNU_PROPERTY_X86_ISA_1_NEEDED {
            // Each level has one bit, and the highest bit that is set counts.
            let level = property.data_u32(LE).ok()?.checked_ilog2()?;
            return Cpu::ALL.get(level as usize).copied();
        }
    }
    None
}

/// The oldest Linux kernel that the file's ABI tag allows.
pub fn needed_kernel(file: &Elf) -> Option<Version> {
    for segment in file.segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_NOTE) {
        let (offset, size) = segment.file_range(LE);
        let bytes = file.records(offset, size.min(MAX_NOTES) as usize, "a note").ok()?;
        let mut notes = NoteIterator::<FileHeader>::new(LE, segment.p_align(LE), bytes).ok()?;
        while let Ok(Some(note)) = notes.next() {
            if note.name() == elf::ELF_NOTE_GNU && note.n_type(LE) == elf::NT_GNU_ABI_TAG {
                // The first of the four numbers is the operating system.
                let (numbers, _) = pod::slice_from_bytes::<U32<LE>>(note.desc(), 4).ok()?;
                return Some(Version::new(&[numbers[1].get(LE), numbers[2].get(LE)]));
            }
        }
    }
    None
}
