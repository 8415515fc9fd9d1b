//! GPU compilers: finds or installs the one that a toolchain of the matrix stands for.

mod choose;
pub mod compiler;
mod conda;
mod discover;
pub mod environments;
mod fit;
pub mod host;
mod libraries;
pub mod lock;
mod needs;
pub mod oneapi;
pub mod pip;
pub mod probe;
mod roots;
pub mod wheels;
mod xcode;

pub use choose::{Candidate, Purpose, candidates, resolve};
pub use discover::bitcode_in;
pub use needs::{Need, installs_itself, needs};
pub use roots::{root, root_for, with_siblings};
