//! The device code in a file, folder or archive, and the cards that it covers.
//!
//! An image is device code for one arch, and a unit holds the images of one source file. A split
//! binary keeps its images in kpack archives beside it.

mod builds;
mod coverage;
mod inspection;
pub mod json;
mod kpack;
mod scanned;
mod sources;
pub mod text;
mod verdict;

pub use coverage::CodeCoverage;
pub use inspection::{Inspection, ReadError};
pub use verdict::{Gpu, Verdict};
