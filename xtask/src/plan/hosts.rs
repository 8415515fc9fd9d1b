//! Which hosts can build a package.

use fatship_gpu::{Backend, Platform};
use serde::Serialize;

use super::package::Package;
use crate::matrix::{Hosts, Matrix};

/// A package that is left out, and why.
#[derive(Serialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

/// Why no host can build a backend's packages, if none can.
pub(super) fn unbuildable(matrix: &Matrix, backend: Backend) -> Option<String> {
    if matrix.engine_traits().has_own_device_code {
        return None;
    }
    match backend {
        Backend::Sycl | Backend::Metal | Backend::Vulkan => Some(format!(
            "fatship has no compiler for {backend} kernels, and the engine does not compile its own"
        )),
        Backend::Cpu if matrix.engine.is_none() => {
            Some("it has no device code, and the matrix has no engine".into())
        }
        _ => None,
    }
}

/// The hosts that can build a package, its own platform first.
pub(super) fn of(matrix: &Matrix, package: &Package) -> Vec<Platform> {
    if package.unbuildable.is_some() {
        return Vec::new();
    }
    let has_toolchain_file = package.cmake.as_ref().is_some_and(|cmake| cmake.has_toolchain_file());
    let mut hosts = vec![package.platform];
    match matrix.engine_traits().hosts {
        Hosts::OwnOrLinux(linux_cross_builds) if !has_toolchain_file => {
            let lacks_sdk = package.engine_takes_toolchain && package.uses_machines_vulkan();
            if linux_cross_builds(package.platform, package.backend) && !lacks_sdk {
                hosts.push(Platform::LinuxX86_64);
            }
        }
        _ => hosts.extend(Platform::ALL.iter().filter(|host| **host != package.platform)),
    }
    hosts
}

impl Package<'_> {
    /// Why a host cannot build this package, if it cannot. `None` is a host of no known platform.
    pub fn obstacle_on(&self, host: Option<Platform>) -> Option<String> {
        if let Some(reason) = &self.unbuildable {
            return Some(reason.clone());
        }
        let builds_anywhere = self.hosts.len() == Platform::ALL.len();
        if builds_anywhere || host.is_some_and(|host| self.hosts.contains(&host)) {
            return None;
        }
        let hosts: Vec<&str> = self.hosts.iter().map(|host| host.name()).collect();
        let mut reason = format!("its engine needs a {} host", hosts.join(" or "));
        if self.uses_machines_vulkan() && self.platform == Platform::WindowsX86_64 {
            reason += ", or `vulkan: { kind: vulkan }` under `toolchains`";
        } else if self.cmake.is_some() {
            reason += ", or CMAKE_TOOLCHAIN_FILE under `defines`";
        }
        Some(reason)
    }

    /// Whether the host that it is planned for can build it. That need not be this machine.
    pub fn builds_here(&self) -> bool {
        self.obstacle_on(self.host).is_none()
    }
}
