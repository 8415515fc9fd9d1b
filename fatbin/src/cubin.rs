//! Reads cubins, which are NVIDIA's machine code. Their header has had two layouts, and the arch's
//! suffix can be in any of three places.

use fatship_gpu::{Arch, NvidiaArch, Suffix, Version};

use crate::host::elf::Elf;
use crate::{Format, FoundImage, Region, Result};

/// The ABI version from which the arch is the second byte of `e_flags`.
const NEW_ABI: u8 = 8;
/// How much of a section is read. The two that matter have only a few hundred bytes.
const MAX_SECTION: u64 = 16 << 10;

pub(crate) fn read(region: Region<'_>) -> Result<FoundImage> {
    let elf = Elf::read(region)?;
    let is_new_abi = elf.abi >= NEW_ABI;
    let sm = if is_new_abi { (elf.flags >> 8) & 0xff } else { elf.flags & 0xff };
    let exact_flag = if is_new_abi { 0x8 } else { 0x800 };
    let mut exact = elf.flags & exact_flag != 0;
    let mut toolkit = None;
    if !is_new_abi && (20..1000).contains(&elf.version) {
        toolkit = Some(Version::new(&[elf.version / 10, elf.version % 10]));
    }
    if sm < 10 {
        return Err(region.error(48, "the cubin names no arch"));
    }
    if let Some(records) = section_start(&elf, ".nv.compat")? {
        exact |= marked_exact(&records);
    }
    let mut family = false;
    if let Some(note) = section_start(&elf, ".note.nv.tkinfo")? {
        // The note has the compiler's version and its command line, as text.
        let text = String::from_utf8_lossy(&note);
        family = text.contains(&format!("-arch sm_{sm}f"));
        if let Some((_, rest)) = text.split_once(", release ")
            && let Some(release) = Version::leading(rest)
        {
            toolkit = Some(Version::new(&[release.major(), release.minor()]));
        }
    }
    let suffix = match (exact, family) {
        (true, _) => Suffix::Exact,
        (_, true) => Suffix::Family,
        _ => Suffix::None,
    };
    let arch = Arch::Nvidia(NvidiaArch { ptx: false, sm: sm as u16, suffix });
    let found = FoundImage::new(arch, Format::Cubin, region.len());
    Ok(FoundImage { toolkit, relocatable: elf.relocatable, ..found })
}

/// The first bytes of the section with this name, if there is one.
fn section_start(elf: &Elf, name: &str) -> Result<Option<Vec<u8>>> {
    match elf.select(|own, _| own == name.as_bytes())?.pop() {
        Some(section) => section.data.head(MAX_SECTION).map(Some),
        None => Ok(None),
    }
}

/// Whether it has neither code nor variables.
pub(crate) fn is_empty(region: Region<'_>) -> Result<bool> {
    const CONTENT: [&[u8]; 3] = [b".text", b".nv.global", b".nv.constant"];
    let wanted = |name: &[u8], _| CONTENT.iter().any(|prefix| name.starts_with(prefix));
    Ok(!Elf::read(region)?.has(wanted)?)
}

/// Whether the records of `.nv.compat` mark the code as being for exactly one arch (suffix `a`).
fn marked_exact(mut records: &[u8]) -> bool {
    const WITH_DATA: u8 = 4;
    const EXACT: u8 = 9;
    while let [format, attribute, low, high, rest @ ..] = records {
        let value = usize::from(u16::from_le_bytes([*low, *high]));
        if *format != WITH_DATA && *attribute == EXACT {
            return value == 1;
        }
        records = if *format == WITH_DATA { rest.get(value..).unwrap_or_default() } else { rest };
    }
    false
}
