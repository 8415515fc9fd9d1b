//! Recognises the code for Apple's GPUs: Metal libraries, and the source that ggml embeds.

use fatship_gpu::Version;

use crate::host::Section;
use crate::{ForeignImage, Format, Region, Result};

pub(crate) const MAGIC: &[u8] = b"MTLB";
/// The section in which ggml keeps its kernels, as a library or as source.
const GGML_SECTION: &str = "__ggml_metallib";
/// The value of the header's byte for the operating system that means macOS.
const MACOS: u8 = 0x81;

/// Reads the header of a Metal library. Returns `None` for other data that has the same magic.
pub(crate) fn read_library(region: Region<'_>) -> Result<Option<ForeignImage>> {
    let Ok(header) = region.header::<24>(0, "the Metal library's header") else { return Ok(None) };
    // The upper half of the size is zero in every real library, and never in text.
    if header.u32(20) > 0xff {
        return Ok(None);
    }
    let library = region.slice(0, header.u64(16), "the Metal library")?;
    let mut image = ForeignImage::new(ForeignImage::METAL_LIBRARY, Format::Bitcode, library.len());
    if header.0[11] == MACOS {
        image.min_macos = Some(Version::new(&[header.u16(12).into(), header.u16(14).into()]));
    }
    Ok(Some(image))
}

/// Reads the Metal code that fills a section of a Mac program, if it has any.
pub(crate) fn read_section(section: &Section) -> Result<Option<ForeignImage>> {
    if section.data.starts_with(MAGIC) {
        return read_library(section.data);
    }
    let source = ForeignImage::new(ForeignImage::METAL_SOURCE, Format::Unknown, section.data.len());
    Ok((section.name == GGML_SECTION).then_some(source))
}
