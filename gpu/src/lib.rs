//! Describes GPUs, and decides which device code runs on which of them.
//!
//! Every fact about a GPU is stored once, in `catalog.toml` or `names.toml`.
//! [`Catalog::runs`] is the one place that decides whether an image (device code compiled for one
//! arch) runs on a device.
//! [`probe`] finds the GPUs of this PC, and [`device`] runs kernels on one of them.
//!
//! ```
//! use fatship_gpu::{Catalog, Image, Target};
//!
//! let catalog = Catalog::builtin();
//! let card = catalog.card("Radeon RX 6600").unwrap();
//! let image = Image::from("gfx1030".parse::<fatship_gpu::Arch>()?);
//! assert!(catalog.runs(&image, &Target::from(card.arch.clone())).is_err());
//! # Ok::<(), fatship_gpu::ArchError>(())
//! ```

mod arch;
pub mod arch_lists;
mod cards;
mod catalog;
mod compat;
mod declared;
pub mod device;
mod drivers;
mod facts;
mod one_device;
mod platform;
pub mod printable;
pub mod probe;
mod spelling;
mod text;
mod version;

pub use arch::{AmdArch, Arch, ArchError, NvidiaArch, Suffix, Vendor};
pub use cards::{AmbiguousName, Card};
pub use catalog::Catalog;
pub use compat::{Fit, Image, Mismatch, Target};
pub use declared::DeclaredArch;
pub use facts::{ArchInfo, Capability, Feature, Fp8, Kind, PciRange};
pub use one_device::NotOneDevice;
pub use platform::{Backend, Os, Platform};
pub use spelling::{ArchListItem, Meaning, SpellingError};
pub use text::{UnknownName, join, nearest, with_fix};
pub use version::{Version, VersionError};

/// The former name of [`ArchListItem`].
#[deprecated(note = "renamed to `ArchListItem`")]
pub type Entry = ArchListItem;
