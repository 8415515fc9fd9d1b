//! Finds device code among a program's constants, where `include_str!` and `include_bytes!` put it.
//!
//! Nothing lists it there, so each place that starts like device code is tried, and passed over if
//! it cannot be read. It all makes one unit, since a program may hold one file for each arch.

use super::Scanner;
use crate::cuda::{self, Fatbin};
use crate::host::elf::{self, Elf};
use crate::{ForeignImage, FoundImage, Region, Result, Unit, UnitKind, bundle, ccob, ptx, spirv};

/// Every Rust program has this text, from its standard library.
const SIGN_OF_RUST: &[u8] = b"RUST_BACKTRACE";
const PTX_START: &[u8] = b".version ";
const PTX_KERNEL: &[u8] = b".entry ";
/// The most places that are tried for each format.
const MAX_PLACES: usize = 16 << 10;
/// The most containers that may turn out to be damaged. Each can take long to read.
const MAX_DAMAGED: usize = 64;

impl Scanner<'_> {
    /// Looks for PTX, and in a Rust program for machine code too.
    ///
    /// Other programs may have a vendor's runtime linked in, whose own kernels say nothing of theirs.
    pub(super) fn embedded(&mut self, constants: Region) -> Result<()> {
        let mut magics = vec![PTX_START];
        if constants.find(SIGN_OF_RUST)?.is_some() {
            magics.extend([cuda::MAGIC, bundle::MAGIC, ccob::MAGIC, elf::MAGIC]);
        }
        let mut places = Vec::new();
        for magic in magics {
            places.extend(self.places_of(magic, constants)?);
        }
        places.sort_unstable();

        let mut unit = Unit::new(UnitKind::Bare, constants.start());
        let mut read_to = 0;
        let mut damaged = 0;
        for (index, &place) in places.iter().enumerate() {
            if place < read_to {
                continue;
            }
            let next = places.get(index + 1).map_or(constants.len(), |next| *next);
            match self.embedded_at(constants.rest(place), next - place) {
                Ok((images, size)) => {
                    let constant = Some(constants.start() + place);
                    unit.images
                        .extend(images.into_iter().map(|found| FoundImage { constant, ..found }));
                    read_to = place + size;
                }
                Err(_) if damaged < MAX_DAMAGED => damaged += 1,
                Err(_) => {
                    self.warn_of_unsearched();
                    break;
                }
            }
        }
        // A unit is for one vendor's cards.
        let vendor = unit.images.first().map(|found| found.arch.vendor());
        let mut other = Unit::new(UnitKind::Bare, constants.start());
        other
            .images
            .extend(unit.images.extract_if(.., |found| Some(found.arch.vendor()) != vendor));
        self.push(unit)?;
        self.push(other)
    }

    /// Looks for SPIR-V, which is how a program carries its shaders.
    pub(super) fn embedded_spirv(&mut self, constants: Region) -> Result<()> {
        let mut unit = Unit::new(UnitKind::Bare, constants.start());
        let places = self.places_of(spirv::MAGIC, constants)?;
        let ends = places.iter().skip(1).copied().chain([constants.len()]);
        for (&place, end) in places.iter().zip(ends) {
            if let Some(module) = spirv::read(constants.slice(place, end - place, "SPIR-V")?)? {
                self.budget.charge_listing::<ForeignImage>(module.target.len())?;
                unit.foreign.push(module);
            }
        }
        self.push(unit)
    }

    fn places_of(&mut self, magic: &[u8], constants: Region) -> Result<Vec<u64>> {
        let mut places = Vec::new();
        let mut from = 0;
        while let Some(offset) = constants.rest(from).find(magic)? {
            if places.len() == MAX_PLACES {
                self.warn_of_unsearched();
                break;
            }
            places.push(from + offset);
            from += offset + magic.len() as u64;
        }
        Ok(places)
    }

    fn warn_of_unsearched(&mut self) {
        self.warn("so many of its constants look like device code that not all were read".into());
    }

    /// The images that start here, and how many bytes they take. Text ends within `room`.
    fn embedded_at(&mut self, start: Region, room: u64) -> Result<(Vec<FoundImage>, u64)> {
        let head = start.head(64)?;
        let mut unit = Unit::new(UnitKind::Bare, start.start());
        let size = if head.starts_with(PTX_START) {
            self.ptx_text(&mut unit, start.slice(0, room, "PTX")?)?
        } else if head.starts_with(cuda::MAGIC) {
            let Fatbin { images, end, .. } = Fatbin::read(start, self.depth, self.budget)?;
            for found in images {
                self.add(&mut unit, found)?;
            }
            end
        } else if !head.starts_with(elf::MAGIC) {
            self.plain_or_compressed_bundle(&mut unit, start)?
        } else if matches!(elf::machine(&head), Some(elf::EM_AMDGPU | elf::EM_CUDA)) {
            let size = Elf::read(start)?.size()?;
            self.image(&mut unit, start.slice(0, size, "the image")?, "")?;
            size
        } else {
            0
        };
        Ok((unit.images, size))
    }

    /// A program that writes PTX has its first lines too, so only text with a kernel counts.
    fn ptx_text(&mut self, unit: &mut Unit, room: Region) -> Result<u64> {
        let text = room.slice(0, room.find(b"\0")?.unwrap_or(room.len()), "PTX")?;
        if let Some(mut found) = ptx::read(text)?
            && text.find(PTX_KERNEL)?.is_some()
        {
            self.depth.read(&mut found, text, self.budget)?;
            self.add(unit, found)?;
        }
        Ok(text.len())
    }
}
