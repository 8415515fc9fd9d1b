//! The device code in a file, folder or archive, and the cards that it covers.
//!
//! An image is device code for one arch, and a unit holds the images of one source file. A split
//! binary keeps its images in kpack archives beside it.

pub mod json;
mod kpack;
mod parts;
mod printable;
mod scanned;
mod sources;
mod survey;
pub mod text;
mod verdict;

pub use parts::Parts;
pub use printable::printable;
pub use survey::{Damage, Survey};
pub use verdict::{Gpu, Verdict};
