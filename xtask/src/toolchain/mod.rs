//! GPU compilers: finds or installs the one that a toolchain of the matrix stands for.

mod answers;
mod choose;
mod cmake_setup;
mod compiler;
mod discover;
mod fit;
pub mod host;
pub mod install;
pub mod kinds;
mod libraries;
pub mod listing;
mod needs;
mod pin;
mod programs;
mod rocm_layout;
mod roots;

pub use answers::Answers;
pub use choose::{Candidate, Purpose, candidates, resolve};
pub use cmake_setup::{CmakeSetup, CmakeTarget};
pub use compiler::{Compiler, Compilers};
pub use discover::{cpu_device, probe};
pub use needs::{Need, needs};
pub use pin::{installs_itself, pin_all, unlocked};
pub use roots::{root, root_for, with_siblings};
