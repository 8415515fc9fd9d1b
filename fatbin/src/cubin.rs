//! Cubins, whose header has had two layouts and whose suffix is in one of three places.

use fatship_gpu::{Arch, NvidiaArch, Suffix, Version};

use crate::host::elf::Elf;
use crate::{Format, Found, Region, Result};

/// The ABI version from which the arch is the second byte of `e_flags`.
const NEW_ABI: u8 = 8;
/// Both sections that are read are a few hundred bytes.
const MAX_SECTION: u64 = 16 << 10;

pub(crate) fn read(region: Region<'_>) -> Result<Found> {
    let elf = Elf::read(region)?;
    let (sm, mut exact, mut toolkit) = if elf.abi < NEW_ABI {
        let toolkit = Version::new(&[elf.version / 10, elf.version % 10]);
        (
            elf.flags & 0xff,
            elf.flags & 0x800 != 0,
            (20..1000).contains(&elf.version).then_some(toolkit),
        )
    } else {
        (elf.flags >> 8 & 0xff, elf.flags & 0x8 != 0, None)
    };
    if sm < 10 {
        return Err(region.error(48, "the cubin names no arch"));
    }
    let mut family = false;
    for name in [".nv.compat", ".note.nv.tkinfo"] {
        let Some(section) = elf.select(|own, _| own == name.as_bytes())?.pop() else { continue };
        let bytes = section.data.head(MAX_SECTION)?;
        if name == ".nv.compat" {
            exact |= marked_exact(&bytes);
        } else {
            // The tool's version and its command line, as text.
            let text = String::from_utf8_lossy(&bytes);
            family = text.contains(&format!("-arch sm_{sm}f"));
            let release = text.split_once(", release ").and_then(|(_, v)| Version::leading(v));
            toolkit = release.map(|v| Version::new(&[v.major(), v.minor()])).or(toolkit);
        }
    }
    let suffix = match (exact, family) {
        (true, _) => Suffix::Exact,
        (_, true) => Suffix::Family,
        _ => Suffix::None,
    };
    let arch = Arch::Nvidia(NvidiaArch { ptx: false, sm: sm as u16, suffix });
    let found = Found::new(arch, Format::Cubin, region.len());
    Ok(Found { toolkit, relocatable: elf.relocatable, ..found })
}

/// Whether it has neither code nor variables.
pub(crate) fn is_empty(region: Region<'_>) -> Result<bool> {
    const CONTENT: [&[u8]; 3] = [b".text", b".nv.global", b".nv.constant"];
    let wanted = |name: &[u8], _| CONTENT.iter().any(|prefix| name.starts_with(prefix));
    Ok(!Elf::read(region)?.has(wanted)?)
}

/// Whether the records of `.nv.compat` say `a`.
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
