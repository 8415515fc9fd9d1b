//! Reads kpack archives and split binaries. ROCm splits a binary by moving its code objects into
//! kpack archives, one for each arch, and leaves a marker section that names them.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Vendor};

use crate::depth::Depth;
use crate::limits::{Budget, MAX_PATH};
use crate::msgpack::Document;
use crate::spool::Spool;
use crate::{Codec, Error, ForeignImage, Format, FoundImage, Region, Result};
use crate::{Scan, Unit, UnitKind};

pub(crate) const MAGIC: &[u8] = b"KPAK";

const PLACEHOLDER: &str = "@GFXARCH@";
const SPLIT_WRAPPER: u32 = 0x4b50_4948;
const MAX_SEARCH_PATHS: usize = 256;

/// Where a split binary's device code is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KpackRef {
    /// The binary's name in the archives.
    pub name: String,
    /// The archives, relative to the binary's folder: `../.kpack/blas_lib_@GFXARCH@.kpack`.
    pub search_paths: Vec<String>,
}

impl KpackRef {
    pub(crate) fn read(section: Region<'_>) -> Result<Self> {
        let mut marker = Self::default();
        let path = |document: &mut Document| match document.text()? {
            text if text.len() > MAX_PATH => Err(document.error("has too long a path")),
            text => Ok(text),
        };
        Document::new(section, "the kpack marker").map(|document, key| {
            match key {
                "kernel_name" => marker.name = path(document)?,
                "kpack_search_paths" => document.list(|document| {
                    if marker.search_paths.len() == MAX_SEARCH_PATHS {
                        return Err(document.error(&format!("has over {MAX_SEARCH_PATHS} paths")));
                    }
                    marker.search_paths.push(path(document)?);
                    Ok(())
                })?,
                _ => document.skip()?,
            }
            Ok(())
        })?;
        if marker.name.is_empty() {
            return Err(section.error(0, "the kpack marker has no kernel_name"));
        }
        Ok(marker)
    }

    /// What the runtime replaces with the device's target ID.
    pub const PLACEHOLDER: &str = PLACEHOLDER;

    /// The relative search paths, resolved against the folder of `binary`. They still contain
    /// [`Self::PLACEHOLDER`].
    pub fn patterns(&self, binary: &str) -> impl Iterator<Item = String> {
        let relative = self.search_paths.iter().filter(|path| !path.starts_with('/'));
        relative.map(move |path| normalize(&format!("{binary}/../{}", path.replace('\\', "/"))))
    }

    /// Whether the runtime would look in `archive` on behalf of `binary`, for some device.
    /// Both paths are `/`-separated and start from the same folder.
    pub fn reaches(&self, binary: &str, archive: &str) -> bool {
        let archive = normalize(archive);
        self.patterns(binary).any(|pattern| {
            let Some((before, after)) = pattern.split_once(PLACEHOLDER) else {
                return pattern == archive;
            };
            // Every placeholder stands for the same ID, so its length follows from the two paths'
            // lengths.
            let count = 1 + after.matches(PLACEHOLDER).count();
            let fixed = pattern.len() - count * PLACEHOLDER.len();
            let len = archive.len().saturating_sub(fixed) / count;
            archive.get(before.len()..before.len() + len).is_some_and(|id| {
                id.parse::<Arch>().is_ok() && pattern.replace(PLACEHOLDER, id) == archive
            })
        })
    }

    /// An empty unit for each bundle that the binary's wrappers ask for.
    pub(crate) fn units(&self, indexes: &BTreeSet<u64>, budget: &Budget) -> Result<Vec<Unit>> {
        let unit = |index: &u64| empty_unit(format!("{}#{index}", self.name), budget);
        if indexes.is_empty() {
            return Ok(vec![unit(&0)?]);
        }
        indexes.iter().map(unit).collect()
    }
}

fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn empty_unit(name: String, budget: &Budget) -> Result<Unit> {
    budget.charge_listing::<Unit>(name.len())?;
    Ok(Unit { name: Some(name), vendor: Some(Vendor::Amd), ..Unit::new(UnitKind::Kpack, 0) })
}

impl Scan {
    /// Adds the images that a kpack archive has for this split binary, and returns whether there
    /// were any. [`KpackRef::reaches`] says which archives belong to the binary.
    pub fn attach(&mut self, archive: &Scan) -> bool {
        let theirs = archive.units.iter().filter(|unit| unit.kind == UnitKind::Kpack);
        let theirs: BTreeMap<_, _> = theirs.map(|unit| (unit.name.as_deref(), unit)).collect();
        let mut any = false;
        for unit in self.units.iter_mut().filter(|unit| unit.kind == UnitKind::Kpack) {
            // The first archives had one bundle for a binary, and no index in the key.
            let bare = unit.name.as_deref().and_then(|name| name.strip_suffix("#0"));
            let Some(other) = theirs.get(&unit.name.as_deref()).or(theirs.get(&bare)) else {
                continue;
            };
            unit.images.extend_from_slice(&other.images);
            unit.foreign.extend_from_slice(&other.foreign);
            any = true;
        }
        any
    }
}

/// The indexes of the bundles that were moved to kpack archives. Each bundle has a 24-byte wrapper,
/// which splitting rewrites to hold the index.
pub(crate) fn split_indexes(wrappers: Region<'_>, budget: &Budget) -> Result<BTreeSet<u64>> {
    let mut indexes = BTreeSet::new();
    let mut rest = wrappers;
    while rest.len() >= 24 {
        let wrapper = rest.header::<24>(0, "a wrapper")?;
        budget.charge_listing::<[u8; 64]>(0)?;
        if wrapper.u32(0) == SPLIT_WRAPPER {
            indexes.insert(wrapper.u64(16));
        }
        rest = rest.rest(24).after_zeros()?;
    }
    Ok(indexes)
}

/// One code object in the table of contents.
struct TocRow {
    unit: usize,
    target: String,
    ordinal: Option<u64>,
    size: Option<u64>,
}

#[derive(Default)]
struct TableOfContents {
    scheme: Option<String>,
    zstd_offset: u64,
    zstd_size: u64,
    blobs: Vec<(u64, u64)>,
    units: Vec<Unit>,
    rows: Vec<TocRow>,
}

/// Reads an archive: a unit for each bundle of each binary.
pub(crate) fn read(region: Region<'_>, depth: Depth, budget: &Budget) -> Result<Vec<Unit>> {
    let header = region.header::<16>(0, "the kpack header")?;
    if header.u32(4) != 1 {
        return Err(Error::too_new(format!("the kpack archive has version {}", header.u32(4))));
    }
    region.slice(header.u64(8), 1, "the table of contents")?;
    let contents = TableOfContents::read(region.rest(header.u64(8)), budget)?;
    let (codec, blobs) = contents.blobs(region, budget)?;
    let TableOfContents { mut units, rows, .. } = contents;
    for TocRow { unit, target, ordinal, size } in rows {
        let blob = ordinal.and_then(|ordinal| blobs.get(usize::try_from(ordinal).ok()?));
        let blob = *blob.ok_or_else(|| {
            let problem =
                format!("the table of contents lists code for {target} that is not there");
            region.error(header.u64(8), problem)
        })?;
        let size = match (codec, size) {
            (None, _) => blob.len(),
            (_, Some(size)) => size,
            (_, None) => zstd::zstd_safe::get_frame_content_size(&blob.head(18)?)
                .ok()
                .flatten()
                .ok_or_else(|| blob.error(0, "nothing gives this code object's size"))?,
        };
        let unit = &mut units[unit];
        unit.offset = blob.start();
        let Ok(arch @ Arch::Amd(_)) = target.parse() else {
            unit.foreign.push(ForeignImage::new(&target, Format::Unknown, size));
            continue;
        };
        let mut found = FoundImage { codec, ..FoundImage::new(arch, Format::CodeObject, size) };
        match codec {
            _ if depth == Depth::IMAGES => {}
            // Many rows may name the same blob, so reading it counts against the limit on
            // expansion.
            None => {
                budget.charge_expansion(size)?;
                depth.read(&mut found, blob, budget)?;
            }
            Some(_) => {
                let stream = zstd::Decoder::with_buffer(blob.buffered())?.single_frame();
                let spool = Spool::new(stream, size, budget);
                let place = || format!("the code object at byte {}", blob.start());
                depth
                    .read(&mut found, spool.region(), budget)
                    .map_err(|error| error.within(place()))?;
            }
        }
        unit.images.push(found);
    }
    Ok(units)
}

impl TableOfContents {
    fn read(region: Region<'_>, budget: &Budget) -> Result<Self> {
        let mut contents = Self::default();
        Document::new(region, "the table of contents").map(|document, key| {
            match key {
                "compression_scheme" => contents.scheme = Some(document.text()?),
                "zstd_offset" => contents.zstd_offset = document.number()?,
                "zstd_size" => contents.zstd_size = document.number()?,
                "blobs" => document.list(|document| contents.read_blob(document, budget))?,
                "toc" => {
                    document.map(|document, name| contents.read_unit(document, name, budget))?
                }
                _ => document.skip()?,
            }
            Ok(())
        })?;
        Ok(contents)
    }

    /// Reads the offset and size of one uncompressed code object.
    fn read_blob(&mut self, document: &mut Document, budget: &Budget) -> Result<()> {
        budget.charge_listing::<(u64, u64, Region)>(0)?;
        let [Some(offset), Some(size)] = numbers(document, ["offset", "size"])? else {
            return Err(document.error("lacks a blob's place"));
        };
        self.blobs.push((offset, size));
        Ok(())
    }

    /// Reads the rows of the unit called `name`, which has one for each target.
    fn read_unit(&mut self, document: &mut Document, name: &str, budget: &Budget) -> Result<()> {
        let unit = self.units.len();
        self.units.push(empty_unit(name.to_owned(), budget)?);
        document.map(|document, target| {
            budget.charge_listing::<(TocRow, FoundImage)>(target.len())?;
            let [ordinal, size] = numbers(document, ["ordinal", "original_size"])?;
            self.rows.push(TocRow { unit, target: target.to_owned(), ordinal, size });
            Ok(())
        })
    }

    /// The stored code objects, by ordinal.
    fn blobs<'a>(
        &self,
        archive: Region<'a>,
        budget: &Budget,
    ) -> Result<(Option<Codec>, Vec<Region<'a>>)> {
        match self.scheme.as_deref() {
            None | Some("none") => {
                let blobs = self.blobs.iter().map(|&(at, size)| archive.slice(at, size, "a blob"));
                Ok((None, blobs.collect::<Result<_>>()?))
            }
            // The data is a count of frames, and then the size and the bytes of each frame.
            Some("zstd-per-kernel") => {
                let mut rest =
                    archive.slice(self.zstd_offset, self.zstd_size, "the zstd frames")?;
                let count = rest.header::<4>(0, "the count of frames")?.u32(0);
                rest = rest.rest(4);
                let mut frames = Vec::new();
                for _ in 0..count {
                    budget.charge_listing::<Region>(0)?;
                    let size = rest.header::<4>(0, "a frame's size")?.u32(0).into();
                    if size == 0 {
                        return Err(rest.error(0, "a zstd frame is empty"));
                    }
                    frames.push(rest.slice(4, size, "a zstd frame")?);
                    rest = rest.rest(4 + size);
                }
                Ok((Some(Codec::Zstd), frames))
            }
            Some(other) => {
                Err(Error::too_new(format!("the kpack archive is compressed as {other}")))
            }
        }
    }
}

/// The numbers that a map has under these keys.
fn numbers(document: &mut Document, keys: [&str; 2]) -> Result<[Option<u64>; 2]> {
    let mut values = [None; 2];
    document.map(|document, key| {
        match keys.iter().position(|wanted| *wanted == key) {
            Some(index) => values[index] = Some(document.number()?),
            None => document.skip()?,
        }
        Ok(())
    })?;
    Ok(values)
}
