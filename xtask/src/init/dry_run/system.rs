//! The system that a dry run builds for.

use std::fmt;

use fatship_gpu::{Os, Platform};

/// A platform, and the kind of compiler that builds for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct System {
    pub platform: Platform,
    /// Whether MinGW cross-compiles for Windows. Otherwise Microsoft's compiler builds there.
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
