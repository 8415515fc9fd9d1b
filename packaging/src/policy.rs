//! What a package may expect of the PC that it runs on.

use fatship_gpu::{Arch, Catalog, Version, keywords};
use serde::{Deserialize, Serialize};

use crate::library_name::is_called;

keywords! {
    /// Where the HIP runtime comes from. Neither choice suits every driver, so there is no default.
    pub enum HipRuntime: "HIP runtime choice" {
        /// The PC's own.
        System = "system",
        /// A copy in the package.
        Bundled = "bundled",
    }
}

keywords! {
    /// A level of the x86-64 instruction set.
    pub enum Cpu: "CPU level" {
        /// Any x86-64 CPU.
        V1 = "x86-64",
        /// SSE4.2.
        V2 = "x86-64-v2",
        /// AVX2.
        V3 = "x86-64-v3",
        /// AVX-512.
        V4 = "x86-64-v4",
    }
}

/// The oldest system that something runs on. A floor that does not apply is `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Floors {
    /// The version of glibc.
    pub glibc: Option<Version>,
    /// The `GLIBCXX` symbol version of libstdc++.
    pub glibcxx: Option<Version>,
    /// The level of the CPU.
    pub cpu: Option<Cpu>,
}

/// A library that the engine does without on an arch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OptionalLibrary {
    /// Its name, such as `hipblaslt`, or its file's.
    pub library: String,
    /// The arch.
    pub arch: Arch,
    /// The reason.
    pub reason: String,
}

/// What the maintainer declares about a package. The audit checks the package against it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Policy {
    /// No file may need more than these.
    pub floors: Floors,
    /// No file may need a newer macOS than this. `14` allows 14.2, and `14.0` does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_macos: Option<Version>,
    /// Where the HIP runtime comes from.
    pub hip_runtime: Option<HipRuntime>,
    /// Libraries that users' PCs have, beyond those of the system and the drivers.
    pub system: Vec<String>,
    /// Libraries that need no code or data for an arch.
    pub optional: Vec<OptionalLibrary>,
    /// Patterns for the sources whose code the engine runs only after it has checked the CPU.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cpu_dispatch: Vec<String>,
    /// If true, code for a generic target covers no card. This is for an engine that is not known
    /// to be correct on every chip of a family.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exact_code_only: bool,
}

impl Policy {
    /// Whether the package has its own HIP runtime.
    pub fn bundles_hip_runtime(&self) -> bool {
        self.hip_runtime == Some(HipRuntime::Bundled)
    }

    /// Whether [`Self::system`] lists the library at this path.
    pub(crate) fn lists_as_system(&self, path: &str) -> bool {
        self.system.iter().any(|name| is_called(path, name))
    }

    /// Whether code for this arch covers the cards that it loads on.
    pub fn counts(&self, arch: &Arch, catalog: &Catalog) -> bool {
        !(self.exact_code_only && catalog.is_generic(arch))
    }

    /// Those of a package's archs whose code [counts](Self::counts).
    pub fn counted(&self, archs: &[Arch], catalog: &Catalog) -> Vec<Arch> {
        archs.iter().filter(|arch| self.counts(arch, catalog)).cloned().collect()
    }
}

impl Floors {
    /// The glibc floor of a package that declares none. It is the version of RHEL 8 and Debian 10.
    pub fn default_glibc() -> Version {
        Version::new(&[2, 28])
    }

    /// The declared libstdc++ floor, or else the one that distributions with this glibc have.
    pub fn glibcxx_or_implied(&self) -> Option<Version> {
        // Each pair (a, b) is a distribution with glibc 2.a and GLIBCXX_3.4.b: RHEL 7, Debian 9,
        // Ubuntu 18.04 and 20.04, RHEL 9, and Ubuntu 22.04, 23.10, 24.04 and 25.10.
        const SHIPPED: [(u32, u32); 9] = [
            (17, 19),
            (24, 22),
            (27, 25),
            (31, 28),
            (34, 29),
            (35, 30),
            (38, 32),
            (39, 33),
            (42, 34),
        ];
        self.glibcxx.clone().or_else(|| {
            let glibc = self.glibc.as_ref()?;
            let (_, patch) = SHIPPED
                .iter()
                .rfind(|(minor, _)| *glibc >= Version::new(&[2, *minor]))
                .unwrap_or(&SHIPPED[0]);
            Some(Version::new(&[3, 4, *patch]))
        })
    }

    /// Raises each floor to `other`'s.
    pub fn raise(&mut self, other: Self) {
        self.glibc = self.glibc.take().max(other.glibc);
        self.glibcxx = self.glibcxx.take().max(other.glibcxx);
        self.cpu = self.cpu.max(other.cpu);
    }
}
