//! Recognises a file's format by its first bytes, and collects its units.

mod embedded;
mod sections;

use std::collections::BTreeSet;

use fatship_gpu::{Arch, Catalog, Vendor};

use crate::ccob::{self, Ccob};
use crate::cuda::{self, Fatbin};
use crate::depth::Depth;
use crate::host::coff::Coff;
use crate::host::{ar, elf, macho};
use crate::limits::Budget;
use crate::{
    Error, ForeignImage, Format, FoundImage, Region, Result, Role, Scan, Unit, UnitKind, spirv,
};
use crate::{bundle, code_object, cubin, kpack, metal, offload, ptx};

const BITCODE: &[u8] = b"BC\xc0\xde";
/// The most warnings, and the most errors, that are kept for one file.
const MAX_DIAGNOSTICS: usize = 20;

/// Lists the device code in one file. A file without any gives an empty scan.
pub fn scan(region: Region<'_>, catalog: &Catalog) -> Result<Scan> {
    fail_on_first_error(salvage(region, catalog, Depth::IMAGES, &Budget::new(region.len())))
}

pub(crate) fn fail_on_first_error((scan, errors): (Scan, Vec<Error>)) -> Result<Scan> {
    match errors.into_iter().next() {
        Some(error) => Err(error),
        None => Ok(scan),
    }
}

/// Returns everything that can be read, and the errors for the parts that cannot.
pub(crate) fn salvage(
    region: Region<'_>,
    catalog: &Catalog,
    depth: Depth,
    budget: &Budget,
) -> (Scan, Vec<Error>) {
    let mut scanner =
        Scanner { catalog, depth, budget, object: None, scan: Scan::default(), errors: Vec::new() };
    if let Err(error) = scanner.file(region) {
        scanner.errors.push(error);
    }
    scanner.scan.imply_toolkits_from_neighbours(catalog);
    (scanner.scan, scanner.errors)
}

struct Scanner<'a> {
    catalog: &'a Catalog,
    depth: Depth,
    budget: &'a Budget,
    /// The member of a static archive that is being read.
    object: Option<String>,
    scan: Scan,
    errors: Vec<Error>,
}

impl Scanner<'_> {
    fn file(&mut self, file: Region) -> Result<()> {
        let head = file.head(64)?;
        let is = |magic| head.starts_with(magic);
        if is(bundle::MAGIC) || is(ccob::MAGIC) {
            self.bundles(file)
        } else if is(cuda::MAGIC) {
            self.fatbins(file, Role::Loaded)
        } else if is(offload::MAGIC) {
            self.offload(file, Role::Loaded)
        } else if is(kpack::MAGIC) {
            self.scan.units.extend(kpack::read(file, self.depth, self.budget)?);
            Ok(())
        } else if is(ar::MAGIC) && self.object.is_none() {
            self.archive(file)
        } else if is(ar::THIN_MAGIC) {
            let problem = "it is a thin archive, which holds only the names of its objects".into();
            Err(Error::Unsupported { problem, help: "give the folder that the objects are in" })
        } else if is(BITCODE) {
            self.bitcode(file)
        } else if is(elf::MAGIC)
            && !matches!(elf::machine(&head), Some(elf::EM_AMDGPU | elf::EM_CUDA))
        {
            self.elf(file, &head)
        } else if is(metal::MAGIC) {
            self.foreign(file, metal::read_library(file)?)
        } else if is(spirv::MAGIC)
            && let Some(module) = spirv::read(file)?
        {
            self.foreign(file, Some(module))
        } else if let Some(sections) = macho::sections(file)? {
            for section in sections {
                self.foreign(section.data, metal::read_section(&section)?)?;
            }
            Ok(())
        } else if let Some(coff) = Coff::read(file)? {
            self.coff(&coff)
        } else {
            let mut unit = Unit::new(UnitKind::Bare, file.start());
            self.image(&mut unit, file, "")?;
            self.push(unit)
        }
    }

    fn archive(&mut self, archive: Region) -> Result<()> {
        ar::members(archive, |name, object| {
            self.object = Some(name.clone());
            match self.file(object).map_err(|error| error.within(name)) {
                Err(error) if self.errors.len() < MAX_DIAGNOSTICS => self.errors.push(error),
                result => result?,
            }
            Ok(())
        })
    }

    /// Reads a series of plain or compressed bundles, which may have zeros between them.
    fn bundles(&mut self, section: Region) -> Result<()> {
        for_each_container(section, self.budget, |start| {
            let mut unit = Unit::new(UnitKind::Bundle, start.start());
            let end = self.plain_or_compressed_bundle(&mut unit, start)?;
            self.push(unit)?;
            Ok(end)
        })
    }

    /// Adds a bundle's images to the unit, and returns the bundle's size.
    fn plain_or_compressed_bundle(&mut self, unit: &mut Unit, start: Region) -> Result<u64> {
        if start.head(4)? != ccob::MAGIC {
            return self.bundle(unit, start);
        }
        let ccob = Ccob::read(start)?;
        let end = ccob.expand(self.budget, |all| self.bundle(unit, all).map(drop))?;
        unit.kind = UnitKind::Ccob;
        for found in &mut unit.images {
            found.codec = Some(ccob.codec);
            found.ccob_version = Some(ccob.version);
        }
        Ok(end)
    }

    fn bundle(&mut self, unit: &mut Unit, bundle: Region) -> Result<u64> {
        let (entries, end) = bundle::read(bundle)?;
        for entry in entries {
            self.bundle_entry(unit, &entry.id, entry.payload)?;
        }
        Ok(end)
    }

    fn bundle_entry(&mut self, unit: &mut Unit, id: &str, payload: Region) -> Result<()> {
        // A unit that has only SPIR-V names no arch, but AMD cards still need code from it.
        if id.contains("-amd-amdhsa") {
            unit.vendor = Some(Vendor::Amd);
        }
        self.image(unit, payload, bundle::target_id(id))
    }

    fn fatbins(&mut self, section: Region, role: Role) -> Result<()> {
        for_each_container(section, self.budget, |start| {
            let Fatbin { images, end, stub } = Fatbin::read(start, self.depth, self.budget)?;
            let mut unit = Unit::new(UnitKind::Fatbin, start.start());
            unit.role = if stub { Role::LinkStub } else { role };
            for found in images {
                self.add(&mut unit, found)?;
            }
            self.push(unit)?;
            Ok(end)
        })
    }

    /// Reads a series of offload binaries. Version 1 has a separate binary for each arch, so a new
    /// unit starts only when an arch is repeated.
    fn offload(&mut self, section: Region, role: Role) -> Result<()> {
        let fresh = |at: Region| Unit { role, ..Unit::new(UnitKind::Offload, at.start()) };
        let mut unit = fresh(section);
        let mut seen = BTreeSet::new();
        for_each_container(section, self.budget, |start| {
            let (entries, end) = offload::read(start)?;
            if entries.iter().any(|entry| seen.contains(&entry.target)) {
                self.push(std::mem::replace(&mut unit, fresh(start)))?;
                seen.clear();
            }
            for entry in entries {
                self.image(&mut unit, entry.payload, &entry.target)?;
                seen.insert(entry.target);
            }
            Ok(end)
        })?;
        self.push(unit)
    }

    /// Recognises GPU bitcode by its triple, which is plain text near the end. The arch is not
    /// read, since that would take a bitcode parser.
    fn bitcode(&mut self, file: Region) -> Result<()> {
        const TAIL: u64 = 64 << 10;
        let tail = file.rest(file.len().saturating_sub(TAIL)).head(TAIL)?;
        let tail = String::from_utf8_lossy(&tail);
        let mut unit = Unit::new(UnitKind::Bare, file.start());
        if let Some(triple) =
            ["amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda"].iter().find(|t| tail.contains(**t))
        {
            self.image(&mut unit, file, triple)?;
        }
        self.push(unit)
    }

    fn foreign(&mut self, place: Region, image: Option<ForeignImage>) -> Result<()> {
        let mut unit = Unit::new(UnitKind::Bare, place.start());
        unit.foreign.extend(image);
        self.push(unit)
    }

    /// Adds an image that its container lists as `target`. If the image itself names an arch, that
    /// arch is used.
    fn image(&mut self, unit: &mut Unit, payload: Region, target: &str) -> Result<()> {
        let head = payload.head(64)?;
        let label = target.parse::<Arch>().ok();
        let found = match elf::machine(&head) {
            Some(elf::EM_AMDGPU) => {
                Some(code_object::read_labelled(payload, self.catalog, label.as_ref())?)
            }
            Some(elf::EM_CUDA) => Some(cubin::read(payload)?),
            _ if head.starts_with(cuda::MAGIC) => {
                let images = Fatbin::read(payload, self.depth, self.budget)?.images;
                for found in images {
                    self.add(unit, found)?;
                }
                return Ok(());
            }
            _ if head.starts_with(BITCODE) => {
                label.clone().map(|arch| FoundImage::new(arch, Format::Bitcode, payload.len()))
            }
            _ => ptx::read(payload)?,
        };
        match (found, label) {
            (Some(mut found), label) => {
                self.depth.read(&mut found, payload, self.budget)?;
                if let Some(label) = label.filter(|label| label.base() != found.arch.base()) {
                    self.warn(format!(
                        "an entry for {label} holds {} code; a runtime that goes by the label \
                         loads it on neither",
                        found.arch
                    ));
                }
                self.add(unit, found)
            }
            (None, Some(label)) if !head.starts_with(spirv::MAGIC) => {
                Err(payload.error(0, format!("the entry for {label} holds no device code")))
            }
            (None, _) => {
                let format = if head.starts_with(BITCODE) {
                    Format::Bitcode
                } else if head.starts_with(spirv::MAGIC) {
                    Format::Spirv
                } else {
                    Format::Unknown
                };
                // Every ordinary file gets here too, and those must not use up the budget.
                if format != Format::Unknown || unit.kind != UnitKind::Bare {
                    self.budget.charge_listing::<ForeignImage>(target.len())?;
                    unit.foreign.push(ForeignImage::new(target, format, payload.len()));
                }
                Ok(())
            }
        }
    }

    fn add(&self, unit: &mut Unit, found: FoundImage) -> Result<()> {
        self.budget.charge_listing::<FoundImage>(0)?;
        unit.images.push(found);
        Ok(())
    }

    fn push(&mut self, mut unit: Unit) -> Result<()> {
        if unit.images.is_empty() && unit.foreign.is_empty() {
            return Ok(());
        }
        unit.name.clone_from(&self.object);
        self.budget.charge_listing::<Unit>(unit.name.as_ref().map_or(0, String::len))?;
        if let Some(first) = unit.images.first() {
            unit.vendor = Some(first.arch.vendor());
            if unit.role == Role::Loaded && unit.images.iter().all(|found| found.relocatable) {
                unit.role = Role::LinkerInput;
            }
        }
        unit.images.shrink_to_fit();
        self.scan.units.push(unit);
        Ok(())
    }

    fn warn(&mut self, warning: String) {
        let warnings = &mut self.scan.warnings;
        if warnings.len() < MAX_DIAGNOSTICS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}

/// Calls `read` for each container in a section, which returns the container's size. The next one
/// must follow after only zeros: searching for a magic could find one inside a payload.
fn for_each_container<'a>(
    section: Region<'a>,
    budget: &Budget,
    mut read: impl FnMut(Region<'a>) -> Result<u64>,
) -> Result<()> {
    let mut rest = section.after_zeros()?;
    while !rest.is_empty() {
        // Empty containers are not kept, but millions of them would take long.
        budget.charge_listing::<Unit>(0)?;
        let size = read(rest)?;
        rest = rest.rest(size).after_zeros()?;
    }
    Ok(())
}
