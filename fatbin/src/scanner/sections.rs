//! Finds the sections of a host file that hold device code, and works out the role of each.

use std::collections::BTreeSet;

use fatship_gpu::Arch;

use super::Scanner;
use crate::host::Section;
use crate::host::coff::Coff;
use crate::host::elf::{self, Elf};
use crate::region::check_disjoint;
use crate::{KpackRef, Region, Result, Role, Unit, UnitKind, bundle, kpack};

/// What a section of a host file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    Bundles,
    BundleEntry,
    Wrappers,
    KpackMarker,
    Offload,
    Fatbins,
    RelocatableFatbins,
}

impl Content {
    /// Recognises a section by its name. The second name in each pair is the first one cut to the
    /// eight characters that a linked PE file allows.
    fn of(name: &[u8]) -> Option<Self> {
        Some(match name {
            b".hip_fatbin" | b".hip_fat" => Self::Bundles,
            b".hipFatBinSegment" | b".hipFatB" => Self::Wrappers,
            b".rocm_kpack_ref" | b".kpackrf" => Self::KpackMarker,
            b".llvm.offloading" | b".llvm.of" => Self::Offload,
            b".nv_fatbin" | b".nv_fatb" => Self::Fatbins,
            b"__nv_relfatbin" | b"__nv_rel" => Self::RelocatableFatbins,
            _ if name.starts_with(bundle::MAGIC) => Self::BundleEntry,
            _ => return None,
        })
    }
}

/// The sections that hold this kind of content.
fn holding<'s, 'a>(
    sections: &'s [Section<'a>],
    wanted: Content,
) -> impl Iterator<Item = &'s Section<'a>> {
    sections.iter().filter(move |section| {
        // An offload section is the only kind that is also selected by its type, under any name.
        Content::of(section.name.as_bytes()).unwrap_or(Content::Offload) == wanted
    })
}

impl Scanner<'_> {
    pub(super) fn coff(&mut self, coff: &Coff) -> Result<()> {
        self.host(&coff.select(|name| Content::of(name).is_some())?, coff.relocatable)?;
        if coff.relocatable {
            return Ok(());
        }
        if let Some(constants) = coff.select(|name| name == b".rdata")?.first() {
            if coff.is_program {
                self.embedded(constants.data)?;
            }
            self.embedded_spirv(constants.data)?;
        }
        Ok(())
    }

    pub(super) fn elf(&mut self, file: Region, head: &[u8]) -> Result<()> {
        // No GPU compiler has a big-endian host.
        if head.get(5) == Some(&2) {
            return Ok(());
        }
        let elf = Elf::read(file)?;
        if !elf.has_sections() {
            self.warn("it has no section table, without which device code cannot be found".into());
        }
        let wanted =
            |name: &[u8], kind| Content::of(name).is_some() || kind == elf::SHT_LLVM_OFFLOADING;
        self.host(&elf.select(wanted)?, elf.relocatable)?;
        if let Some(constants) = elf.select(|name, _| name == b".rodata")?.first() {
            let is_program = is_program_or_rust(&elf)?;
            if is_program {
                self.embedded(constants.data)?;
            }
            if is_program || imports_vulkan(&elf)? {
                self.embedded_spirv(constants.data)?;
            }
        }
        Ok(())
    }

    fn host(&mut self, sections: &[Section], relocatable: bool) -> Result<()> {
        check_disjoint(sections.iter().map(|section| section.data), "sections of device code")?;
        self.hip_sections(sections)?;
        self.bundle_entry_sections(sections)?;
        let role = if relocatable { Role::LinkerInput } else { Role::Loaded };
        for section in holding(sections, Content::Offload) {
            self.offload(section.data, role)?;
        }
        self.cuda_sections(sections, relocatable)
    }

    /// Reads a binary's HIP bundles, or its kpack marker if it has been split.
    fn hip_sections(&mut self, sections: &[Section]) -> Result<()> {
        let mut indexes = BTreeSet::new();
        for wrappers in holding(sections, Content::Wrappers) {
            indexes.extend(kpack::split_indexes(wrappers.data, self.budget)?);
        }
        // Splitting leaves parts of the bundles behind, which must not be read.
        if let Some(marker) = holding(sections, Content::KpackMarker).next() {
            let marker = KpackRef::read(marker.data)?;
            self.budget
                .charge_listing::<KpackRef>(marker.search_paths.iter().map(String::len).sum())?;
            self.scan.units.extend(marker.units(&indexes, self.budget)?);
            self.scan.kpack = Some(marker);
            return Ok(());
        }
        if !indexes.is_empty()
            && let Some(wrappers) = holding(sections, Content::Wrappers).next()
        {
            let problem =
                "its code was moved to kpack archives, but the section that names them is gone";
            return Err(wrappers.data.error(0, problem));
        }
        for section in holding(sections, Content::Bundles) {
            self.bundles(section.data)?;
        }
        Ok(())
    }

    /// Reads the bundle of an object file, which has a section for each entry.
    fn bundle_entry_sections(&mut self, sections: &[Section]) -> Result<()> {
        let mut unit = Unit::new(UnitKind::Bundle, 0);
        for section in holding(sections, Content::BundleEntry) {
            let id = &section.name[bundle::MAGIC.len()..];
            if !id.starts_with("host-") {
                unit.offset = section.data.start();
                self.bundle_entry(&mut unit, id, section.data)?;
            }
        }
        self.push(unit)
    }

    /// Reads the CUDA fatbins that are loaded, and then those that are input for device linking.
    fn cuda_sections(&mut self, sections: &[Section], relocatable: bool) -> Result<()> {
        let first_loaded = self.scan.units.len();
        for section in holding(sections, Content::Fatbins) {
            self.fatbins(section.data, Role::Loaded)?;
        }
        let loaded = &self.scan.units[first_loaded..];
        let loaded_count = loaded.len();
        let linked = !relocatable && loaded.iter().any(Unit::counts);
        let role = if linked { Role::Linked } else { Role::LinkerInput };
        for section in holding(sections, Content::RelocatableFatbins) {
            self.fatbins(section.data, role)?;
        }
        if linked {
            let (results, inputs) = self.scan.units[first_loaded..].split_at_mut(loaded_count);
            offer_relink(results, inputs);
        }
        Ok(())
    }
}

/// Whether its constants are searched. Those of vendors' libraries can take hundreds of megabytes.
fn is_program_or_rust(elf: &Elf) -> Result<bool> {
    if elf.has(|name, _| name == b".interp")? {
        return Ok(true);
    }
    match elf.select(|name, _| name == b".comment")?.first() {
        Some(compilers) if !elf.relocatable => Ok(compilers.data.find(b"rustc version")?.is_some()),
        _ => Ok(false),
    }
}

/// Records which PTX a driver could link for other cards. Device linking produces only cubins, and
/// for any other card the driver links the PTX of the inputs again.
fn offer_relink(results: &mut [Unit], inputs: &[Unit]) {
    let has_ptx = |unit: &Unit| unit.images.iter().any(|found| found.arch.is_ptx());
    let mut without_ptx = results.iter_mut().filter(|unit| unit.counts() && !has_ptx(unit));
    // If several units lack PTX, there is no way to tell which one the link produced.
    let (Some(result), None) = (without_ptx.next(), without_ptx.next()) else { return };
    let Some((first, others)) = inputs.split_first() else { return };
    result.relink = first.images.iter().filter(|found| found.arch.is_ptx()).cloned().collect();
    for input in others.iter().filter(|input| input.role == Role::Linked) {
        let has: BTreeSet<&Arch> = input.images.iter().map(|found| &found.arch).collect();
        result.relink.retain(|found| has.contains(&found.arch));
    }
}

fn imports_vulkan(elf: &Elf) -> Result<bool> {
    match elf.select(|name, _| name == b".dynstr")?.first() {
        Some(names) => Ok(names.data.find(b"libvulkan.so")?.is_some()),
        None => Ok(false),
    }
}
