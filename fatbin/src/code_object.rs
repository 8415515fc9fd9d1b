//! Reads AMD code objects. The arch is in the ELF header, and the kernels are in the metadata note.

use fatship_gpu::{AmdArch, Arch, Catalog, Feature};
use serde::Serialize;

use crate::host::elf::{self, Elf};
use crate::limits::Budget;
use crate::msgpack::Document;
use crate::region::{Header, check_disjoint};
use crate::{Error, Format, FoundImage, Region, Result};

const NT_AMDGPU_METADATA: u32 = 32;

/// What a kernel needs of the device.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Kernel {
    /// Its symbol.
    pub name: String,
    /// Bytes of static LDS.
    pub lds: u64,
    /// Bytes of scratch memory for each work-item.
    pub scratch: u64,
    /// Whether it needs more scratch than that, by an amount that the compiler does not know.
    pub dynamic_stack: bool,
    /// Bytes of arguments.
    pub kernarg: u64,
    /// Lanes in a wave.
    pub wave: u32,
    /// The most work-items in a workgroup.
    pub max_workgroup: u32,
    /// Scalar registers.
    pub sgprs: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// Accumulation registers, which only MFMA archs have.
    pub agprs: u32,
    /// Scalar registers that are spilled.
    pub sgpr_spills: u32,
    /// Vector registers that are spilled.
    pub vgpr_spills: u32,
}

/// Reads what a code object was compiled for.
pub fn read(region: Region<'_>, catalog: &Catalog) -> Result<FoundImage> {
    read_labelled(region, catalog, None)
}

/// Like [`read`]. `label` is the arch that the container lists it under, which is used only for a
/// chip that the catalog lacks.
pub(crate) fn read_labelled(
    region: Region<'_>,
    catalog: &Catalog,
    label: Option<&Arch>,
) -> Result<FoundImage> {
    let header = elf_header(region)?;
    // The section table comes last, so this notices a file that is cut short.
    let elf = Elf::read(region)?;
    let abi = header.0[8];
    let flags = header.u32(48);
    let info = catalog.by_mach(flags as u8);
    let name = match (info, label) {
        (Some(info), _) => Some(info.name.clone()),
        (None, Some(label)) if catalog.info(label).is_none() => Some(label.clone()),
        (None, _) => target(region)?,
    };
    let Some(Arch::Amd(AmdArch { processor, .. })) = name else {
        let problem = format!("a code object has the unknown machine number {:#x}", flags as u8);
        return Err(Error::too_new(problem));
    };
    // Up to code object version 3 a feature has one bit. Later it has two, and can also be "any".
    let setting = |feature, shift: u32, v3_bit: u32| {
        if abi <= 1 {
            let has_feature = info.is_some_and(|info| info.features.contains(&feature));
            return has_feature.then_some(flags & v3_bit != 0);
        }
        match (flags >> shift) & 3 {
            2 => Some(false),
            3 => Some(true),
            _ => None,
        }
    };
    let xnack = setting(Feature::Xnack, 8, 0x100);
    let sramecc = setting(Feature::Sramecc, 10, 0x200);
    let arch = Arch::Amd(AmdArch { processor, sramecc, xnack });
    Ok(FoundImage {
        generic_version: Some((flags >> 24) as u8).filter(|&version| version > 0),
        code_object_version: abi.checked_add(2),
        relocatable: elf.relocatable,
        ..FoundImage::new(arch, Format::CodeObject, region.len())
    })
}

/// Lists a code object's kernels. Version 2, which has no MessagePack metadata, lists none.
pub fn kernels(region: Region<'_>) -> Result<Vec<Kernel>> {
    kernels_within(region, &Budget::new(region.len()))
}

pub(crate) fn kernels_within(region: Region<'_>, budget: &Budget) -> Result<Vec<Kernel>> {
    let mut kernels = Vec::new();
    metadata(region, "amdhsa.kernels", |document| {
        document.list(|document| {
            let kernel = kernel(document)?;
            budget.charge_listing::<Kernel>(kernel.name.len())?;
            kernels.push(kernel);
            Ok(())
        })
    })?;
    Ok(kernels)
}

fn kernel(document: &mut Document) -> Result<Kernel> {
    let mut kernel = Kernel::default();
    let read_u32 = |document: &mut Document| {
        u32::try_from(document.number()?).map_err(|_| document.error("has too large a count"))
    };
    document.map(|document, key| {
        match key {
            ".name" => kernel.name = document.text()?,
            ".group_segment_fixed_size" => kernel.lds = document.number()?,
            ".private_segment_fixed_size" => kernel.scratch = document.number()?,
            ".uses_dynamic_stack" => kernel.dynamic_stack = document.number()? != 0,
            ".kernarg_segment_size" => kernel.kernarg = document.number()?,
            ".wavefront_size" => kernel.wave = read_u32(document)?,
            ".max_flat_workgroup_size" => kernel.max_workgroup = read_u32(document)?,
            ".sgpr_count" => kernel.sgprs = read_u32(document)?,
            ".vgpr_count" => kernel.vgprs = read_u32(document)?,
            ".agpr_count" => kernel.agprs = read_u32(document)?,
            ".sgpr_spill_count" => kernel.sgpr_spills = read_u32(document)?,
            ".vgpr_spill_count" => kernel.vgpr_spills = read_u32(document)?,
            _ => document.skip()?,
        }
        Ok(())
    })?;
    Ok(kernel)
}

/// The arch that the metadata names.
fn target(region: Region<'_>) -> Result<Option<Arch>> {
    let mut arch = None;
    metadata(region, "amdhsa.target", |document| {
        arch = document.text()?.split_once("--").and_then(|(_, id)| id.parse().ok());
        Ok(())
    })?;
    Ok(arch)
}

fn elf_header(region: Region<'_>) -> Result<Header<64>> {
    let header = region.header::<64>(0, "the code object's header")?;
    if !header.0.starts_with(b"\x7fELF\x02") || header.u16(18) != elf::EM_AMDGPU {
        return Err(region.error(0, "this is not an AMD code object"));
    }
    Ok(header)
}

/// Calls `value` to read the key `wanted` from each metadata note. A code object that was linked
/// from several objects has a note for each of them.
fn metadata(
    region: Region<'_>,
    wanted: &str,
    mut value: impl FnMut(&mut Document) -> Result<()>,
) -> Result<()> {
    elf_header(region)?;
    let sections = Elf::read(region)?.select(|_, kind| kind == elf::SHT_NOTE)?;
    check_disjoint(sections.iter().map(|section| section.data), "the note sections")?;
    for section in sections {
        elf::notes(section.data, |kind, note| {
            if kind != NT_AMDGPU_METADATA {
                return Ok(());
            }
            Document::new(note, "the kernel metadata")
                .map(|document, key| if key == wanted { value(document) } else { document.skip() })
        })?;
    }
    Ok(())
}
