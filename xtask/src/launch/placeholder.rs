//! The empty bundle that the host pass embeds, so that its object serves any arch list.

use anyhow::{Context, Result, ensure};

pub const BYTES: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__\0\0\0\0\0\0\0\0";
/// The section of a host object that holds the bundle.
pub const SECTION: &[u8] = b".hip_fatbin";

/// The content of the bundle's section, with `bundle` in place of the placeholder.
pub fn replace(section: &[u8], bundle: &[u8]) -> Result<Vec<u8>> {
    let padding = section.strip_prefix(BYTES).filter(|rest| rest.iter().all(|byte| *byte == 0));
    let padding = padding.context("a host object with more in its bundle's section")?;
    Ok([bundle, padding].concat())
}

/// Checks that an object without [`SECTION`] does not hold the placeholder elsewhere.
pub fn ensure_absent(object: &[u8]) -> Result<()> {
    ensure!(memchr::memmem::find(object, BYTES).is_none(), "a bundle in an unknown section");
    Ok(())
}
