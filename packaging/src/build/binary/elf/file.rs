//! Reads what an ELF program or library needs in order to load.
//!
//! Like the loader, this follows the program headers, so a file needs no section headers. It does
//! not use `object`'s `ElfFile`, which reads whole symbol tables of any size that the file claims.

use std::mem::offset_of;

use fatship_fatbin::{Reader, Region};
use fatship_gpu::{Os, Platform, Version};
use object::elf::{self, DynamicTag, FileType, Machine, ProgramType, Vernaux, Verneed};
use object::read::elf::{Dyn, NoteIterator, ProgramHeader};
use object::{LittleEndian as LE, Pod, ReadCache, ReadRef, U16};

use super::Binary;
use crate::Cpu;

pub type FileHeader = elf::FileHeader64<LE>;
pub type Segment = elf::ProgramHeader64<LE>;
pub type DynamicEntry = elf::Dyn64<LE>;

/// At most this many dynamic entries, and this many symbol versions, are read.
const MAX_ENTRIES: usize = 4096;
/// A longer name or search path is cut to this many bytes.
const MAX_STRING: u64 = 16 << 10;
/// At most this many bytes of the property note are read.
const MAX_NOTE: u64 = 1024;

/// A file that is read in small parts, so that memory does not grow with its size.
struct Input<'a> {
    region: Region<'a>,
    cache: ReadCache<Reader<'a>>,
}

impl<'a> Input<'a> {
    fn new(region: Region<'a>) -> Self {
        Self { region, cache: ReadCache::new(region.reader()) }
    }

    /// Reads `count` records at `offset`. An error calls them `what`.
    fn records<T: Pod>(&self, offset: u64, count: usize, what: &str) -> Result<&[T], String> {
        if count == 0 {
            return Ok(&[]);
        }
        self.cache.read_slice_at(offset, count).map_err(|()| {
            // The cache does not say why a read failed, but the region does.
            let size = (count as u64).saturating_mul(size_of::<T>() as u64);
            match self.region.bytes(offset, size, what) {
                Err(error) => error.to_string(),
                Ok(_) => format!("{what} cannot be read"),
            }
        })
    }

    fn record<T: Pod>(&self, offset: u64, what: &str) -> Result<T, String> {
        Ok(self.records(offset, 1, what)?[0])
    }
}

/// A 64-bit little-endian ELF file.
pub struct Elf<'a> {
    input: Input<'a>,
    pub header: FileHeader,
    pub segments: Vec<Segment>,
    /// The tag and value of each dynamic entry before `DT_NULL`.
    pub dynamic: Vec<(DynamicTag, u64)>,
}

impl<'a> Elf<'a> {
    pub fn parse(region: Region<'a>) -> Result<Self, String> {
        let input = Input::new(region);
        let header: FileHeader = input.record(0, "the ELF header")?;
        let count = usize::from(header.e_phnum.get(LE));
        let segments =
            input.records(header.e_phoff.get(LE), count, "the program headers")?.to_vec();
        let mut file = Self { input, header, segments, dynamic: Vec::new() };
        file.check_segments_are_whole()?;
        file.dynamic = file.read_dynamic()?;
        Ok(file)
    }

    /// Reads `count` records at `offset`. An error calls them `what`.
    pub fn records<T: Pod>(&self, offset: u64, count: usize, what: &str) -> Result<&[T], String> {
        self.input.records(offset, count, what)
    }

    /// The first segment of this type.
    pub fn segment(&self, kind: ProgramType) -> Option<&Segment> {
        self.segments.iter().find(|segment| segment.p_type(LE) == kind)
    }

    pub fn loadable_segments(&self) -> impl Iterator<Item = &Segment> {
        self.segments.iter().filter(|segment| segment.p_type(LE) == elf::PT_LOAD)
    }

    /// The value of the first dynamic entry with this tag.
    pub fn dynamic_value(&self, tag: DynamicTag) -> Option<u64> {
        let (_, value) = self.dynamic.iter().find(|(known, _)| *known == tag)?;
        Some(*value)
    }

    /// The file offset of the table whose address is in the dynamic entry with this tag.
    pub fn table_offset(&self, tag: DynamicTag) -> Result<u64, String> {
        let address = self.dynamic_value(tag).ok_or("its dynamic section lacks a table")?;
        for segment in self.loadable_segments() {
            if let Some(distance) = address.checked_sub(segment.p_vaddr(LE))
                && distance < segment.p_filesz(LE)
            {
                return Ok(segment.p_offset(LE) + distance);
            }
        }
        Err(format!("its dynamic section points to {address:#x}, which is not in the file"))
    }

    /// Notices a file that has been cut short.
    fn check_segments_are_whole(&self) -> Result<(), String> {
        for segment in self.loadable_segments() {
            let (offset, size) = segment.file_range(LE);
            if size > 0 {
                self.input.region.slice(offset, size, "a segment").map_err(|e| e.to_string())?;
            }
        }
        Ok(())
    }

    /// The records in the first `max_bytes` of a segment. There are none if the segment is absent.
    fn segment_start<T: Pod>(&self, kind: ProgramType, max_bytes: u64) -> Result<&[T], String> {
        let Some(segment) = self.segment(kind) else { return Ok(&[]) };
        let (offset, size) = segment.file_range(LE);
        let size = size.min(max_bytes);
        self.input.region.slice(offset, size, "a segment").map_err(|e| e.to_string())?;
        self.records(offset, size as usize / size_of::<T>(), "a segment")
    }

    fn read_dynamic(&self) -> Result<Vec<(DynamicTag, u64)>, String> {
        let max_bytes = (MAX_ENTRIES * size_of::<DynamicEntry>()) as u64;
        let entries: &[DynamicEntry] = self.segment_start(elf::PT_DYNAMIC, max_bytes)?;
        let used = entries.iter().take_while(|entry| entry.tag(LE) != elf::DT_NULL);
        Ok(used.map(|entry| (entry.tag(LE), entry.val(LE))).collect())
    }

    /// The string at this index of the dynamic string table.
    fn string(&self, index: u64) -> Result<String, String> {
        // This does not use the cache, which refuses strings over 4 KiB and a search path can be
        // longer.
        let region = self.input.region;
        let offset = self.table_offset(elf::DT_STRTAB)?.saturating_add(index);
        let size = region.len().saturating_sub(offset).min(MAX_STRING);
        let bytes = region.bytes(offset, size, "a name").map_err(|error| error.to_string())?;
        Ok(text_before_nul(&bytes))
    }

    /// The strings of all dynamic entries with this tag.
    fn strings(&self, tag: DynamicTag) -> Result<Vec<String>, String> {
        let entries = self.dynamic.iter().filter(|(known, _)| *known == tag);
        entries.map(|(_, index)| self.string(*index)).collect()
    }

    fn interpreter(&self) -> Result<Option<String>, String> {
        let path = text_before_nul(self.segment_start(elf::PT_INTERP, MAX_STRING)?);
        Ok(if path.is_empty() { None } else { Some(path) })
    }

    fn is_position_independent_program(&self) -> bool {
        self.dynamic_value(elf::DT_FLAGS_1).is_some_and(|flags| flags & elf::DF_1_PIE.0 != 0)
    }

    /// The symbol versions that the file needs, such as `GLIBC_2.38`.
    fn needed_versions(&self) -> Result<Vec<String>, String> {
        let mut names = Vec::new();
        if self.dynamic_value(elf::DT_VERNEED).is_none() {
            return Ok(names);
        }
        // Each library has a list of versions. In both lists, a distance of 0 marks the last
        // record.
        let mut offset = self.table_offset(elf::DT_VERNEED)?;
        loop {
            let library: Verneed<LE> = self.input.record(offset, "a version need")?;
            self.add_versions(offset + u64::from(library.vn_aux.get(LE)), &mut names)?;
            match library.vn_next.get(LE) {
                0 => return Ok(names),
                distance => offset += u64::from(distance),
            }
        }
    }

    /// Adds the versions that are needed of one library, whose list starts at `offset`.
    fn add_versions(&self, mut offset: u64, names: &mut Vec<String>) -> Result<(), String> {
        loop {
            let version: Vernaux<LE> = self.input.record(offset, "a version need")?;
            if names.len() == MAX_ENTRIES {
                return Err(format!("it lists more than {MAX_ENTRIES} symbol versions"));
            }
            names.push(self.string(version.vna_name.get(LE).into())?);
            match version.vna_next.get(LE) {
                0 => return Ok(()),
                distance => offset += u64::from(distance),
            }
        }
    }

    /// The x86-64 level that the file's property note asks for, if the linker wrote one.
    fn needed_cpu(&self) -> Result<Option<Cpu>, String> {
        Ok(cpu_in_note(self.segment_start(elf::PT_GNU_PROPERTY, MAX_NOTE)?))
    }
}

fn text_before_nul(bytes: &[u8]) -> String {
    let text = bytes.split(|byte| *byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).into_owned()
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

/// The newest version among the names with this prefix, such as `GLIBC_`.
fn newest(versions: &[String], prefix: &str) -> Option<Version> {
    versions.iter().filter_map(|name| name.strip_prefix(prefix)?.parse().ok()).max()
}

fn needed_glibc(versions: &[String]) -> Option<Version> {
    let numbered = newest(versions, "GLIBC_");
    // Packed relocations came with glibc 2.36, and are marked by a name that has no number.
    if versions.iter().any(|name| name == "GLIBC_ABI_DT_RELR") {
        return numbered.max(Some(Version::new(&[2, 36])));
    }
    numbered
}

fn needed_glibcxx(versions: &[String]) -> Option<Version> {
    let for_abi = newest(versions, "CXXABI_").and_then(|abi| glibcxx_with_abi(&abi));
    newest(versions, "GLIBCXX_").max(for_abi)
}

/// The `GLIBCXX` version of the first libstdc++ that has this `CXXABI` version.
fn glibcxx_with_abi(abi: &Version) -> Option<Version> {
    // Each pair (a, g) says that CXXABI_1.3.a was released together with GLIBCXX_3.4.g.
    const RELEASES: [(u32, u32); 8] =
        [(8, 20), (9, 21), (10, 22), (11, 23), (12, 26), (13, 29), (14, 31), (15, 33)];
    let (_, glibcxx) =
        RELEASES.iter().rfind(|(cxxabi, _)| *abi >= Version::new(&[1, 3, *cxxabi]))?;
    Some(Version::new(&[3, 4, *glibcxx]))
}

/// Reads an ELF file. Returns `None` for one that no loader takes: an object file, or GPU code.
pub fn read(region: Region) -> Result<Option<Binary>, String> {
    // The class, the type and the machine are at the same offsets in 32-bit and 64-bit files.
    let input = Input::new(region);
    let start: [u8; 20] = input.record(0, "the ELF header")?;
    let is_64_bit = start[offset_of!(elf::Ident, class)] == elf::ELFCLASS64.0;
    let kind: U16<LE, FileType> =
        input.record(offset_of!(FileHeader, e_type) as u64, "the ELF header")?;
    let machine: U16<LE, Machine> =
        input.record(offset_of!(FileHeader, e_machine) as u64, "the ELF header")?;

    let is_executable = match kind.get(LE) {
        elf::ET_EXEC => true,
        elf::ET_DYN => false,
        _ => return Ok(None),
    };
    let platform = match machine.get(LE) {
        elf::EM_CUDA | elf::EM_AMDGPU => return Ok(None),
        elf::EM_X86_64 if is_64_bit => Platform::LinuxX86_64,
        elf::EM_AARCH64 if is_64_bit => Platform::LinuxAarch64,
        _ => return Ok(Some(Binary::new(Os::Linux, None, is_executable))),
    };
    describe(&Elf::parse(region)?, platform, is_executable).map(Some)
}

fn describe(file: &Elf, platform: Platform, is_executable: bool) -> Result<Binary, String> {
    let mut binary = Binary::new(Os::Linux, Some(platform), false);
    binary.soname = file.strings(elf::DT_SONAME)?.pop();
    binary.interpreter = file.interpreter()?;
    // Older linkers do not mark a position-independent program, and some libraries can be run too.
    let is_unmarked_program = binary.interpreter.is_some() && binary.soname.is_none();
    binary.is_program =
        is_executable || file.is_position_independent_program() || is_unmarked_program;
    binary.imports = file.strings(elf::DT_NEEDED)?;

    binary.runpath = file.dynamic_value(elf::DT_RUNPATH).is_some();
    let search_tag = if binary.runpath { elf::DT_RUNPATH } else { elf::DT_RPATH };
    if let Some(folders) = file.strings(search_tag)?.pop()
        && !folders.is_empty()
    {
        binary.search = folders.split(':').map(str::to_owned).collect();
    }

    let versions = file.needed_versions()?;
    binary.needs.glibc = needed_glibc(&versions);
    binary.needs.glibcxx = needed_glibcxx(&versions);
    if platform == Platform::LinuxX86_64 {
        binary.needs.cpu = file.needed_cpu()?;
    }
    Ok(binary)
}
