//! The builder's half: gathers a package's files and archives them.

mod archive;
mod stage;

pub use archive::write_archive;
pub use stage::{Role, Stage};
