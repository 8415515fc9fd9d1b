//! LLVM offload binaries, which clang's new driver leaves in `.llvm.offloading`.

use crate::region::check_disjoint;
use crate::{Error, Region, Result};

pub(crate) const MAGIC: &[u8] = &[0x10, 0xff, 0x10, 0xad];

const ENTRY_SIZE: u64 = 40;
const METADATA_ONLY: u32 = 1;
const MAX_ENTRIES: u64 = 4096;
const MAX_STRINGS: u64 = 64;
const MAX_TEXT: u64 = 512;

pub(crate) struct OffloadEntry<'a> {
    /// Its arch, or else its triple.
    pub target: String,
    pub payload: Region<'a>,
}

/// Reads the offload binary at the start of `region`. Returns its entries and the offset of its
/// end.
pub(crate) fn read(region: Region<'_>) -> Result<(Vec<OffloadEntry<'_>>, u64)> {
    let header = region.header::<32>(0, "the offload binary's header")?;
    if !header.0.starts_with(MAGIC) {
        return Err(region.error(0, "this is not an offload binary"));
    }
    let version = header.u32(4);
    let count = match version {
        1 => 1,
        2 => header.u64(24),
        _ => return Err(Error::too_new(format!("an offload binary has version {version}"))),
    };
    if count > MAX_ENTRIES {
        let problem =
            format!("the offload binary claims {count} entries; the limit is {MAX_ENTRIES}");
        return Err(region.error(24, problem));
    }
    let binary = region.slice(0, header.u64(8), "the offload binary")?;
    binary.slice(0, 32, "the offload binary's header")?;
    let table = binary.slice(header.u64(16), count * ENTRY_SIZE, "the offload binary's entries")?;
    let mut entries = Vec::new();
    for at in (0..count).map(|index| index * ENTRY_SIZE) {
        let entry = table.header::<40>(at, "an offload entry")?;
        if version > 1 && entry.u32(4) & METADATA_ONLY != 0 {
            continue;
        }
        if entry.u64(16) > MAX_STRINGS {
            return Err(table.error(at + 16, format!("an entry has over {MAX_STRINGS} strings")));
        }
        let strings = binary.slice(entry.u64(8), entry.u64(16) * 16, "an entry's strings")?;
        let mut arch = String::new();
        let mut triple = String::new();
        for at in (0..strings.len()).step_by(16) {
            let pair = strings.header::<16>(at, "an entry's strings")?;
            match binary.text(pair.u64(0), MAX_TEXT, "a key")?.as_str() {
                "arch" => arch = binary.text(pair.u64(8), MAX_TEXT, "an arch")?,
                "triple" => triple = binary.text(pair.u64(8), MAX_TEXT, "a triple")?,
                _ => {}
            }
        }
        let payload = binary.slice(entry.u64(24), entry.u64(32), "an offload image")?;
        entries.push(OffloadEntry { target: if arch.is_empty() { triple } else { arch }, payload });
    }
    check_disjoint(entries.iter().map(|entry| entry.payload), "the offload binary's images")?;
    Ok((entries, binary.len()))
}
