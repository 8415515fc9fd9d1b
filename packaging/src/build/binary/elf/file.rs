//! Reads the tables of an ELF program or library.
//!
//! Like the loader, this follows the program headers, so a file needs no section headers. It does
//! not use `object`'s `ElfFile`, which reads whole symbol tables of any size that the file claims.

use fatship_fatbin::{Reader, Region};
use object::elf::{self, DynamicTag, ProgramType};
use object::read::elf::{Dyn, ProgramHeader};
use object::{LittleEndian as LE, Pod, ReadCache, ReadRef};

pub type FileHeader = elf::FileHeader64<LE>;
pub type Segment = elf::ProgramHeader64<LE>;
pub type DynamicEntry = elf::Dyn64<LE>;

/// At most this many dynamic entries, and this many symbol versions, are read.
pub const MAX_ENTRIES: usize = 4096;
/// A longer name or search path is cut to this many bytes.
const MAX_STRING: u64 = 16 << 10;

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

    /// Reads one record at `offset`. An error calls it `what`.
    pub fn record<T: Pod>(&self, offset: u64, what: &str) -> Result<T, String> {
        self.input.record(offset, what)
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
    pub fn segment_start<T: Pod>(&self, kind: ProgramType, max_bytes: u64) -> Result<&[T], String> {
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
    pub fn string(&self, index: u64) -> Result<String, String> {
        // This does not use the cache, which refuses strings over 4 KiB and a search path can be
        // longer.
        let region = self.input.region;
        let offset = self.table_offset(elf::DT_STRTAB)?.saturating_add(index);
        let size = region.len().saturating_sub(offset).min(MAX_STRING);
        let bytes = region.bytes(offset, size, "a name").map_err(|error| error.to_string())?;
        Ok(text_before_nul(&bytes))
    }

    /// The strings of all dynamic entries with this tag.
    pub fn strings(&self, tag: DynamicTag) -> Result<Vec<String>, String> {
        let entries = self.dynamic.iter().filter(|(known, _)| *known == tag);
        entries.map(|(_, index)| self.string(*index)).collect()
    }

    pub fn interpreter(&self) -> Result<Option<String>, String> {
        let path = text_before_nul(self.segment_start(elf::PT_INTERP, MAX_STRING)?);
        Ok(if path.is_empty() { None } else { Some(path) })
    }

    /// Whether the dynamic entry with this tag has this bit set.
    pub fn has_flag(&self, tag: DynamicTag, flag: u64) -> bool {
        self.dynamic_value(tag).is_some_and(|flags| flags & flag != 0)
    }
}

fn text_before_nul(bytes: &[u8]) -> String {
    let text = bytes.split(|byte| *byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).into_owned()
}
