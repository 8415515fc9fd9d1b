//! SPIR-V, which a driver compiles for its own card.

use std::io::Read;

use crate::{ForeignImage, Format, Region, Result};

pub const MAGIC: &[u8] = &[0x03, 0x02, 0x23, 0x07];

const HEADER_WORDS: usize = 5;
/// The first word of `OpCapability`, which every module starts with: its length, and its opcode.
const CAPABILITY: u32 = 2 << 16 | 17;
const FUNCTION: u32 = 5 << 16 | 54;
const FUNCTION_END: u32 = 1 << 16 | 56;
const MEMORY_MODEL: u32 = 3 << 16 | 14;
const OPENCL_MODEL: u32 = 2;

/// Reads the module that starts here, if one does. Nothing gives its size, so it is walked.
pub fn read(start: Region) -> Result<Option<ForeignImage>> {
    let mut input = start.buffered();
    let mut words = std::iter::from_fn(|| {
        let mut word = [0; 4];
        input.read_exact(&mut word).ok().map(|()| u32::from_le_bytes(word))
    });
    let header: Vec<u32> = words.by_ref().take(HEADER_WORDS).collect();
    let mut next = words.next();
    if !matches!(header[..], [_, 0x1_0000..0x2_0000, _, _, 0]) || next != Some(CAPABILITY) {
        return Ok(None);
    }
    let mut size = HEADER_WORDS as u64;
    let mut target = ForeignImage::VULKAN_SHADER;
    while let Some(first) = next {
        let length = (first >> 16) as usize;
        let last = words.by_ref().take(length.saturating_sub(1)).last();
        if length == 0 {
            break;
        }
        if first == MEMORY_MODEL && last == Some(OPENCL_MODEL) {
            target = "opencl";
        }
        size += length as u64;
        next = words.next();
        if first == FUNCTION_END && next != Some(FUNCTION) {
            return Ok(Some(ForeignImage::new(target, Format::Spirv, size * 4)));
        }
    }
    Ok(None)
}
