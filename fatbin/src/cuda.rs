//! CUDA fatbins. NVIDIA does not document them; the layout is that of nvcc 12 and 13.

use fatship_gpu::{Arch, NvidiaArch, Suffix, Version};

use crate::depth::Depth;
use crate::limits::Budget;
use crate::{Codec, Format, Found, Region, Result, cubin, fingerprint};

/// What a fatbin starts with.
pub const MAGIC: &[u8] = &[0x50, 0xed, 0x55, 0xba];

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SUFFIX_A: u64 = 0x10_0000;
const SUFFIX_F: u64 = 0x20_0000;
const MAX_ENTRIES: usize = 4096;
/// A compressed cubin is opened for its toolkit only up to this size.
const MAX_OPENED: u64 = 1 << 20;
/// And for its fingerprint, up to this one. A larger one is hashed as it is stored.
const MAX_HASHED: u64 = 256 << 20;
/// The cubins of a link stub are under 2 KiB.
const MAX_STUB: u64 = 8 << 10;

/// Reads the images of the fatbin that `region` starts with, and where the fatbin ends.
pub fn read(region: Region<'_>) -> Result<(Vec<Found>, u64)> {
    let fatbin = Fatbin::read(region, Depth::IMAGES, &Budget::new(region.len()))?;
    Ok((fatbin.images, fatbin.end))
}

pub(crate) struct Fatbin {
    pub images: Vec<Found>,
    pub end: u64,
    /// Whether it is nothing but cubins without code or data.
    pub stub: bool,
}

struct Entry<'a> {
    found: Found,
    /// Its bytes as they are stored, without padding if they are compressed.
    payload: Region<'a>,
}

impl Fatbin {
    pub fn read(region: Region<'_>, depth: Depth, budget: &Budget) -> Result<Self> {
        if region.head(4)? != MAGIC {
            return Err(region.error(0, "this is not a CUDA fatbin"));
        }
        let header = region.header::<16>(0, "the fatbin's header")?;
        let start = u64::from(header.u16(6)).max(16);
        let mut rest = region.slice(start, header.u64(8), "the fatbin")?;
        let end = start + rest.len();
        let mut entries = Vec::new();
        while !rest.is_empty() {
            if entries.len() == MAX_ENTRIES {
                return Err(rest.error(0, format!("the fatbin has over {MAX_ENTRIES} entries")));
            }
            let (entry, size) = Entry::read(rest)?;
            entries.push(entry);
            rest = rest.rest(size);
        }

        // One compiler run makes a fatbin, so its smallest cubin speaks for the others.
        let is_cubin = |found: &Found| found.format == Format::Cubin;
        let smallest = entries.iter().filter(|e| is_cubin(&e.found)).min_by_key(|e| e.found.size);
        let sample = smallest
            .map(|entry| entry.open(budget, MAX_OPENED, cubin::read))
            .transpose()?
            .flatten();
        let mut stub = entries.iter().all(|e| is_cubin(&e.found) && e.found.size <= MAX_STUB);
        for entry in &entries {
            stub = stub && entry.open(budget, MAX_OPENED, cubin::is_empty)? == Some(true);
        }
        for entry in entries.iter_mut().filter(|_| depth == Depth::Fingerprints) {
            let hash = |image: Region| fingerprint::of(image, budget);
            let opened = entry.open(budget, MAX_HASHED, hash)?;
            entry.found.fingerprint = Some(opened.map_or_else(|| hash(entry.payload), Ok)?);
        }
        let mut images: Vec<Found> = entries.into_iter().map(|entry| entry.found).collect();
        if let Some(sample) = sample {
            for found in images.iter_mut().filter(|found| is_cubin(found)) {
                (found.toolkit, found.relocatable) = (sample.toolkit.clone(), sample.relocatable);
            }
        }
        Ok(Self { images, end, stub })
    }
}

impl<'a> Entry<'a> {
    /// Reads the entry that `region` starts with, and its size.
    fn read(region: Region<'a>) -> Result<(Self, u64)> {
        let entry = region.header::<64>(0, "a fatbin entry")?;
        let header_size = u64::from(entry.u32(4));
        if header_size < 64 {
            return Err(region.error(4, "a fatbin entry's header is under 64 bytes"));
        }
        let stored = region.slice(header_size, entry.u64(8), "a fatbin image")?;
        let format = match entry.u16(0) {
            1 => Format::Ptx,
            2 => Format::Cubin,
            8 => Format::LtoIr,
            _ => Format::Unknown,
        };
        let flags = entry.u64(40);
        let flagged = |flag| flags & flag != 0;
        let suffix = match (flagged(SUFFIX_A), flagged(SUFFIX_F)) {
            (true, _) => Suffix::Exact,
            (_, true) => Suffix::Family,
            _ => Suffix::None,
        };
        let sm = u16::try_from(entry.u32(28)).ok().filter(|sm| (10..1000).contains(sm));
        let sm = sm.ok_or_else(|| region.error(28, "a fatbin entry names no arch"))?;
        let ptx = format == Format::Ptx;
        let codec = flagged(ZSTD).then_some(Codec::Zstd).or(flagged(LZ4).then_some(Codec::Lz4));
        let (payload, size) = match codec {
            Some(_) => {
                (stored.slice(0, entry.u32(16).into(), "a compressed image")?, entry.u64(56))
            }
            None => (stored, stored.len()),
        };
        let ptx_version = ptx.then(|| Version::new(&[entry.u16(26).into(), entry.u16(24).into()]));
        let found = Found::new(Arch::Nvidia(NvidiaArch { ptx, sm, suffix }), format, size);
        let found = Found { codec, ptx_version, ..found };
        Ok((Self { found, payload }, header_size + stored.len()))
    }

    /// What `read` makes of its cubin, or `None` if that would be dear or is not possible.
    ///
    /// NVIDIA's libraries hold images that only its driver can decode, so failure is no damage.
    fn open<T>(
        &self,
        budget: &Budget,
        limit: u64,
        read: impl Fn(Region) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(codec) = self.found.codec else { return Ok(read(self.payload).ok()) };
        if self.found.size.max(self.payload.len()) > limit {
            return Ok(None);
        }
        budget.expand(self.found.size)?;
        let packed = self.payload.head(limit)?;
        let mut cubin = vec![0; self.found.size as usize];
        let size = match codec {
            Codec::Lz4 => lz4_flex::block::decompress_into(&packed, &mut cubin).ok(),
            _ => zstd::bulk::decompress_to_buffer(&packed, &mut cubin).ok(),
        };
        Ok(size.and_then(|size| read(Region::new(&cubin, size as u64)).ok()))
    }
}
