//! Changes an ELF file's library search path.
//!
//! New program headers, dynamic entries and strings go into a segment at the end of the file.
//! Nothing that is there moves, so a 1 GB library is not rewritten, and one whose device code was
//! split out into kpack archives keeps its layout.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use fatship_fatbin::Region;

use super::elf::{
    DT_NEEDED, DT_RPATH, DT_RUNPATH, DT_STRSZ, DT_STRTAB, Elf, PT_DYNAMIC, PT_INTERP, PT_LOAD,
    PT_PHDR, SEGMENT_SIZE, Segment, field,
};

/// A multiple of every page size in use.
const PAGE: u64 = 64 << 10;
const READ_WRITE: u32 = 6;
const SHT_DYNAMIC: u64 = 6;
/// The most zeros that are added to make up for a program's uninitialised data.
const MAX_PADDING: u64 = 4 << 30;

/// Sets the path, or with no folders removes it, and adds `imports` after those that the file has.
///
/// It is an `RPATH`, which the loader searches before `LD_LIBRARY_PATH`, so that an SDK on the
/// user's PC cannot displace the package's libraries.
pub fn set_rpath(path: &Path, folders: &[String], imports: &[String]) -> io::Result<()> {
    let mut file = fs_err::OpenOptions::new().read(true).write(true).open(path)?;
    let size = file.metadata()?.len();
    let writes = edits(Region::new(file.file(), size), folders, imports).map_err(|problem| {
        io::Error::other(format!("cannot set the library path of {}: {problem}", path.display()))
    })?;
    for (offset, bytes) in writes {
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(&bytes)?;
    }
    Ok(())
}

fn words(values: impl IntoIterator<Item = u64>) -> Vec<u8> {
    values.into_iter().flat_map(u64::to_le_bytes).collect()
}

/// Where a table is put: address, offset and size, as a section header has them.
type Place = [u64; 3];

fn edits(
    region: Region,
    folders: &[String],
    imports: &[String],
) -> Result<Vec<(u64, Vec<u8>)>, String> {
    let elf = Elf::parse(region)?;
    let mut strings = elf.bytes(
        elf.offset_of(DT_STRTAB)?,
        elf.value(DT_STRSZ).unwrap_or(0),
        "the dynamic strings",
    )?;
    let mut dynamic = elf.dynamic.clone();
    dynamic.retain(|(tag, _)| ![DT_RPATH, DT_RUNPATH, DT_STRTAB, DT_STRSZ].contains(tag));
    for import in imports {
        dynamic.push((DT_NEEDED, strings.len() as u64));
        strings.extend(import.bytes().chain([0]));
    }
    if !folders.is_empty() {
        dynamic.push((DT_RPATH, strings.len() as u64));
        strings.extend(folders.join(":").bytes().chain([0]));
    }

    let (address, offset) = free_place(&elf, region.len()).ok_or("its segments leave no room")?;
    let place = |start: u64, size: u64| -> Place { [address + start, offset + start, size] };
    let headers = place(0, (elf.segments.len() as u64 + 1) * SEGMENT_SIZE);
    let entries = place(headers[2], (dynamic.len() as u64 + 3) * 16);
    let names = place(headers[2] + entries[2], strings.len() as u64);
    dynamic.extend([(DT_STRTAB, names[0]), (DT_STRSZ, names[2]), (0, 0)]);

    let moved = |segment: Segment, [address, offset, size]: Place| Segment {
        address,
        offset,
        file_size: size,
        memory_size: size,
        ..segment
    };
    let mut segments = elf.segments.clone();
    for segment in &mut segments {
        match segment.kind {
            PT_PHDR => *segment = moved(*segment, headers),
            PT_DYNAMIC => *segment = moved(*segment, entries),
            _ => {}
        }
    }
    // Loadable segments must be in order of address.
    let last =
        segments.iter().rposition(|segment| segment.kind == PT_LOAD).ok_or("it has no segments")?;
    let load =
        Segment { flags: READ_WRITE, align: segments[last].align.min(PAGE), ..segments[last] };
    segments.insert(last + 1, moved(load, place(0, headers[2] + entries[2] + names[2])));
    let count = u16::try_from(segments.len()).map_err(|_| "it has too many segments")?;

    let row = |s: Segment| {
        [
            u64::from(s.flags) << 32 | u64::from(s.kind),
            s.offset,
            s.address,
            s.address,
            s.file_size,
            s.memory_size,
            s.align,
        ]
    };
    let tables =
        segments.into_iter().flat_map(row).chain(dynamic.into_iter().flat_map(<[u64; 2]>::from));
    let mut writes = vec![
        (offset, [words(tables), strings].concat()),
        (32, words([offset])),
        (56, count.to_le_bytes().to_vec()),
    ];

    // The loader ignores section headers, but readelf and strip go by them.
    let table = field(&elf.header, 40, 8);
    let sections = elf.bytes(table, field(&elf.header, 60, 2) * 64, "the section headers")?;
    if let Some((index, section)) =
        sections.chunks(64).enumerate().find(|(_, s)| field(s, 4, 4) == SHT_DYNAMIC)
    {
        let linked = Some(field(section, 40, 4)).filter(|link| link * 64 < sections.len() as u64);
        writes.push((table + index as u64 * 64 + 16, words(entries)));
        writes.extend(linked.map(|link| (table + link * 64 + 16, words(names))));
    }
    Ok(writes)
}

/// An address past all that is loaded, and an offset past the end of the file.
fn free_place(elf: &Elf, file_size: u64) -> Option<(u64, u64)> {
    let loads = || elf.segments.iter().filter(|segment| segment.kind == PT_LOAD);
    let top = loads()
        .map(|load| load.address.saturating_add(load.memory_size))
        .max()
        .filter(|top| *top < 1 << 48)?;
    let (address, offset) = (top.next_multiple_of(PAGE), file_size.next_multiple_of(PAGE));
    if elf.segment(PT_INTERP).is_none() {
        return Some((address, offset));
    }
    // Linux before 5.18 takes a program's headers to be as far from its start in memory as in the file.
    let base = loads().next().and_then(|first| first.address.checked_sub(first.offset))?;
    let offset = offset.max(address - base);
    (offset - file_size < MAX_PADDING).then_some((base + offset, offset))
}
