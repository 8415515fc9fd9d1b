//! Finds what Linux and glibc's loader refuse in an ELF file.

use fatship_gpu::Platform;
use object::read::elf::{ProgramHeader, Rela, Sym};
use object::{LittleEndian as LE, elf};

use super::file::Elf;
use super::symbols;
use crate::build::binary::{Binary, Defect};

/// The thread-local storage that glibc keeps for libraries that are opened later, in bytes.
const SPARE_STATIC_TLS: u64 = 1728;
/// At most this many relocations are searched.
const MAX_RELOCATIONS: u64 = 2_000_000;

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
    if let Some(tls) = file.segment(elf::PT_TLS)
        && tls.p_memsz(LE) > SPARE_STATIC_TLS
        && uses_own_static_tls(file, is_arm) == Some(true)
    {
        defects.push(Defect::StaticTls(tls.p_memsz(LE)));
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

/// Whether a relocation puts the file's own thread-local variables at a fixed distance from the
/// thread. The flag `DF_STATIC_TLS` cannot tell, since another library's variable sets it too.
fn uses_own_static_tls(file: &Elf, is_arm: bool) -> Option<bool> {
    let wanted = if is_arm { elf::R_AARCH64_TLS_TPREL } else { elf::R_X86_64_TPOFF64 };
    let count = file.dynamic_value(elf::DT_RELASZ)? / size_of::<elf::Rela64<LE>>() as u64;
    let relocations: &[elf::Rela64<LE>] =
        symbols::records(file, elf::DT_RELA, count.min(MAX_RELOCATIONS) as usize)?;
    let table = symbols::table(file).unwrap_or_default();
    let is_own = |index: usize| {
        index == 0 || table.get(index).is_some_and(|symbol| !symbol.is_undefined(LE))
    };
    Some(relocations.iter().any(|relocation| {
        Rela::r_type(relocation, LE, false) == wanted
            && is_own(Rela::r_sym(relocation, LE, false) as usize)
    }))
}
