//! Gives a build script the package that fatship is building: its backend, archs, compiler and
//! components, with a [`cc::Build`] and a `cmake::Config` that are set up from them.
//!
//! ```no_run
//! fn main() -> Result<(), fatship_build::Error> {
//!     println!("cargo::rerun-if-changed=kernels");
//!     let package = fatship_build::Package::from_env()?;
//!     if let Some(fast) = package.component("fast")? {
//!         fast.cc()?.file("kernels/fast.hip").compile("fast");
//!     }
//!     package.link_runtime();
//!     Ok(())
//! }
//! ```
//!
//! The program then has `#[cfg(fatship_backend = "hip")]`, and `#[cfg(fatship_component = "fast")]`
//! while that component has an arch.
//!
//! # Without fatship
//!
//! Under plain `cargo build`, the package is for this PC's card. These variables change that:
//!
//! | Variable | Sets |
//! |---|---|
//! | `FATSHIP_ARCHS` | the archs or cards, such as `gfx1032` or `RTX 4090` |
//! | `FATSHIP_BACKEND` | the backend, such as `cpu` |
//! | `FATSHIP_ARCHS_<COMPONENT>` | one component's archs, or with no value, none |
//! | `NVCC` or `CUDA_HOME`; `HIPCC` or `ROCM_PATH` | the compiler, if it is not on `PATH` |
//!
//! The matrix is not read then, so every component has all the archs, and no `define` or `flags`.

mod compiler;
mod error;
mod kernels;
mod package;
#[cfg(test)]
mod tests;
mod variables;

pub use cc;
#[cfg(feature = "cmake")]
pub use cmake;
pub use compiler::Compiler;
pub use error::Error;
pub use fatship_gpu::{Arch, Backend};
pub use kernels::Kernels;
pub use package::Package;
