//! A package is a zip with a manifest. This crate reads, unpacks and smoke-tests packages;
//! with the `build` feature it also makes them.

pub mod atomic;
#[cfg(feature = "build")]
pub mod build;
mod code;
mod digest;
mod error;
pub mod folder;
mod library_name;
pub mod library_path;
mod manifest;
pub mod member;
mod package;
mod policy;
pub mod smoke;
pub mod text;

pub use code::{Code, CodeHashes};
pub use digest::Digest;
pub use error::{Error, FileError, Result};
pub use manifest::{
    Compiler, Component, Dropped, Engine, Fatbin, File, Manifest, Product, Run, Smoke,
};
pub use package::Package;
pub use policy::{Cpu, Floors, HipRuntime, OptionalLibrary, Policy};
