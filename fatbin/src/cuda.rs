//! CUDA fatbins. NVIDIA does not document them; the layout is that of nvcc 12 and 13.

use fatship_gpu::{Arch, NvidiaArch, Suffix, Version};

use crate::{Codec, Format, Found, Region, Result};

/// What a fatbin starts with.
pub const MAGIC: &[u8] = &[0x50, 0xed, 0x55, 0xba];

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SUFFIX_A: u64 = 0x10_0000;
const SUFFIX_F: u64 = 0x20_0000;

/// Reads the images of the fatbin that `region` starts with, and where the fatbin ends.
pub fn read(region: Region<'_>) -> Result<(Vec<Found>, u64)> {
    if !region.starts_with(MAGIC) {
        return Err(region.error(0, "this is not a CUDA fatbin"));
    }
    let header = region.header::<16>(0, "the fatbin's header")?;
    let start = u64::from(header.u16(6)).max(16);
    let entries = region.slice(start, header.u64(8), "the fatbin")?;
    let (mut images, mut at) = (Vec::new(), 0);
    while at < entries.len() {
        let entry = entries.header::<64>(at, "a fatbin entry")?;
        let header_size = u64::from(entry.u32(4));
        if header_size < 64 {
            return Err(entries.error(at + 4, "a fatbin entry's header is under 64 bytes"));
        }
        let payload = entries.slice(at + header_size, entry.u64(8), "a fatbin image")?;
        let format = match entry.u16(0) {
            1 => Format::Ptx,
            2 => Format::Cubin,
            8 => Format::LtoIr,
            kind => return Err(entries.error(at, format!("unknown kind of fatbin entry, {kind}"))),
        };
        let flags = entry.u64(40);
        let flagged = |flag| flags & flag != 0;
        let suffix = match (flagged(SUFFIX_A), flagged(SUFFIX_F)) {
            (true, _) => Suffix::Exact,
            (_, true) => Suffix::Family,
            _ => Suffix::None,
        };
        let sm = u16::try_from(entry.u32(28)).ok().filter(|sm| (10..1000).contains(sm));
        let sm = sm.ok_or_else(|| entries.error(at + 28, "a fatbin entry names no arch"))?;
        let ptx = format == Format::Ptx;
        let codec = flagged(ZSTD).then_some(Codec::Zstd).or(flagged(LZ4).then_some(Codec::Lz4));
        let size = if codec.is_some() { entry.u64(56) } else { payload.len() };
        let isa = Version::new(&[entry.u16(26).into(), entry.u16(24).into()]);
        let found = Found::new(Arch::Nvidia(NvidiaArch { ptx, sm, suffix }), format, size);
        images.push(Found { codec, ptx_version: ptx.then_some(isa), ..found });
        at += header_size + payload.len();
    }
    Ok((images, start + entries.len()))
}
