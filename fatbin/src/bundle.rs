//! Reads and writes clang offload bundles, which have a table of IDs and a code object for each ID.

use fatship_gpu::Arch;

use crate::{Region, Result};

/// What a bundle starts with.
pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// HIP aligns code objects to this, and looks for the table only this far into a bundle.
const PAGE: usize = 4096;
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";
const MAX_ENTRIES: u64 = 4096;
pub(crate) const MAX_ID: u64 = 512;

/// One entry of a bundle's table.
pub struct BundleEntry<'a> {
    /// The offload kind, the triple and the target ID, such as `hipv4-amdgcn-amd-amdhsa--gfx1032`.
    pub id: String,
    /// Its bytes.
    pub payload: Region<'a>,
}

/// The target ID in an entry's ID: `gfx90a:xnack-` of `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
pub fn target_id(id: &str) -> &str {
    // Target IDs hold dashes of their own, and the oldest IDs lack the environment field.
    let after_os = id.splitn(5, '-').nth(4).unwrap_or_default();
    if after_os.parse::<Arch>().is_ok() {
        return after_os;
    }
    after_os.split_once('-').map_or("", |(_, target)| target)
}

/// Reads the bundle at the start of `region`. Returns its device entries and the offset of its end.
pub fn read(region: Region<'_>) -> Result<(Vec<BundleEntry<'_>>, u64)> {
    if region.head(MAGIC.len() as u64)? != MAGIC {
        return Err(region.error(0, "this is not an offload bundle"));
    }
    let count = region.header::<32>(0, "the bundle's header")?.u64(24);
    if count > MAX_ENTRIES {
        let problem = format!("the bundle claims {count} entries; the limit is {MAX_ENTRIES}");
        return Err(region.error(24, problem));
    }
    let mut entries = Vec::new();
    let mut ranges = Vec::new();
    let mut at = 32;
    for _ in 0..count {
        let row = region.header::<24>(at, "the bundle's table")?;
        let offset = row.u64(0);
        let size = row.u64(8);
        let id_size = row.u64(16);
        if id_size > MAX_ID {
            let problem = format!("a bundle ID claims {id_size} bytes; the limit is {MAX_ID}");
            return Err(region.error(at + 16, problem));
        }
        let id =
            String::from_utf8_lossy(&region.bytes(at + 24, id_size, "a bundle ID")?).into_owned();
        at += 24 + id_size;
        if size > 0 {
            let payload = region.slice(offset, size, "a bundle entry")?;
            ranges.push((offset, offset + size));
            if !id.starts_with("host-") {
                entries.push(BundleEntry { id, payload });
            }
        }
    }
    ranges.sort_unstable();
    let mut end = at;
    for (entry_start, entry_end) in ranges {
        if entry_start < end {
            return Err(region.error(entry_start, "the bundle's entries overlap"));
        }
        end = entry_end;
    }
    Ok((entries, end))
}

/// A bundle would have more archs than the HIP runtime can find in it.
#[derive(Debug, thiserror::Error)]
#[error("{0} archs do not fit in one bundle, whose table HIP reads only to byte {PAGE}")]
pub struct TooManyArchs(pub usize);

/// Joins code objects into a bundle, laid out as `clang-offload-bundler` does for HIP.
pub fn write(objects: &[(&Arch, &[u8])]) -> std::result::Result<Vec<u8>, TooManyArchs> {
    let mut entries: Vec<(String, &[u8])> = vec![(HOST_ID.to_owned(), &[])];
    for (arch, code) in objects {
        entries.push((format!("hipv4-amdgcn-amd-amdhsa--{arch}"), code));
    }

    let mut bundle = MAGIC.to_vec();
    bundle.extend((entries.len() as u64).to_le_bytes());
    let mut offset = PAGE;
    for (id, code) in &entries {
        for field in [offset, code.len(), id.len()] {
            bundle.extend((field as u64).to_le_bytes());
        }
        bundle.extend(id.as_bytes());
        offset = (offset + code.len()).next_multiple_of(PAGE);
    }
    if bundle.len() > PAGE {
        return Err(TooManyArchs(objects.len()));
    }
    for (_, code) in &entries {
        bundle.resize(bundle.len().next_multiple_of(PAGE), 0);
        bundle.extend(*code);
    }
    Ok(bundle)
}

/// The former name of [`BundleEntry`].
#[deprecated(note = "renamed to `BundleEntry`")]
pub type Entry<'a> = BundleEntry<'a>;
