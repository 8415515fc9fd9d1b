//! Finds the GPU device code in any file, and writes AMD offload bundles.
//!
//! An *image* is device code compiled for one arch. A *unit* is the set of images that were
//! compiled from one source file.
//!
//! [`walk`] visits the files of a folder or archive, and [`scan`] lists the device code in one
//! file. Every size and offset in a header is checked, and no file is read into memory whole: see
//! [`Region`] and [`limits`].
//!
//! ```no_run
//! use fatship_gpu::Catalog;
//!
//! fatship_fatbin::walk("engine.zip".as_ref(), |member| match member.scan(Catalog::builtin()) {
//!     Ok(scan) => println!("{:?}: {:?}", member.path, scan.archs()),
//!     Err(error) => eprintln!("{:?}: {error}", member.path),
//! })?;
//! # Ok::<(), fatship_fatbin::Error>(())
//! ```

pub mod bundle;
mod ccob;
pub mod code_object;
mod coverage;
mod cubin;
pub mod cuda;
mod depth;
mod error;
mod fingerprint;
mod found;
mod host;
mod kpack;
pub mod limits;
mod metal;
mod msgpack;
mod offload;
mod ptx;
mod region;
mod scanner;
mod spirv;
mod spool;
mod unit;
mod walk;

pub use coverage::{Coverage, CoverageIndex, Extent, archs, partial};
pub use depth::Detail;
pub use error::{Error, Result};
pub use found::{Codec, ForeignImage, Format, FoundImage};
pub use host::macho::mach_o_parts;
pub use kpack::KpackRef;
pub use region::{Reader, Region, Source};
pub use scanner::scan;
pub use unit::{Role, Scan, Unit, UnitKind};
pub use walk::{Container, Link, Member, archive_kind, walk, walk_region};

/// The former name of [`FoundImage`].
#[deprecated(note = "renamed to `FoundImage`")]
pub type Found = FoundImage;

/// The former name of [`ForeignImage`].
#[deprecated(note = "renamed to `ForeignImage`")]
pub type Foreign = ForeignImage;

/// The former name of [`CoverageIndex`].
#[deprecated(note = "renamed to `CoverageIndex`")]
pub type Tally<'a> = CoverageIndex<'a>;
