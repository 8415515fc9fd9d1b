//! Checks that a fatbin is complete. The runtimes are given only its address and not its length, so
//! they would read past the end of a truncated one.

use crate::Vendor;

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const FATBIN_MAGIC: &[u8] = &0xba55_ed50_u32.to_le_bytes();

pub fn check(vendor: Vendor, bytes: &[u8]) -> Result<(), &'static str> {
    let end = match vendor {
        Vendor::Amd if bytes.starts_with(BUNDLE_MAGIC) => bundle_end(bytes),
        Vendor::Amd => return Err("it is not an uncompressed clang offload bundle"),
        Vendor::Nvidia if bytes.starts_with(FATBIN_MAGIC) => fatbin_end(bytes),
        Vendor::Nvidia => return Err("it is not a CUDA fatbin"),
    };
    if end.is_some_and(|end| end <= bytes.len()) { Ok(()) } else { Err("it is cut short") }
}

fn read_u64(bytes: &[u8], at: usize) -> Option<usize> {
    u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?).try_into().ok()
}

/// Where a bundle claims to end. After the count of entries, each entry has an offset, a size, the
/// length of its name, and the name.
fn bundle_end(bytes: &[u8]) -> Option<usize> {
    let count = read_u64(bytes, BUNDLE_MAGIC.len())?;
    let mut position = BUNDLE_MAGIC.len() + 8;
    let mut end = 0;
    for _ in 0..count {
        let offset = read_u64(bytes, position)?;
        let size = read_u64(bytes, position + 8)?;
        let name_length = read_u64(bytes, position + 16)?;
        end = end.max(offset.checked_add(size)?);
        position = (position + 24).checked_add(name_length)?;
    }
    Some(end.max(position))
}

/// Where a CUDA fatbin claims to end. Its header has the header's size at byte 6, and the size of
/// the rest at byte 8.
fn fatbin_end(bytes: &[u8]) -> Option<usize> {
    let header = u16::from_le_bytes(*bytes.get(6..)?.first_chunk()?);
    read_u64(bytes, 8)?.checked_add(header.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_file_passes() {
        let entry = [1, 57, 3, 1].map(u64::to_le_bytes).concat();
        let bundle = [BUNDLE_MAGIC, &entry, b"n", b"elf"].concat();
        let fatbin = [FATBIN_MAGIC, &[1, 0, 16, 0], &3u64.to_le_bytes(), b"elf"].concat();
        for (vendor, bytes) in [(Vendor::Amd, bundle), (Vendor::Nvidia, fatbin)] {
            for len in 0..=bytes.len() {
                assert_eq!(check(vendor, &bytes[..len]).is_ok(), len == bytes.len(), "{len}");
            }
        }
        assert!(check(Vendor::Amd, &[BUNDLE_MAGIC, &[0xff; 64]].concat()).is_err());
    }
}
