//! ELF programs and libraries, read through their program headers as the loader reads them.

use fatship_fatbin::Region;
use fatship_gpu::{Os, Platform, Version};

use super::Binary;
use crate::Cpu;

pub const PT_LOAD: u32 = 1;
pub const PT_DYNAMIC: u32 = 2;
pub const PT_INTERP: u32 = 3;
pub const PT_PHDR: u32 = 6;
const PT_GNU_PROPERTY: u32 = 0x6474_e553;
pub const DT_NEEDED: u64 = 1;
pub const DT_STRTAB: u64 = 5;
pub const DT_STRSZ: u64 = 10;
const DT_SONAME: u64 = 14;
pub const DT_RPATH: u64 = 15;
pub const DT_RUNPATH: u64 = 29;
const DT_FLAGS_1: u64 = 0x6fff_fffb;
const DT_VERNEED: u64 = 0x6fff_fffe;
const DF_1_PIE: u64 = 0x0800_0000;
const X86_ISA_NEEDED: u64 = 0xc000_8002;
pub const SEGMENT_SIZE: u64 = 56;

/// The most dynamic entries or version needs that are read.
const MAX_ENTRIES: u64 = 4096;
const MAX_STRING: u64 = 16 << 10;

/// A little-endian field of `width` bytes.
pub fn field(bytes: &[u8], at: usize, width: usize) -> u64 {
    bytes.iter().skip(at).take(width).rev().fold(0, |value, byte| value << 8 | u64::from(*byte))
}

#[derive(Clone, Copy)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub offset: u64,
    pub address: u64,
    pub file_size: u64,
    pub memory_size: u64,
    pub align: u64,
}

/// A 64-bit little-endian ELF file.
pub struct Elf<'a> {
    region: Region<'a>,
    pub header: Vec<u8>,
    pub segments: Vec<Segment>,
    pub dynamic: Vec<(u64, u64)>,
}

impl<'a> Elf<'a> {
    pub fn parse(region: Region<'a>) -> Result<Self, String> {
        let mut elf =
            Self { region, header: Vec::new(), segments: Vec::new(), dynamic: Vec::new() };
        elf.header = elf.bytes(0, 64, "the ELF header")?;
        let table = elf.bytes(
            field(&elf.header, 32, 8),
            field(&elf.header, 56, 2) * SEGMENT_SIZE,
            "the program headers",
        )?;
        let segment = |row: &[u8]| Segment {
            kind: field(row, 0, 4) as u32,
            flags: field(row, 4, 4) as u32,
            offset: field(row, 8, 8),
            address: field(row, 16, 8),
            file_size: field(row, 32, 8),
            memory_size: field(row, 40, 8),
            align: field(row, 48, 8),
        };
        elf.segments = table.chunks(SEGMENT_SIZE as usize).map(segment).collect();
        for load in
            elf.segments.iter().filter(|segment| segment.kind == PT_LOAD && segment.file_size > 0)
        {
            region
                .slice(load.offset, load.file_size, "a segment")
                .map_err(|error| error.to_string())?;
        }
        let entries = elf.content(PT_DYNAMIC, MAX_ENTRIES * 16)?;
        let entries =
            entries.chunks_exact(16).map(|entry| (field(entry, 0, 8), field(entry, 8, 8)));
        elf.dynamic = entries.take_while(|(tag, _)| *tag != 0).collect();
        Ok(elf)
    }

    pub fn bytes(&self, offset: u64, size: u64, what: &str) -> Result<Vec<u8>, String> {
        self.region.bytes(offset, size, what).map_err(|error| error.to_string())
    }

    pub fn segment(&self, kind: u32) -> Option<&Segment> {
        self.segments.iter().find(|segment| segment.kind == kind)
    }

    /// The start of a segment; empty if there is none.
    fn content(&self, kind: u32, limit: u64) -> Result<Vec<u8>, String> {
        self.segment(kind)
            .map_or(Ok(Vec::new()), |s| self.bytes(s.offset, s.file_size.min(limit), "a segment"))
    }

    pub fn value(&self, tag: u64) -> Option<u64> {
        self.dynamic.iter().find(|(known, _)| *known == tag).map(|(_, value)| *value)
    }

    /// Where in the file the address that a dynamic entry holds is.
    pub fn offset_of(&self, tag: u64) -> Result<u64, String> {
        let address = self.value(tag).ok_or("its dynamic section lacks a table")?;
        let within = |s: &Segment| {
            Some(s.offset + address.checked_sub(s.address).filter(|&at| at < s.file_size)?)
        };
        let mut loads = self.segments.iter().filter(|segment| segment.kind == PT_LOAD);
        loads.find_map(within).ok_or_else(|| {
            format!("its dynamic section points to {address:#x}, which is not in the file")
        })
    }

    fn string(&self, index: u64) -> Result<String, String> {
        let at = self.offset_of(DT_STRTAB)?.saturating_add(index);
        Ok(text(&self.bytes(at, self.region.len().saturating_sub(at).min(MAX_STRING), "a name")?))
    }

    fn strings(&self, tag: u64) -> Result<Vec<String>, String> {
        self.dynamic
            .iter()
            .filter(|(known, _)| *known == tag)
            .map(|(_, index)| self.string(*index))
            .collect()
    }

    /// The symbol versions that it needs, such as `GLIBC_2.38`.
    fn version_needs(&self) -> Result<Vec<String>, String> {
        let mut names = Vec::new();
        let mut next = self.value(DT_VERNEED).map(|_| self.offset_of(DT_VERNEED)).transpose()?;
        let step = |at: u64, by: u64| (by > 0).then(|| at + by);
        while let Some(at) = next {
            let file = self.bytes(at, 16, "a version need")?;
            let mut next_name = Some(at + field(&file, 8, 4));
            while let Some(at) = next_name {
                let name = self.bytes(at, 16, "a version need")?;
                if names.len() as u64 == MAX_ENTRIES {
                    return Err(format!("it lists more than {MAX_ENTRIES} symbol versions"));
                }
                names.push(self.string(field(&name, 8, 4))?);
                next_name = step(at, field(&name, 12, 4));
            }
            next = step(at, field(&file, 12, 4));
        }
        Ok(names)
    }

    /// The x86-64 level that its property note demands, if the linker wrote one.
    fn cpu(&self) -> Result<Option<Cpu>, String> {
        let note = self.content(PT_GNU_PROPERTY, 1024)?;
        // Each property is its type, its size and, for x86, four bytes and padding.
        let needed =
            note.chunks_exact(16).skip(1).find(|property| field(property, 0, 4) == X86_ISA_NEEDED);
        Ok(needed
            .and_then(|property| Cpu::ALL.get(field(property, 8, 4).checked_ilog2()? as usize))
            .copied())
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into_owned()
}

pub fn read(region: Region) -> Result<Option<Binary>, String> {
    const ET_EXEC: u64 = 2;
    const ET_DYN: u64 = 3;
    let start = region.bytes(0, 20, "the ELF header").map_err(|error| error.to_string())?;
    let kind = field(&start, 16, 2);
    let platform = match field(&start, 18, 2) {
        // Objects are not loaded, and GPUs' ELF files are device code.
        _ if kind != ET_EXEC && kind != ET_DYN => return Ok(None),
        190 | 224 => return Ok(None),
        62 if start[4] == 2 => Platform::LinuxX86_64,
        183 if start[4] == 2 => Platform::LinuxAarch64,
        _ => return Ok(Some(Binary::new(Os::Linux, None, kind == ET_EXEC))),
    };
    let elf = Elf::parse(region)?;
    let mut binary = Binary::new(Os::Linux, Some(platform), false);
    binary.soname = elf.strings(DT_SONAME)?.pop();
    binary.interpreter =
        Some(text(&elf.content(PT_INTERP, MAX_STRING)?)).filter(|path| !path.is_empty());
    binary.is_program = kind == ET_EXEC
        || elf.value(DT_FLAGS_1).is_some_and(|flags| flags & DF_1_PIE != 0)
        || (binary.interpreter.is_some() && binary.soname.is_none());
    binary.imports = elf.strings(DT_NEEDED)?;
    binary.runpath = elf.value(DT_RUNPATH).is_some();
    let search = elf.strings(if binary.runpath { DT_RUNPATH } else { DT_RPATH })?.pop();
    binary.search = search
        .iter()
        .filter(|list| !list.is_empty())
        .flat_map(|list| list.split(':'))
        .map(str::to_owned)
        .collect();

    let versions = elf.version_needs()?;
    let newest = |prefix| {
        versions.iter().filter_map(|name| name.strip_prefix(prefix)?.parse::<Version>().ok()).max()
    };
    // Packed relocations are marked by a name with no number.
    let relr =
        versions.iter().any(|name| name == "GLIBC_ABI_DT_RELR").then(|| Version::new(&[2, 36]));
    binary.needs.glibc = newest("GLIBC_").max(relr);
    // libstdc++ has a second series of versions, each of which came with one of the first.
    let abi = newest("CXXABI_").and_then(|abi| {
        const CAME_WITH: [(u32, u32); 8] =
            [(8, 20), (9, 21), (10, 22), (11, 23), (12, 26), (13, 29), (14, 31), (15, 33)];
        let (_, patch) = CAME_WITH.iter().rfind(|(own, _)| abi >= Version::new(&[1, 3, *own]))?;
        Some(Version::new(&[3, 4, *patch]))
    });
    binary.needs.glibcxx = newest("GLIBCXX_").max(abi);
    binary.needs.cpu = if platform == Platform::LinuxX86_64 { elf.cpu()? } else { None };
    Ok(Some(binary))
}
