//! Finds out how much static thread-local storage an ELF library takes.

use object::read::elf::{ProgramHeader, Rela, Sym};
use object::{LittleEndian as LE, elf};

use super::file::Elf;
use super::symbols;

/// At most this many relocations are searched.
const MAX_RELOCATIONS: u64 = 2_000_000;

/// The size in bytes, which is 0 if the loader can allocate the file's variables anywhere.
pub fn static_size(file: &Elf, is_arm: bool) -> u64 {
    // Linkers for Arm do not always set the flag.
    let may_be_static = is_arm || file.has_flag(elf::DT_FLAGS, elf::DF_STATIC_TLS.0);
    match file.segment(elf::PT_TLS) {
        Some(tls) if may_be_static && uses_own_static_tls(file, is_arm) == Some(true) => {
            tls.p_memsz(LE)
        }
        _ => 0,
    }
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
