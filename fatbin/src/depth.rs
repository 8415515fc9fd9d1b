//! How much of each image a scan reads.

use crate::limits::Budget;
use crate::{Format, Found, Region, Result, code_object, fingerprint};

/// How much a scan reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The headers of images.
    Images,
    /// Also the metadata of AMD kernels.
    Kernels,
}

/// [`Detail`], or the hashes of the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Listing(Detail),
    Fingerprints,
}

impl Depth {
    pub const IMAGES: Self = Self::Listing(Detail::Images);

    /// Reads as much more of an image as is asked for.
    pub fn read(self, found: &mut Found, image: Region, budget: &Budget) -> Result<()> {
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
