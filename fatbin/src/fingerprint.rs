//! Hashes the code that a card executes in an image, leaving out the labels that name its arch.

use std::io::Read;

use sha2::{Digest, Sha256};

use crate::host::elf::{self, Elf};
use crate::limits::Budget;
use crate::region::check_disjoint;
use crate::{Region, Result, code_object};

/// Machine code, and the descriptors, constants and relocations that go with it.
const SECTIONS: [&[u8]; 7] =
    [b".text", b".rodata", b".data", b".rel", b".nv.info", b".nv.constant", b".nv.global"];

/// An image that is not machine code, or cannot be opened, is hashed whole.
pub(crate) fn of(image: Region<'_>, budget: &Budget) -> Result<[u8; 32]> {
    let mut hasher = Sha256::new();
    let machine = elf::machine(&image.head(64)?);
    if !matches!(machine, Some(elf::EM_AMDGPU | elf::EM_CUDA)) {
        add(&mut hasher, image)?;
        return Ok(hasher.finalize().into());
    }
    if machine == Some(elf::EM_AMDGPU) {
        // The runtime launches a kernel with these values. The kernel's descriptor is hashed below,
        // as part of `.rodata`.
        for kernel in code_object::kernels_within(image, budget)? {
            let code_object::Kernel { name, lds, scratch, kernarg, wave, max_workgroup, .. } =
                kernel;
            hasher.update(format!("{name} {lds} {scratch} {kernarg} {wave} {max_workgroup}\n"));
        }
    }
    let is_code = |name: &[u8], _| {
        SECTIONS.iter().any(|start| name.starts_with(start))
            && !name.windows(6).any(|part| part == b".debug")
    };
    let sections = Elf::read(image)?.select(is_code)?;
    check_disjoint(sections.iter().map(|section| section.data), "the sections of code")?;
    for section in sections {
        add(&mut hasher, section.data)?;
    }
    Ok(hasher.finalize().into())
}

fn add(hasher: &mut Sha256, bytes: Region<'_>) -> Result<()> {
    hasher.update(bytes.len().to_le_bytes());
    let mut reader = bytes.reader();
    let mut buffer = [0; 16 << 10];
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(()),
            read => hasher.update(&buffer[..read]),
        }
    }
}
