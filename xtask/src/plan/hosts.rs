//! Packages that are planned and cannot be built.

use fatship_gpu::Backend;

use crate::matrix::{EngineSource, Matrix};

#[derive(serde::Serialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

/// Why no host can build a backend's packages, if none can.
pub fn unbuildable(matrix: &Matrix, backend: Backend) -> Option<String> {
    match (matrix.engine.as_ref().map(|engine| &engine.source), backend) {
        (Some(EngineSource::Prebuilt(_)), _) => None,
        // SYCL and Metal have their toolchains; for Vulkan the project finds its own compiler.
        (Some(EngineSource::Cmake(_)), _) => None,
        (_, Backend::Sycl | Backend::Metal | Backend::Vulkan) => {
            Some(format!("fatship has no compiler for {backend} kernels outside a CMake engine"))
        }
        (None, Backend::Cpu) => Some("it has no device code, and the matrix has no engine".into()),
        _ => None,
    }
}
