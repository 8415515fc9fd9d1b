//! AMD code objects: the arch from the ELF header, the kernels from the metadata note.

use fatship_gpu::{AmdArch, Arch, Catalog, Feature};
use serde::{Deserialize, Serialize};

use crate::region::Header;
use crate::{Format, Found, Region, Result};

const EM_AMDGPU: u16 = 224;
const SHT_NOTE: u32 = 7;
const NT_AMDGPU_METADATA: u32 = 32;
const MAX_METADATA: u64 = 64 << 20;
const MAX_NESTING: usize = 16;

/// What a kernel needs of the device.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Kernel {
    /// Its symbol.
    #[serde(alias = ".name")]
    pub name: String,
    /// Bytes of static LDS.
    #[serde(alias = ".group_segment_fixed_size")]
    pub lds: u64,
    /// Lanes in a wave.
    #[serde(alias = ".wavefront_size")]
    pub wave: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    #[serde(rename = "amdhsa.target")]
    target: String,
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

/// Reads what a code object was compiled for.
pub fn read(region: Region<'_>, catalog: &Catalog) -> Result<Found> {
    let header = elf_header(region)?;
    let (abi, flags) = (header.0[8], header.u32(48));
    let info = catalog.by_mach(flags as u8);
    // A chip that is newer than the catalog still names itself in its metadata.
    let name = match info {
        Some(info) => Some(info.name.clone()),
        None => metadata(region)?.target.split_once("--").and_then(|(_, id)| id.parse().ok()),
    };
    let Some(Arch::Amd(AmdArch { processor, .. })) = name else {
        return Err(region.error(48, format!("unknown AMD machine number {:#x}", flags as u8)));
    };
    let setting = |feature, shift: u32, v3_bit: u32| match (abi, flags >> shift & 3) {
        (..=1, _) => {
            info.is_some_and(|i| i.features.contains(&feature)).then_some(flags & v3_bit != 0)
        }
        (_, 2) => Some(false),
        (_, 3) => Some(true),
        _ => None,
    };
    let xnack = setting(Feature::Xnack, 8, 0x100);
    let sramecc = setting(Feature::Sramecc, 10, 0x200);
    let arch = Arch::Amd(AmdArch { processor, sramecc, xnack });
    let generic_version = Some((flags >> 24) as u8).filter(|&version| version > 0);
    Ok(Found { generic_version, ..Found::new(arch, Format::CodeObject, region.len()) })
}

/// Lists a code object's kernels.
pub fn kernels(region: Region<'_>) -> Result<Vec<Kernel>> {
    Ok(metadata(region)?.kernels)
}

fn elf_header(region: Region<'_>) -> Result<Header<64>> {
    let header = region.header::<64>(0, "the code object's header")?;
    if !header.0.starts_with(b"\x7fELF\x02") || header.u16(18) != EM_AMDGPU {
        return Err(region.error(0, "this is not an AMD code object"));
    }
    Ok(header)
}

fn metadata(region: Region<'_>) -> Result<Metadata> {
    let header = elf_header(region)?;
    let count = u64::from(header.u16(60));
    let sections = region.slice(header.u64(40), count * 64, "the section table")?;
    let mut all = Metadata::default();
    for index in 0..count {
        let section = sections.header::<64>(index * 64, "a section header")?;
        if section.u32(4) != SHT_NOTE {
            continue;
        }
        let notes = region.slice(section.u64(24), section.u64(32), "the note section")?;
        if notes.len() > MAX_METADATA {
            return Err(notes.error(0, format!("the notes are over {MAX_METADATA} bytes")));
        }
        let mut at = 0;
        while at + 12 <= notes.len() {
            let note = notes.header::<12>(at, "a note")?;
            let start = at + 12 + u64::from(note.u32(0)).next_multiple_of(4);
            let size = u64::from(note.u32(4));
            // A linker that works in partitions leaves a note for each.
            if note.u32(8) == NT_AMDGPU_METADATA {
                let bytes = notes.bytes(start, size, "the kernel metadata")?;
                let mut decoder = rmp_serde::Deserializer::from_read_ref(&bytes);
                decoder.set_max_depth(MAX_NESTING);
                let part = Metadata::deserialize(&mut decoder)
                    .map_err(|error| notes.error(start, format!("bad kernel metadata: {error}")))?;
                all.target = part.target;
                all.kernels.extend(part.kernels);
            }
            at = start + size.next_multiple_of(4);
        }
        break;
    }
    Ok(all)
}
