//! Reads Mac programs and libraries.

use std::collections::HashSet;
use std::io::Read;

use fatship_fatbin::{Region, mach_o_parts};
use fatship_gpu::{Os, Platform, Version};
use object::read::macho::{
    CodeDirectory, LoadCommandData, LoadCommandVariant, MachHeader, MachOFile64,
};
use object::{BigEndian, LittleEndian as LE, NameOrOrdinal, Object, ReadCache, ReadRef, macho};
use sha2::{Digest, Sha256};

use super::{Binary, Defect, MAX_IMPORTS, Symbols};

/// dyld is stricter with files that were linked against these SDKs, or later ones.
const SDK_THAT_NEEDS_UUID: u16 = 12;
const SDK_WITHOUT_REPEATED_IMPORTS: u16 = 15;

/// Returns `None` for a file that dyld does not take, such as an object file or a Java class.
pub fn read(region: Region) -> Result<Option<Binary>, String> {
    // A universal binary is its part for Apple silicon, or else its last part.
    let mut binary = None;
    for part in mach_o_parts(region).map_err(|error| error.to_string())? {
        binary = read_part(part).map_err(|error| error.to_string())?;
        if binary.as_ref().is_some_and(|binary| binary.platform.is_some()) {
            break;
        }
    }
    Ok(binary)
}

fn read_part(region: Region) -> object::Result<Option<Binary>> {
    let data = ReadCache::new(region.reader());
    let header = macho::MachHeader64::<LE>::parse(&data, 0)?;
    let is_program = match header.filetype(LE) {
        macho::MH_EXECUTE => true,
        macho::MH_DYLIB | macho::MH_BUNDLE => false,
        _ => return Ok(None),
    };
    let platform = (header.cputype(LE) == macho::CPU_TYPE_ARM64).then_some(Platform::MacosArm64);
    let mut commands = Commands::new(Binary::new(Os::Macos, platform, is_program));
    commands.binary.can_be_imported = header.filetype(LE) == macho::MH_DYLIB;
    let mut list = header.load_commands(LE, &data, 0)?;
    for _ in 0..MAX_IMPORTS {
        let Some(command) = list.next()? else { break };
        commands.add(command, region)?;
    }
    if !commands.reexports {
        commands.binary.symbols = symbols(&data).map(Into::into);
    }
    Ok(Some(commands.finish()))
}

/// What the load commands have shown so far.
struct Commands {
    binary: Binary,
    sdk: u16,
    has_uuid: bool,
    is_signed: bool,
    /// Whether it passes on another library's symbols as its own.
    reexports: bool,
}

impl Commands {
    fn new(binary: Binary) -> Self {
        Self { binary, sdk: 0, has_uuid: false, is_signed: false, reexports: false }
    }

    fn add(&mut self, command: LoadCommandData<LE>, file: Region) -> object::Result<()> {
        let text = |string| command.string(LE, string).map(String::from_utf8_lossy);
        match command.variant()? {
            LoadCommandVariant::Rpath(rpath) => self.binary.search.push(text(rpath.path)?.into()),
            LoadCommandVariant::IdDylib(id) => {
                self.binary.soname = Some(text(id.dylib.name)?.into())
            }
            LoadCommandVariant::Dylib(import) => {
                let name = text(import.dylib.name)?.into_owned();
                let flags = command.dylib_use_flags(LE, import)?.map_or(0, |flags| flags.0);
                if command.cmd() == macho::LC_LOAD_WEAK_DYLIB
                    || flags & macho::DYLIB_USE_WEAK_LINK.0 != 0
                {
                    self.binary.optional_imports.push(name.clone());
                }
                self.reexports |= command.cmd() == macho::LC_REEXPORT_DYLIB
                    || flags & macho::DYLIB_USE_REEXPORT.0 != 0;
                self.binary.imports.push(name);
            }
            LoadCommandVariant::BuildVersion(build, _)
                if build.platform.get(LE) == macho::PLATFORM_MACOS =>
            {
                self.set_versions(build.minos.get(LE), build.sdk.get(LE));
            }
            LoadCommandVariant::VersionMin(min)
                if command.cmd() == macho::LC_VERSION_MIN_MACOSX =>
            {
                self.set_versions(min.version.get(LE), min.sdk.get(LE));
            }
            LoadCommandVariant::Uuid(_) => self.has_uuid = true,
            LoadCommandVariant::LinkeditData(place)
                if command.cmd() == macho::LC_CODE_SIGNATURE =>
            {
                if !self.is_signed && matches_signature(file, place) != Some(true) {
                    self.binary.defects.push(Defect::StaleSignature);
                }
                self.is_signed = true;
            }
            _ => {}
        }
        Ok(())
    }

    fn set_versions(&mut self, lowest: macho::Version, sdk: macho::Version) {
        self.binary.min_macos = Some(Version::new(&[lowest.major().into(), lowest.minor().into()]));
        self.sdk = sdk.major();
    }

    fn finish(self) -> Binary {
        let mut binary = self.binary;
        if binary.min_macos.is_none() {
            binary.defects.push(Defect::OtherSystem);
        }
        if !self.is_signed && binary.platform.is_some() {
            binary.defects.push(Defect::Unsigned);
        }
        if !self.has_uuid && self.sdk >= SDK_THAT_NEEDS_UUID {
            binary.defects.push(Defect::Lacks("an LC_UUID command"));
        }
        binary.defects.extend(first_repeated(&binary.search).map(Defect::RepeatedRpath));
        if self.sdk >= SDK_WITHOUT_REPEATED_IMPORTS {
            binary.defects.extend(first_repeated(&binary.imports).map(Defect::RepeatedImport));
        }
        binary
    }
}

fn first_repeated(names: &[String]) -> Option<String> {
    let mut seen = HashSet::new();
    names.iter().find(|name| !seen.insert(*name)).cloned()
}

/// Whether each page has the hash that the signature gives. Who signed it is not checked.
///
/// Returns `None` if the signature cannot be read.
fn matches_signature(file: Region, place: &macho::LinkeditDataCommand<LE>) -> Option<bool> {
    let data = ReadCache::new(file.reader());
    let mut blobs = place.code_signature(LE, &data).ok()?.blobs();
    let mut has_directory = false;
    while let Some(blob) = blobs.next().ok()? {
        let Some(directory) = blob.code_directory().ok()? else { continue };
        if directory.header().hash_type == macho::CS_HASHTYPE_SHA256 {
            return pages_match(file, &directory);
        }
        has_directory = true;
    }
    Some(has_directory)
}

fn pages_match(file: Region, directory: &CodeDirectory) -> Option<bool> {
    let page_size = match directory.header().page_size {
        0 => directory.code_limit(),
        bits => 1u64.checked_shl(bits.into())?,
    };
    let mut code = file.slice(0, directory.code_limit(), "the signed code").ok()?.reader();
    let mut page = Vec::new();
    for index in 0..directory.header().n_code_slots.get(BigEndian) {
        page.clear();
        code.by_ref().take(page_size).read_to_end(&mut page).ok()?;
        if directory.code_hash(index).ok()? != Sha256::digest(&page).as_slice() {
            return Some(false);
        }
    }
    Some(true)
}

/// Returns `None` if the symbols cannot be read, or are over the limits.
fn symbols<'a>(data: impl ReadRef<'a>) -> Option<Symbols> {
    let file = MachOFile64::<LE, _>::parse(data).ok()?;
    let mut symbols = Symbols::default();
    for export in file.exports().ok()? {
        if let NameOrOrdinal::Name(name) = export.ok()?.name() {
            symbols.add_export(name)?;
        }
    }
    for import in file.imports().ok()?.take(super::symbols::MAX_SYMBOLS) {
        let import = import.ok()?;
        if let NameOrOrdinal::Name(name) = import.name()
            && !import.is_weak()
            && !import.library().is_empty()
        {
            symbols.add_import(&String::from_utf8_lossy(import.library()), name)?;
        }
    }
    Some(symbols)
}
