//! Reads Windows (PE) and macOS (Mach-O) programs and libraries.

use fatship_fatbin::Region;
use fatship_gpu::{Os, Platform};
use object::read::macho::{FatArch, LoadCommandVariant, MachOFatFile32, MachOFile64};
use object::{Architecture, Endianness, FileKind, Object, ObjectKind, ReadCache, ReadRef};

use super::Binary;

const MAX_IMPORTS: usize = 4096;

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn binary<'a>(file: &impl Object<'a>, os: Os) -> object::Result<Binary> {
    let platform = match (os, file.architecture()) {
        (Os::Windows, Architecture::X86_64) => Some(Platform::WindowsX86_64),
        (Os::Macos, Architecture::Aarch64) => Some(Platform::MacosArm64),
        _ => None,
    };
    let mut binary = Binary::new(os, platform, file.kind() == ObjectKind::Executable);
    for library in file.import_libraries()?.take(MAX_IMPORTS) {
        binary.imports.push(text(library?.name()));
    }
    binary.imports.dedup();
    Ok(binary)
}

pub fn pe(region: Region) -> Result<Option<Binary>, String> {
    let data = ReadCache::new(region.reader());
    // Any file may start with "MZ", so one that is not a PE file is not an error.
    let Ok(FileKind::Pe32 | FileKind::Pe64) = FileKind::parse(&data) else { return Ok(None) };
    let read = object::File::parse(&data).and_then(|file| binary(&file, Os::Windows));
    read.map(Some).map_err(|error| error.to_string())
}

pub fn mach_o(region: Region) -> Result<Option<Binary>, String> {
    let data = ReadCache::new(region.reader());
    let read = match FileKind::parse(&data) {
        Ok(FileKind::MachO64) => single_arch(&data),
        // A Java class starts like a universal binary, so one that does not parse is no error.
        _ => {
            let Ok(fat) = MachOFatFile32::parse(&data) else { return Ok(None) };
            let arm = fat.arches().iter().find(|arch| arch.architecture() == Architecture::Aarch64);
            let Some(arm) = arm else { return Ok(None) };
            single_arch(data.range(arm.offset().into(), arm.size().into()))
        }
    };
    read.map_err(|error| error.to_string())
}

/// Reads a Mach-O file for a single CPU.
fn single_arch<'a>(data: impl ReadRef<'a>) -> object::Result<Option<Binary>> {
    let file = MachOFile64::<Endianness, _>::parse(data)?;
    if file.kind() == ObjectKind::Relocatable {
        return Ok(None);
    }
    let mut binary = binary(&file, Os::Macos)?;
    let mut commands = file.macho_load_commands()?;
    while let Some(command) = commands.next()? {
        if let LoadCommandVariant::Rpath(rpath) = command.variant()? {
            binary.search.push(text(command.string(file.endian(), rpath.path)?));
        }
    }
    Ok(Some(binary))
}
