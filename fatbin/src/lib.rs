//! Containers of device code: reads them, and writes AMD bundles.
//!
//! Nothing here trusts a header, and no file is read whole: see [`Region`].

pub mod bundle;
pub mod code_object;
pub mod cuda;
mod error;
mod found;
mod region;

pub use error::{Error, Result};
pub use found::{Codec, Format, Found};
pub use region::{Region, Source};
