//! Reads Windows programs and DLLs.

use fatship_fatbin::Region;
use fatship_gpu::{Os, Platform};
use object::read::pe::{
    DataDirectories, ImageNtHeaders, ImageOptionalHeader, ImageThunkData, SectionTable,
};
use object::{FileKind, LittleEndian as LE, Pod, ReadCache, U32, pe, pod};

use super::symbols::MAX_SYMBOLS;
use super::{Binary, Defect, MAX_IMPORTS, Symbols};

/// A longer name is cut to this many bytes.
const MAX_NAME: u64 = 4096;
/// The largest image that 64-bit Windows maps, in bytes.
const MAX_IMAGE: u32 = 0x7700_0000;
/// The version that Windows 10 and 11 have to the loader.
const WINDOWS: (u16, u16) = (10, 0);

/// Returns `None` for a file without machine code, such as a .NET assembly or a DLL of resources.
pub fn read(region: Region) -> Result<Option<Binary>, String> {
    let data = ReadCache::new(region.reader());
    match FileKind::parse(&data) {
        Ok(FileKind::Pe32) => read_as::<pe::ImageNtHeaders32>(region),
        Ok(FileKind::Pe64) => read_as::<pe::ImageNtHeaders64>(region),
        // Any file may start with "MZ", so one that is not a PE file is not an error.
        _ => Ok(None),
    }
}

fn read_as<Headers: ImageNtHeaders>(region: Region) -> Result<Option<Binary>, String> {
    let data = ReadCache::new(region.reader());
    let parse = || {
        let mut offset = pe::ImageDosHeader::parse(&data)?.nt_headers_offset().into();
        let (headers, directories) = Headers::parse(&data, &mut offset)?;
        Ok((headers, Image { region, directories, sections: headers.sections(&data, offset)? }))
    };
    let (headers, image) = parse().map_err(|error: object::Error| error.to_string())?;
    image.check_sections_are_whole()?;

    let header = headers.file_header();
    let platform =
        (header.machine.get(LE) == pe::IMAGE_FILE_MACHINE_AMD64).then_some(Platform::WindowsX86_64);
    let is_dot_net = image.directory(pe::IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR).is_some();
    let is_empty = headers.optional_header().size_of_code() == 0;
    if platform.is_none() && (is_dot_net || is_empty) {
        return Ok(None);
    }
    let is_program = header.characteristics.get(LE).0 & pe::IMAGE_FILE_DLL.0 == 0;
    let mut binary = Binary::new(Os::Windows, platform, is_program);
    let imports = image.imports()?;
    binary.optional_imports = image.delayed_imports()?;
    binary.optional_imports.retain(|name| imports.iter().all(|(other, _)| other != name));
    binary.imports = imports.iter().map(|(name, _)| name).cloned().collect();
    binary.imports.extend(binary.optional_imports.clone());
    binary.imports.dedup();
    binary.symbols = image.symbols::<Headers::ImageThunkData>(&imports).map(Into::into);
    binary.defects = defects(headers, &image, is_program);
    Ok(Some(binary))
}

fn defects(headers: &impl ImageNtHeaders, image: &Image, is_program: bool) -> Vec<Defect> {
    let optional = headers.optional_header();
    let mut defects = Vec::new();
    if headers.file_header().characteristics.get(LE).0 & pe::IMAGE_FILE_EXECUTABLE_IMAGE.0 == 0 {
        defects.push(Defect::Lacks("the mark of a finished link"));
    }
    let subsystems = [pe::IMAGE_SUBSYSTEM_WINDOWS_CUI, pe::IMAGE_SUBSYSTEM_WINDOWS_GUI];
    if is_program && !subsystems.contains(&optional.subsystem()) {
        defects.push(Defect::OtherSystem);
    }
    let version = (optional.major_subsystem_version(), optional.minor_subsystem_version());
    if is_program && version > WINDOWS {
        defects.push(Defect::NewerWindows(version.0, version.1));
    }
    if optional.size_of_image() > MAX_IMAGE {
        defects.push(Defect::TooLargeForWindows(optional.size_of_image()));
    }
    let demands_signature =
        optional.dll_characteristics().0 & pe::IMAGE_DLLCHARACTERISTICS_FORCE_INTEGRITY.0 != 0;
    if demands_signature && image.directory(pe::IMAGE_DIRECTORY_ENTRY_SECURITY).is_none() {
        defects.push(Defect::DemandsSignature);
    }
    defects
}

/// A file that is read by the addresses that it has in memory.
///
/// `object`'s own tables expect all names in one section, and tools that rename an import, such as
/// delvewheel, put the new name in another.
struct Image<'a> {
    region: Region<'a>,
    directories: DataDirectories<'a>,
    sections: SectionTable<'a>,
}

impl Image<'_> {
    /// Notices a file that has been cut short.
    fn check_sections_are_whole(&self) -> Result<(), String> {
        for (offset, size) in self.sections.iter().map(|section| section.pe_file_range()) {
            if size > 0 {
                let section = self.region.slice(offset.into(), size.into(), "a section");
                section.map_err(|error| error.to_string())?;
            }
        }
        Ok(())
    }

    /// The address of a table, if the file has it.
    fn directory(&self, id: usize) -> Option<u32> {
        Some(self.directories.get(id)?.virtual_address.get(LE))
    }

    /// At most `size` bytes from `address`, and none past the end of its section.
    fn bytes(&self, address: u32, size: u64) -> Result<Vec<u8>, String> {
        let outside = || format!("a table points to {address:#x}, which is not in the file");
        let (offset, left) = self.sections.pe_file_range_at(address).ok_or_else(outside)?;
        let bytes = self.region.bytes(offset.into(), size.min(left.into()), "a table");
        bytes.map_err(|error| error.to_string())
    }

    /// The record at `index` of the table at `address`.
    fn record<T: Pod>(&self, address: u32, index: usize) -> Result<T, String> {
        let address = address.saturating_add((index * size_of::<T>()) as u32);
        let bytes = self.bytes(address, size_of::<T>() as u64)?;
        let (record, _) = pod::from_bytes(&bytes).map_err(|()| "a table is cut short")?;
        Ok(*record)
    }

    fn name(&self, address: u32) -> Result<Vec<u8>, String> {
        let mut name = self.bytes(address, MAX_NAME)?;
        name.truncate(memchr::memchr(0, &name).unwrap_or(name.len()));
        Ok(name)
    }

    fn library_name(&self, address: u32) -> Result<String, String> {
        Ok(String::from_utf8_lossy(&self.name(address)?).into_owned())
    }

    /// Each DLL that is loaded with the file, and the address of the symbols that it is to have.
    fn imports(&self) -> Result<Vec<(String, u32)>, String> {
        let mut imports = Vec::new();
        let Some(table) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_IMPORT) else {
            return Ok(imports);
        };
        for index in 0..MAX_IMPORTS {
            let import: pe::ImageImportDescriptor = self.record(table, index)?;
            if import.name.get(LE) == 0 {
                break;
            }
            let symbols = match import.original_first_thunk.get(LE) {
                0 => import.first_thunk.get(LE),
                address => address,
            };
            imports.push((self.library_name(import.name.get(LE))?, symbols));
        }
        Ok(imports)
    }

    fn delayed_imports(&self) -> Result<Vec<String>, String> {
        let mut names = Vec::new();
        let Some(table) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT) else {
            return Ok(names);
        };
        for index in 0..MAX_IMPORTS {
            let import: pe::ImageDelayloadDescriptor = self.record(table, index)?;
            match import.dll_name_rva.get(LE) {
                0 => break,
                name => names.push(self.library_name(name)?),
            }
        }
        Ok(names)
    }

    /// Returns `None` if the symbols cannot be read, or are over the limits.
    fn symbols<Thunk: ImageThunkData>(&self, imports: &[(String, u32)]) -> Option<Symbols> {
        let mut symbols = Symbols::default();
        if let Some(address) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT) {
            let table: pe::ImageExportDirectory = self.record(address, 0).ok()?;
            for index in 0..table.number_of_names.get(LE) as usize {
                let name: U32<LE> = self.record(table.address_of_names.get(LE), index).ok()?;
                symbols.add_export(&self.name(name.get(LE)).ok()?)?;
            }
        }
        let mut count = 0;
        for (library, table) in imports {
            for index in 0.. {
                count += 1;
                if count > MAX_SYMBOLS {
                    return None;
                }
                let thunk: Thunk = self.record(*table, index).ok()?;
                if thunk.raw() == 0 {
                    break;
                }
                if !thunk.is_ordinal() {
                    // The name follows a hint of two bytes.
                    symbols.add_import(library, &self.name(thunk.address() + 2).ok()?)?;
                }
            }
        }
        Some(symbols)
    }
}
