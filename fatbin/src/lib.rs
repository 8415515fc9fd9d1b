//! Containers of device code: reads them from any file, and writes AMD bundles.
//!
//! [`walk`] visits the files of a folder or archive, and [`scan`] lists the device code in one.
//! Nothing here trusts a header, and no file is read whole: see [`Region`] and [`limits`].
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
mod msgpack;
mod offload;
mod ptx;
mod region;
mod scanner;
mod spool;
mod unit;
mod walk;

pub use coverage::{Coverage, Extent, Tally, archs, partial};
pub use depth::Detail;
pub use error::{Error, Result};
pub use found::{Codec, Foreign, Format, Found};
pub use kpack::KpackRef;
pub use region::{Reader, Region, Source};
pub use scanner::scan;
pub use unit::{Role, Scan, Unit, UnitKind};
pub use walk::{Container, Link, Member, archive_kind, walk, walk_region};
