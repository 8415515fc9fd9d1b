//! The device code in a file, folder or archive, and the cards that it covers.

pub mod json;
mod kpack;
mod parts;
mod printable;
mod scanned;
mod survey;
pub mod text;
mod verdict;

pub use parts::Parts;
pub use printable::printable;
pub use survey::{Damage, Survey};
pub use verdict::{Gpu, Verdict};
