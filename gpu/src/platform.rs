//! Where a package runs: its platform and its backend.

use crate::{Vendor, keywords};

keywords! {
    /// An operating system.
    pub enum Os: "operating system" {
        /// Linux with glibc.
        Linux = "linux",
        /// Windows.
        Windows = "windows",
        /// macOS.
        Macos = "macos",
    }
}

keywords! {
    /// An operating system on a CPU architecture.
    pub enum Platform: "platform" {
        /// Linux on x86-64.
        LinuxX86_64 = "linux-x86_64",
        /// Linux on 64-bit Arm.
        LinuxAarch64 = "linux-aarch64",
        /// Windows on x86-64.
        WindowsX86_64 = "windows-x86_64",
        /// macOS on Apple silicon.
        MacosArm64 = "macos-arm64",
    }
}

keywords! {
    /// The API through which an engine computes.
    pub enum Backend: "backend" {
        /// AMD's HIP.
        Hip = "hip",
        /// NVIDIA's CUDA.
        Cuda = "cuda",
        /// SYCL.
        Sycl = "sycl",
        /// Apple's Metal.
        Metal = "metal",
        /// Vulkan.
        Vulkan = "vulkan",
        /// No GPU.
        Cpu = "cpu",
    }
}

impl Platform {
    /// The platform that this program runs on, if packages are made for it.
    pub fn host() -> Option<Self> {
        match (std::env::consts::OS, std::env::consts::ARCH) {
            ("linux", "x86_64") => Some(Self::LinuxX86_64),
            ("linux", "aarch64") => Some(Self::LinuxAarch64),
            ("windows", "x86_64") => Some(Self::WindowsX86_64),
            ("macos", "aarch64") => Some(Self::MacosArm64),
            _ => None,
        }
    }

    /// Its operating system.
    pub fn os(self) -> Os {
        match self {
            Self::LinuxX86_64 | Self::LinuxAarch64 => Os::Linux,
            Self::WindowsX86_64 => Os::Windows,
            Self::MacosArm64 => Os::Macos,
        }
    }

    /// What a program's file name ends in.
    pub fn exe_suffix(self) -> &'static str {
        if self.os() == Os::Windows { ".exe" } else { "" }
    }
}

impl Backend {
    /// The vendor whose archs this backend's packages list, or `None` if the backend has no archs.
    pub fn vendor(self) -> Option<Vendor> {
        match self {
            Self::Hip => Some(Vendor::Amd),
            Self::Cuda => Some(Vendor::Nvidia),
            Self::Sycl | Self::Metal | Self::Vulkan | Self::Cpu => None,
        }
    }
}
