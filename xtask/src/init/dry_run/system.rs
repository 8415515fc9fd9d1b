//! What CMake says of the system that it builds for.

use std::fmt;

use fatship_gpu::{Os, Platform};

use super::Run;
use super::values::UNKNOWN;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct System {
    pub platform: Platform,
    /// For Windows: MinGW on another system, and not Microsoft's compiler on Windows.
    pub is_mingw: bool,
}

impl System {
    pub const LINUX: Self = Self { platform: Platform::LinuxX86_64, is_mingw: false };

    /// The ways in which a platform's packages may be built.
    pub fn all_for(platform: Platform) -> Vec<Self> {
        let mut all = vec![Self { platform, is_mingw: false }];
        if platform.os() == Os::Windows {
            all.push(Self { platform, is_mingw: true });
        }
        all
    }
}

/// `linux-x86_64`, or `windows-x86_64 with MinGW`.
impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.platform.os() {
            Os::Windows if self.is_mingw => write!(f, "{} with MinGW", self.platform),
            Os::Windows => write!(f, "{} with MSVC", self.platform),
            _ => write!(f, "{}", self.platform),
        }
    }
}

impl Run<'_> {
    pub(super) fn describe_system(&mut self) {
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
            ("CMAKE_INSTALL_PREFIX", super::targets::INSTALL_PREFIX),
            ("CMAKE_VERSION", UNKNOWN),
        ] {
            self.variables.set_cached(variable, Some(value));
        }
        self.describe_sdks();
    }
}
