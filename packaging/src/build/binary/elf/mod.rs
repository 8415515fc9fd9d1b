//! Reads what an ELF program or library needs in order to load.

mod defects;
mod file;
mod notes;
mod symbols;
mod tls;
mod versions;

use fatship_fatbin::Region;
use fatship_gpu::{Os, Platform};
use object::LittleEndian as LE;
use object::elf::{self, FileType, Machine};
use object::read::elf::ProgramHeader;

pub use file::{DynamicEntry, Elf, FileHeader, Segment};

use super::Binary;

/// Reads an ELF file. Returns `None` for one that no loader takes: an object file, GPU code, or
/// debug information that was split from a program.
pub fn read(region: Region) -> Result<Option<Binary>, String> {
    // These are at the same offsets in 32-bit and 64-bit files.
    let start = region.bytes(0, 20, "the ELF header").map_err(|error| error.to_string())?;
    let is_little_endian = start[5] == elf::ELFDATA2LSB.0;
    let is_usual_layout = start[4] == elf::ELFCLASS64.0 && is_little_endian;
    let number_at = |at: usize| {
        let bytes = [start[at], start[at + 1]];
        if is_little_endian { u16::from_le_bytes(bytes) } else { u16::from_be_bytes(bytes) }
    };

    let is_executable = match FileType(number_at(16)) {
        elf::ET_EXEC => true,
        elf::ET_DYN => false,
        _ => return Ok(None),
    };
    let platform = match Machine(number_at(18)) {
        elf::EM_CUDA | elf::EM_AMDGPU => return Ok(None),
        elf::EM_X86_64 if is_usual_layout => Platform::LinuxX86_64,
        elf::EM_AARCH64 if is_usual_layout => Platform::LinuxAarch64,
        _ => return Ok(Some(Binary::new(Os::Linux, None, is_executable))),
    };
    let file = Elf::parse(region)?;
    if is_debug_information(&file) {
        return Ok(None);
    }
    describe(&file, platform, is_executable).map(Some)
}

/// Such a file keeps the program's segments, with none of their bytes.
fn is_debug_information(file: &Elf) -> bool {
    file.segments.iter().any(|segment| {
        let is_code =
            segment.p_type(LE) == elf::PT_LOAD && segment.p_flags(LE).0 & elf::PF_X.0 != 0;
        let is_emptied = segment.p_filesz(LE) == 0 && segment.p_memsz(LE) > 0;
        is_emptied && (is_code || segment.p_type(LE) == elf::PT_DYNAMIC)
    })
}

fn describe(file: &Elf, platform: Platform, is_executable: bool) -> Result<Binary, String> {
    let mut binary = Binary::new(Os::Linux, Some(platform), false);
    binary.soname = file.strings(elf::DT_SONAME)?.pop();
    binary.interpreter = file.interpreter()?;
    // Older linkers do not mark a position-independent program, and some libraries can be run too.
    let is_marked_program = is_executable || file.has_flag(elf::DT_FLAGS_1, elf::DF_1_PIE.0);
    let is_unmarked_program = binary.interpreter.is_some() && binary.soname.is_none();
    binary.is_program = is_marked_program || is_unmarked_program;
    binary.can_be_imported = !is_marked_program;
    binary.imports = file.strings(elf::DT_NEEDED)?;
    binary.imports.extend(file.strings(elf::DT_FILTER)?);

    binary.runpath = file.dynamic_value(elf::DT_RUNPATH).is_some();
    let search_tag = if binary.runpath { elf::DT_RUNPATH } else { elf::DT_RPATH };
    if let Some(folders) = file.strings(search_tag)?.pop()
        && !folders.is_empty()
    {
        binary.search = folders.split(':').map(str::to_owned).collect();
    }

    binary.needed_versions = versions::needed(file)?;
    binary.defined_versions = versions::defined(file)?;
    binary.symbols = symbols::read(file, &binary.needed_versions).map(Into::into);
    if platform == Platform::LinuxX86_64 {
        binary.cpu = notes::needed_cpu(file)?;
    }
    binary.static_tls = tls::static_size(file, platform == Platform::LinuxAarch64);
    binary.min_kernel = notes::needed_kernel(file);
    binary.defects = defects::find(file, &binary);
    Ok(binary)
}
