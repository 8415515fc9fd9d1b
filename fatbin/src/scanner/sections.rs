//! Which sections of a host file hold device code, and what each is there for.

use std::collections::BTreeSet;

use fatship_gpu::Arch;

use super::Scanner;
use crate::host::Section;
use crate::host::coff::Coff;
use crate::host::elf::{self, Elf};
use crate::region::check_disjoint;
use crate::{Found, KpackRef, Region, Result, Role, Unit, UnitKind, bundle, kpack};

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
    /// The second name of each pair is what a linked PE file cuts the first to.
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

impl Scanner<'_> {
    pub(super) fn coff(&mut self, coff: &Coff) -> Result<()> {
        self.host(&coff.select(|name| Content::of(name).is_some())?, coff.relocatable)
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
        self.host(&elf.select(wanted)?, elf.relocatable)
    }

    fn host(&mut self, sections: &[Section], relocatable: bool) -> Result<()> {
        check_disjoint(sections.iter().map(|section| section.data), "sections of device code")?;
        // Only an offload section is picked without its name.
        let content =
            |section: &Section| Content::of(section.name.as_bytes()).unwrap_or(Content::Offload);
        let all = |wanted| sections.iter().filter(move |section| content(section) == wanted);

        let mut indexes = BTreeSet::new();
        for wrappers in all(Content::Wrappers) {
            indexes.extend(kpack::split_indexes(wrappers.data, self.budget)?);
        }
        // Splitting leaves parts of the bundles behind, which must not be read.
        if let Some(marker) = all(Content::KpackMarker).next() {
            let marker = KpackRef::read(marker.data)?;
            self.budget.keep::<KpackRef>(marker.search_paths.iter().map(String::len).sum())?;
            self.scan.units.extend(marker.units(&indexes, self.budget)?);
            self.scan.kpack = Some(marker);
        } else if let Some(wrappers) = all(Content::Wrappers).next().filter(|_| !indexes.is_empty())
        {
            let problem =
                "its code was moved to kpack archives, but the section that names them is gone";
            return Err(wrappers.data.error(0, problem));
        } else {
            all(Content::Bundles).try_for_each(|section| self.bundles(section.data))?;
        }

        let mut unit = Unit::new(UnitKind::Bundle, 0);
        for section in all(Content::BundleEntry) {
            let id = &section.name[bundle::MAGIC.len()..];
            if !id.starts_with("host-") {
                unit.offset = section.data.start();
                self.bundle_entry(&mut unit, id, section.data)?;
            }
        }
        self.push(unit)?;
        let role = if relocatable { Role::LinkerInput } else { Role::Loaded };
        all(Content::Offload).try_for_each(|section| self.offload(section.data, role))?;

        let first = self.scan.units.len();
        all(Content::Fatbins).try_for_each(|section| self.fatbins(section.data, Role::Loaded))?;
        let inputs = self.scan.units.len();
        let linked = !relocatable && self.scan.units[first..].iter().any(Unit::counts);
        let role = if linked { Role::Linked } else { Role::LinkerInput };
        all(Content::RelocatableFatbins)
            .try_for_each(|section| self.fatbins(section.data, role))?;
        if linked {
            let (results, inputs) = self.scan.units[first..].split_at_mut(inputs - first);
            offer_relink(results, inputs);
        }
        Ok(())
    }
}

/// Device linking gives cubins alone. For another card, the driver links the inputs' PTX anew.
fn offer_relink(results: &mut [Unit], inputs: &[Unit]) {
    let is_ptx = |found: &&Found| found.arch.is_ptx();
    let mut without_ptx =
        results.iter_mut().filter(|u| u.counts() && !u.images.iter().any(|f| is_ptx(&f)));
    // With several, nothing here tells which is the result of the link.
    let (Some(result), None) = (without_ptx.next(), without_ptx.next()) else { return };
    let Some((first, others)) = inputs.split_first() else { return };
    result.relink = first.images.iter().filter(is_ptx).cloned().collect();
    for input in others.iter().filter(|input| input.role == Role::Linked) {
        let has: BTreeSet<&Arch> = input.images.iter().map(|found| &found.arch).collect();
        result.relink.retain(|found| has.contains(&found.arch));
    }
}
