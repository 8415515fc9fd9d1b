//! The variables that have a value before the project's first command.

use fatship_gpu::{Backend, Platform};

use super::gpu::CUDA_VERSION;
use super::state::Run;
use super::system::System;
use super::values::{BUILD_TREE, INSTALL_PREFIX, UNKNOWN};

impl Run<'_> {
    pub(super) fn predefine_variables(&mut self) {
        self.predefine_system();
        self.predefine_gpu_compilers();
        for (name, value) in &self.setup.defines {
            self.variables.set_cached(name, Some(value));
        }
        self.variables.set("CMAKE_SOURCE_DIR", &self.folder.source);
        self.variables.set("CMAKE_BINARY_DIR", BUILD_TREE);
    }

    fn predefine_system(&mut self) {
        let System { platform, is_mingw } = self.setup.system;
        let (name, processor, flags): (_, _, &[&str]) = match platform {
            Platform::LinuxAarch64 => ("Linux", "aarch64", &["UNIX", "LINUX"]),
            Platform::MacosArm64 => ("Darwin", "arm64", &["UNIX", "APPLE"]),
            Platform::WindowsX86_64 if is_mingw => ("Windows", "AMD64", &["WIN32", "MINGW"]),
            Platform::WindowsX86_64 => ("Windows", "AMD64", &["WIN32", "MSVC"]),
            _ => ("Linux", "x86_64", &["UNIX", "LINUX"]),
        };
        for flag in flags {
            self.variables.set(flag, "1");
        }
        for (variable, value) in [
            ("CMAKE_SYSTEM_NAME", name),
            ("CMAKE_SYSTEM_PROCESSOR", processor),
            ("CMAKE_CROSSCOMPILING", if is_mingw { "TRUE" } else { "FALSE" }),
            ("CMAKE_BUILD_TYPE", "Release"),
            ("CMAKE_GENERATOR", "Ninja"),
            ("CMAKE_SIZEOF_VOID_P", "8"),
            ("CMAKE_C_COMPILER", "cc"),
            ("CMAKE_CXX_COMPILER", "c++"),
            ("CMAKE_INSTALL_BINDIR", "bin"),
            ("CMAKE_INSTALL_LIBDIR", "lib"),
            ("CMAKE_INSTALL_LIBEXECDIR", "libexec"),
            ("CMAKE_INSTALL_PREFIX", INSTALL_PREFIX),
            ("CMAKE_VERSION", UNKNOWN),
        ] {
            self.variables.set_cached(variable, Some(value));
        }
    }

    fn predefine_gpu_compilers(&mut self) {
        if self.setup.sdks.contains(&Backend::Hip) {
            self.variables.set_cached("CMAKE_HIP_COMPILER", Some("clang++"));
        }
        if self.setup.sdks.contains(&Backend::Cuda) {
            self.variables.set_cached("CMAKE_CUDA_COMPILER", Some("nvcc"));
            self.variables.set_cached("CMAKE_CUDA_COMPILER_VERSION", Some(CUDA_VERSION));
        }
    }
}
