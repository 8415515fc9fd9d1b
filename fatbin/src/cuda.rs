//! CUDA fatbins. NVIDIA does not document them; the layout is that of nvcc 12 and 13.

use fatship_gpu::{Arch, NvidiaArch, Suffix, Version};

use crate::depth::Depth;
use crate::limits::Budget;
use crate::{Codec, Format, FoundImage, Region, Result, cubin, fingerprint};

/// What a fatbin starts with.
pub const MAGIC: &[u8] = &[0x50, 0xed, 0x55, 0xba];

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SUFFIX_A: u64 = 0x10_0000;
const SUFFIX_F: u64 = 0x20_0000;
const MAX_ENTRIES: usize = 4096;
/// A compressed cubin is expanded to read its toolkit version only if it is at most this large.
const MAX_OPENED: u64 = 64 << 20;
/// A compressed cubin is expanded for its fingerprint only if it is at most this large. A larger
/// one is hashed as it is stored.
const MAX_HASHED: u64 = 256 << 20;
/// The cubins of a link stub are under 2 KiB.
const MAX_STUB: u64 = 8 << 10;

/// Reads the fatbin at the start of `region`. Returns its images and the offset of its end.
pub fn read(region: Region<'_>) -> Result<(Vec<FoundImage>, u64)> {
    let fatbin = Fatbin::read(region, Depth::IMAGES, &Budget::new(region.len()))?;
    Ok((fatbin.images, fatbin.end))
}

pub(crate) struct Fatbin {
    pub images: Vec<FoundImage>,
    pub end: u64,
    /// Whether it is a link stub, which has only cubins without code or data.
    pub stub: bool,
}

struct FatbinEntry<'a> {
    found: FoundImage,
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
            let (entry, size) = FatbinEntry::read(rest)?;
            entries.push(entry);
            rest = rest.rest(size);
        }

        let sample = sample_cubin(&entries, budget)?;
        let stub = is_link_stub(&entries, budget)?;
        let mut images = Vec::new();
        for entry in entries {
            let fingerprint = match depth {
                Depth::Fingerprints => Some(entry.fingerprint(budget)?),
                Depth::Listing(_) => None,
            };
            let mut found = FoundImage { fingerprint, ..entry.found };
            if found.format == Format::Cubin
                && let Some(sample) = &sample
            {
                found.toolkit = sample.toolkit.clone();
                found.relocatable = sample.relocatable;
            }
            images.push(found);
        }
        Ok(Self { images, end, stub })
    }
}

/// Opens the smallest cubin. All of them come from one compiler run, so they share its toolkit.
fn sample_cubin(entries: &[FatbinEntry], budget: &Budget) -> Result<Option<FoundImage>> {
    let cubins = entries.iter().filter(|entry| entry.found.format == Format::Cubin);
    match cubins.min_by_key(|entry| entry.found.size) {
        Some(smallest) => smallest.open(budget, MAX_OPENED, cubin::read),
        None => Ok(None),
    }
}

fn is_link_stub(entries: &[FatbinEntry], budget: &Budget) -> Result<bool> {
    let is_small_cubin =
        |entry: &FatbinEntry| entry.found.format == Format::Cubin && entry.found.size <= MAX_STUB;
    if !entries.iter().all(is_small_cubin) {
        return Ok(false);
    }
    for entry in entries {
        if entry.open(budget, MAX_OPENED, cubin::is_empty)? != Some(true) {
            return Ok(false);
        }
    }
    Ok(true)
}

impl<'a> FatbinEntry<'a> {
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
        let codec = match (flagged(ZSTD), flagged(LZ4)) {
            (true, _) => Some(Codec::Zstd),
            (_, true) => Some(Codec::Lz4),
            _ => None,
        };
        let (payload, size) = match codec {
            Some(_) => {
                (stored.slice(0, entry.u32(16).into(), "a compressed image")?, entry.u64(56))
            }
            None => (stored, stored.len()),
        };
        let ptx_version = ptx.then(|| Version::new(&[entry.u16(26).into(), entry.u16(24).into()]));
        let found = FoundImage::new(Arch::Nvidia(NvidiaArch { ptx, sm, suffix }), format, size);
        let found = FoundImage { codec, ptx_version, ..found };
        Ok((Self { found, payload }, header_size + stored.len()))
    }

    /// The hash of the expanded image, or of the stored bytes if it cannot be expanded.
    fn fingerprint(&self, budget: &Budget) -> Result<[u8; 32]> {
        match self.open(budget, MAX_HASHED, |image| fingerprint::of(image, budget))? {
            Some(hash) => Ok(hash),
            None => fingerprint::of(self.payload, budget),
        }
    }

    /// Expands the entry's cubin and calls `read` with it. Returns `None` if the cubin is larger
    /// than `limit` or cannot be read.
    ///
    /// That is not an error, because NVIDIA's libraries have images that only its driver can
    /// decode.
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
        budget.charge_expansion(self.found.size)?;
        let packed = self.payload.head(limit)?;
        let mut cubin = vec![0; self.found.size as usize];
        let size = match codec {
            Codec::Lz4 => lz4_flex::block::decompress_into(&packed, &mut cubin).ok(),
            _ => zstd::bulk::decompress_to_buffer(&packed, &mut cubin).ok(),
        };
        Ok(size.and_then(|size| read(Region::new(&cubin, size as u64)).ok()))
    }
}
