//! `matrix.yaml`, read into types that remember where each value stands.
//!
//! serde stops at the first error and forgets where values stood, so the matrix has its own reader.
//! `syntax` makes a tree and checks its shape, and `sections` turn the tree into types.

mod file;
mod root;
mod schema;
mod sections;
mod syntax;
#[cfg(test)]
mod tests;

pub use file::{MAX_BYTES, find, load, load_if_any};
pub use root::Matrix;
pub use schema::json_schema;
pub use sections::bundle::{BundleRule, Data};
pub use sections::components::Component;
pub use sections::engine::EngineKind;
pub use sections::engine_traits::Hosts;
pub use sections::files::Files;
pub use sections::floors::DeclaredFloors;
pub use sections::prebuilt::PrebuiltEngine;
pub use sections::toolchains::{
    CUDA_DRIVER, CUDA_LIBRARIES, NCCL, Toolchain, ToolchainKind, cuda_libraries,
};
pub use sections::variants::Variant;
pub use sections::{cargo, ci, cmake, installer, product, source};
pub use syntax::{At, placeholders};
