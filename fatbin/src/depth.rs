//! How much of each image a scan reads.

use crate::limits::Budget;
use crate::{Format, FoundImage, Region, Result, code_object, fingerprint};

/// How much a scan reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The headers of images.
    Images,
    /// Also the metadata of AMD kernels.
    Kernels,
}

/// What a scan reads: a listing with some [`Detail`], or the hash of each image's code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Listing(Detail),
    Fingerprints,
}

impl Depth {
    pub const IMAGES: Self = Self::Listing(Detail::Images);

    /// Adds the kernels or the fingerprint to `found`, if this depth asks for them.
    pub fn read(self, found: &mut FoundImage, image: Region, budget: &Budget) -> Result<()> {
        match self {
            Self::Fingerprints => found.fingerprint = Some(fingerprint::of(image, budget)?),
            Self::Listing(Detail::Kernels) if found.format == Format::CodeObject => {
                found.kernels = code_object::kernels_within(image, budget)?;
            }
            Self::Listing(_) => {}
        }
        Ok(())
    }
}
