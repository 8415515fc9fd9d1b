//! Which hosts can build a package.

use fatship_gpu::{Backend, Platform};

use super::Package;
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

/// The hosts that can build a package, its own platform first.
pub fn of(matrix: &Matrix, package: &Package) -> Vec<Platform> {
    let platform = package.platform;
    let others = Platform::ALL.iter().copied().filter(|host| *host != platform);
    let has_toolchain_file = package.cmake.as_ref().is_some_and(|cmake| cmake.has_toolchain_file());
    let linux_crosses = match (matrix.engine.as_ref().map(|engine| &engine.source), platform) {
        _ if unbuildable(matrix, package.backend).is_some() => return Vec::new(),
        (None | Some(EngineSource::Prebuilt(_)), _) => {
            return [platform].into_iter().chain(others).collect();
        }
        _ if has_toolchain_file => return [platform].into_iter().chain(others).collect(),
        (Some(EngineSource::Cargo(_)), Platform::WindowsX86_64) => true,
        // nvcc on Linux cannot compile for a Windows host.
        (Some(EngineSource::Cmake(_)), Platform::WindowsX86_64) => {
            matches!(package.backend, Backend::Cpu | Backend::Hip)
        }
        (Some(EngineSource::Cmake(_)), Platform::LinuxAarch64) => package.backend == Backend::Cpu,
        _ => false,
    };
    [platform].into_iter().chain(linux_crosses.then_some(Platform::LinuxX86_64)).collect()
}

/// Why this host cannot build a package, if it cannot.
pub fn obstacle(matrix: &Matrix, package: &Package) -> Option<String> {
    let is_anywhere = package.hosts.len() == Platform::ALL.len();
    if is_anywhere || Platform::host().is_some_and(|host| package.hosts.contains(&host)) {
        return None;
    }
    let hosts: Vec<&str> = package.hosts.iter().map(|host| host.name()).collect();
    let or_else =
        if package.cmake.is_some() { ", or CMAKE_TOOLCHAIN_FILE under `defines`" } else { "" };
    let needs = format!("its engine needs a {} host{or_else}", hosts.join(" or "));
    Some(unbuildable(matrix, package.backend).unwrap_or(needs))
}
