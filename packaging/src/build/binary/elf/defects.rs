//! Finds what Linux and glibc's loader refuse in an ELF file.

use fatship_gpu::Platform;
use object::read::elf::ProgramHeader;
use object::{LittleEndian as LE, elf};

use super::file::Elf;
use crate::build::binary::{Binary, Defect};

pub fn find(file: &Elf, binary: &Binary) -> Vec<Defect> {
    let is_arm = binary.platform == Some(Platform::LinuxAarch64);
    let mut defects = Vec::new();
    if file.loadable_segments().next().is_none() {
        defects.push(Defect::Lacks("a segment to load"));
    }
    // Kernels for Arm have pages of 4, 16 or 64 KiB.
    let page = if is_arm { 64 << 10 } else { 4 << 10 };
    if !fits_pages(file, page, binary.is_program) {
        defects.push(Defect::PageSize(page));
    }
    if has_unmarked_packed_relocations(file, binary) {
        defects.push(Defect::UnmarkedPackedRelocations);
    }
    // The kernel loads a program, and glibc's loader only the libraries.
    if binary.is_program {
        return defects;
    }
    if !is_for_linux(&file.header.e_ident) {
        defects.push(Defect::OtherSystem);
    }
    if file.segment(elf::PT_DYNAMIC).is_none() {
        defects.push(Defect::Lacks("a dynamic section"));
    }
    let needs_executable_stack = match file.segment(elf::PT_GNU_STACK) {
        Some(stack) => stack.p_flags(LE).0 & elf::PF_X.0 != 0,
        None => !is_arm,
    };
    if needs_executable_stack {
        defects.push(Defect::ExecutableStack);
    }
    if file.has_flag(elf::DT_FLAGS_1, elf::DF_1_NOOPEN.0) {
        defects.push(Defect::NoDlopen);
    }
    defects
}

fn fits_pages(file: &Elf, page: u64, is_program: bool) -> bool {
    file.loadable_segments().all(|segment| {
        let can_be_mapped = segment.p_vaddr(LE) % page == segment.p_offset(LE) % page;
        can_be_mapped && (is_program || segment.p_align(LE) % page == 0)
    })
}

fn is_for_linux(ident: &elf::Ident) -> bool {
    let is_known_abi = match ident.os_abi {
        elf::ELFOSABI_SYSV => ident.abi_version == 0,
        elf::ELFOSABI_GNU => ident.abi_version <= 3,
        _ => false,
    };
    is_known_abi && ident.padding == [0; 7]
}

/// Older glibc ignores packed relocations, and newer glibc wants a version need that marks them.
fn has_unmarked_packed_relocations(file: &Elf, binary: &Binary) -> bool {
    let versions = &binary.needed_versions;
    file.dynamic_value(elf::DT_RELR).is_some()
        && versions.iter().any(|version| version.library == "libc.so.6")
        && versions.iter().all(|version| version.name != "GLIBC_ABI_DT_RELR")
}
