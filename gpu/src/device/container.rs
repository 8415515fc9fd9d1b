//! Checks that a fatbin is whole. The runtimes take one by its address alone, and would read past a
//! short one.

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

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?).try_into().ok()
}

/// After the count, each entry has an offset, a size, and a name with its length in front.
fn bundle_end(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut end) = (BUNDLE_MAGIC.len() + 8, 0);
    for _ in 0..number(bytes, BUNDLE_MAGIC.len())? {
        end = end.max(number(bytes, at)?.checked_add(number(bytes, at + 8)?)?);
        at = (at + 24).checked_add(number(bytes, at + 16)?)?;
    }
    Some(end.max(at))
}

/// The header holds its own size at byte 6, and the size of the rest at byte 8.
fn fatbin_end(bytes: &[u8]) -> Option<usize> {
    let header = u16::from_le_bytes(*bytes.get(6..)?.first_chunk()?);
    number(bytes, 8)?.checked_add(header.into())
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
