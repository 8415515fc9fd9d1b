//! Changes an ELF file's library search path.
//!
//! New program headers, dynamic entries and strings go into a segment at the end of the file.
//! Nothing that is there moves, so a 1 GB library is not rewritten, and one whose device code was
//! split out into kpack archives keeps its layout.

use std::io::{self, Seek, SeekFrom, Write};
use std::mem::offset_of;
use std::path::Path;

use fatship_fatbin::Region;
use object::elf::{self, DynamicTag};
use object::pod::bytes_of_slice;
use object::read::elf::{ProgramHeader, SectionHeader};
use object::{I64, LittleEndian as LE, U64};

use super::elf::{DynamicEntry, Elf, FileHeader, Segment};

type Section = elf::SectionHeader64<LE>;

/// A multiple of every page size in use.
const PAGE: u64 = 64 << 10;
/// At most this many zeros are added to the file to make up for a program's uninitialised data.
const MAX_PADDING: u64 = 4 << 30;

/// Sets the search path to `folders`, or removes it if there are none. Also adds `imports` after
/// the libraries that the file already imports.
///
/// The path is an `RPATH`, which the loader searches before `LD_LIBRARY_PATH`, so that an SDK on
/// the user's PC cannot displace the package's libraries.
pub fn set_rpath(path: &Path, folders: &[String], imports: &[String]) -> io::Result<()> {
    let mut file = fs_err::OpenOptions::new().read(true).write(true).open(path)?;
    let size = file.metadata()?.len();
    let edits =
        plan_edits(Region::new(file.file(), size), folders, imports).map_err(|problem| {
            io::Error::other(format!(
                "cannot set the library path of {}: {problem}",
                path.display()
            ))
        })?;
    for edit in edits {
        file.seek(SeekFrom::Start(edit.offset))?;
        file.write_all(&edit.bytes)?;
    }
    Ok(())
}

/// Bytes to write at an offset in the file.
struct Edit {
    offset: u64,
    bytes: Vec<u8>,
}

/// Where a table is, in memory and in the file.
#[derive(Clone, Copy)]
struct Placement {
    address: u64,
    offset: u64,
    size: u64,
}

impl Placement {
    /// The placement of a table of `size` bytes that comes right after this one.
    fn followed_by(self, size: usize) -> Self {
        Self {
            address: self.address + self.size,
            offset: self.offset + self.size,
            size: size as u64,
        }
    }

    fn apply_to(self, segment: &mut Segment) {
        segment.p_vaddr.set(LE, self.address);
        segment.p_offset.set(LE, self.offset);
        segment.p_filesz.set(LE, self.size);
        segment.p_memsz.set(LE, self.size);
    }
}

/// The three tables of the new segment, in their order.
struct Layout {
    program_headers: Placement,
    dynamic: Placement,
    strings: Placement,
}

impl Layout {
    fn whole_segment(&self) -> Placement {
        let size = self.program_headers.size + self.dynamic.size + self.strings.size;
        Placement { size, ..self.program_headers }
    }
}

fn plan_edits(region: Region, folders: &[String], imports: &[String]) -> Result<Vec<Edit>, String> {
    let file = Elf::parse(region)?;
    let strings_offset = file.table_offset(elf::DT_STRTAB)?;
    let strings_size = file.dynamic_value(elf::DT_STRSZ).unwrap_or(0);
    let mut strings = region
        .bytes(strings_offset, strings_size, "the dynamic strings")
        .map_err(|error| error.to_string())?;

    let replaced = [elf::DT_RPATH, elf::DT_RUNPATH, elf::DT_STRTAB, elf::DT_STRSZ];
    let kept = file.dynamic.iter().filter(|(tag, _)| !replaced.contains(tag));
    let mut dynamic: Vec<DynamicEntry> =
        kept.map(|&(tag, value)| dynamic_entry(tag, value)).collect();
    for import in imports {
        dynamic.push(dynamic_entry(elf::DT_NEEDED, add_string(&mut strings, import)));
    }
    if !folders.is_empty() {
        dynamic.push(dynamic_entry(elf::DT_RPATH, add_string(&mut strings, &folders.join(":"))));
    }

    // The tables have room for the new segment's header, and for the three entries added below.
    let start = free_space(&file, region.len()).ok_or("its segments leave no room")?;
    let program_headers = start.followed_by((file.segments.len() + 1) * size_of::<Segment>());
    let entries = program_headers.followed_by((dynamic.len() + 3) * size_of::<DynamicEntry>());
    let layout =
        Layout { program_headers, dynamic: entries, strings: entries.followed_by(strings.len()) };
    dynamic.push(dynamic_entry(elf::DT_STRTAB, layout.strings.address));
    dynamic.push(dynamic_entry(elf::DT_STRSZ, layout.strings.size));
    dynamic.push(dynamic_entry(elf::DT_NULL, 0));

    let segments = new_program_headers(&file, &layout)?;
    let count = u16::try_from(segments.len()).map_err(|_| "it has too many segments")?;
    let tables = [bytes_of_slice(&segments), bytes_of_slice(&dynamic), &strings].concat();
    let mut edits = vec![
        Edit { offset: start.offset, bytes: tables },
        Edit {
            offset: offset_of!(FileHeader, e_phoff) as u64,
            bytes: start.offset.to_le_bytes().to_vec(),
        },
        Edit {
            offset: offset_of!(FileHeader, e_phnum) as u64,
            bytes: count.to_le_bytes().to_vec(),
        },
    ];
    edits.extend(section_edits(&file, &layout)?);
    Ok(edits)
}

fn dynamic_entry(tag: DynamicTag, value: u64) -> DynamicEntry {
    DynamicEntry { d_tag: I64::new(LE, tag), d_val: U64::new(LE, value) }
}

/// Appends a string to a string table, and returns its index.
fn add_string(table: &mut Vec<u8>, text: &str) -> u64 {
    let index = table.len() as u64;
    table.extend(text.bytes());
    table.push(0);
    index
}

/// The file's program headers, pointed at the new tables and with the new segment added.
fn new_program_headers(file: &Elf, layout: &Layout) -> Result<Vec<Segment>, String> {
    let mut segments = file.segments.clone();
    for segment in &mut segments {
        match segment.p_type(LE) {
            elf::PT_PHDR => layout.program_headers.apply_to(segment),
            elf::PT_DYNAMIC => layout.dynamic.apply_to(segment),
            _ => {}
        }
    }
    // Loadable segments must be in order of address, so the new one follows the last of them.
    let last = segments.iter().rposition(|segment| segment.p_type(LE) == elf::PT_LOAD);
    let last = last.ok_or("it has no segments")?;
    let mut added = segments[last];
    added.p_flags.set(LE, elf::PF_R | elf::PF_W);
    added.p_align.set(LE, segments[last].p_align(LE).min(PAGE));
    layout.whole_segment().apply_to(&mut added);
    segments.insert(last + 1, added);
    for segment in &mut segments {
        segment.p_paddr = segment.p_vaddr;
    }
    Ok(segments)
}

/// Points the section headers at the new tables. The loader ignores them, but readelf and strip do
/// not.
fn section_edits(file: &Elf, layout: &Layout) -> Result<Vec<Edit>, String> {
    let table_offset = file.header.e_shoff.get(LE);
    let count = usize::from(file.header.e_shnum.get(LE));
    let sections: &[Section] = file.records(table_offset, count, "the section headers")?;
    let move_section = |index: usize, to: Placement| {
        // The address, the offset and the size follow one another in a section header.
        let field = index * size_of::<Section>() + offset_of!(Section, sh_addr);
        let bytes = [to.address, to.offset, to.size].map(u64::to_le_bytes).concat();
        Edit { offset: table_offset + field as u64, bytes }
    };
    let mut edits = Vec::new();
    if let Some(index) = sections.iter().position(|section| section.sh_type(LE) == elf::SHT_DYNAMIC)
    {
        edits.push(move_section(index, layout.dynamic));
        let strings_index = sections[index].sh_link(LE) as usize;
        if strings_index < sections.len() {
            edits.push(move_section(strings_index, layout.strings));
        }
    }
    Ok(edits)
}

/// An empty placement, at an address past everything that is loaded and past the end of the file.
fn free_space(file: &Elf, file_size: u64) -> Option<Placement> {
    const ADDRESS_LIMIT: u64 = 1 << 48;
    let end_of = |segment: &Segment| segment.p_vaddr(LE).saturating_add(segment.p_memsz(LE));
    let top = file.loadable_segments().map(end_of).max()?;
    if top >= ADDRESS_LIMIT {
        return None;
    }
    let address = top.next_multiple_of(PAGE);
    let offset = file_size.next_multiple_of(PAGE);
    if file.segment(elf::PT_INTERP).is_none() {
        return Some(Placement { address, offset, size: 0 });
    }
    // Linux before 5.18 assumes that a program's headers are as far from its start in memory as
    // they are in the file.
    let first = file.loadable_segments().next()?;
    let base = first.p_vaddr(LE).checked_sub(first.p_offset(LE))?;
    let offset = offset.max(address - base);
    if offset - file_size >= MAX_PADDING {
        return None;
    }
    Some(Placement { address: base + offset, offset, size: 0 })
}
