//! Drivers and toolkits: which driver an image needs, and what a driver offers.

use serde::Deserialize;

use crate::{Arch, Catalog, Os, Version};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CudaRelease {
    version: Version,
    ptx: Version,
    linux: Version,
    windows: Version,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RocmRelease {
    version: Version,
    llvm: Version,
}

impl CudaRelease {
    fn driver(&self, os: Os) -> &Version {
        if os == Os::Windows { &self.windows } else { &self.linux }
    }
}

impl Catalog {
    /// The CUDA version that a driver must offer to load an image from `toolkit`.
    ///
    /// PTX needs the toolkit's full version, and machine code only its major version. An image that
    /// is compressed with zstd also needs a driver that can expand it.
    pub fn cuda_floor(&self, arch: &Arch, toolkit: &Version, zstd: bool) -> Version {
        let minor = if arch.is_ptx() { toolkit.minor() } else { 0 };
        let floor = Version::new(&[toolkit.major(), minor]);
        if zstd { floor.max(self.zstd_driver.clone()) } else { floor }
    }

    /// The newest known CUDA toolkit that compiles for an arch.
    pub fn newest_toolkit_for(&self, arch: &Arch) -> Version {
        let last = self.info(arch).and_then(|info| info.until.as_ref());
        let newest = self.cuda.last().map(|release| &release.version);
        last.or(newest).unwrap_or(&self.zstd_driver).clone()
    }

    /// The oldest HIP runtime that loads code for an arch, if such a limit is known.
    pub fn hip_floor(&self, arch: &Arch) -> Option<Version> {
        self.is_generic(arch).then(|| self.generic_runtime.clone())
    }

    /// Like [`Self::hip_floor`], for one operating system. Windows may need a newer runtime.
    pub fn hip_floor_on(&self, arch: &Arch, os: Os) -> Option<Version> {
        let floor = self.hip_floor(arch);
        match self.info(arch) {
            Some(info) if os == Os::Windows => floor.max(info.windows_runtime.clone()),
            _ => floor,
        }
    }

    /// The oldest NVIDIA driver that is known to offer a CUDA version.
    pub fn driver_for(&self, cuda: &Version, os: Os) -> Option<&Version> {
        self.cuda.iter().find(|release| release.version >= *cuda).map(|release| release.driver(os))
    }

    /// The CUDA version that an NVIDIA driver offers. A version with only the branch, such as
    /// `580`, counts as the newest driver of that branch.
    ///
    /// A driver older than all that are listed offers version 0.
    pub fn cuda_of_driver(&self, driver: &Version, os: Os) -> Version {
        let release = self.cuda.iter().rfind(|release| driver.reaches(release.driver(os)));
        release.map_or_else(|| Version::new(&[0]), |release| release.version.clone())
    }

    /// The first toolkit whose driver compiles this PTX ISA version.
    pub fn cuda_of_ptx(&self, isa: &Version) -> Version {
        match self.cuda.iter().find(|release| release.ptx >= *isa) {
            Some(release) => release.version.clone(),
            // For an ISA newer than the table, assume the usual pattern: ISA x.y comes with toolkit
            // (x + 4).y.
            None => Version::new(&[isa.major().saturating_add(4), isa.minor()]),
        }
    }

    /// The newest LLVM whose targets this version of ROCm may support. Returns `None` for a ROCm
    /// that is newer than the catalog, which may support any target.
    pub fn llvm_of_rocm(&self, rocm: &Version) -> Option<&Version> {
        let series_end = Version::new(&[rocm.major(), u32::MAX]);
        // A version with only a major number stands for the newest release with that number.
        if series_end.is_in(rocm) {
            let has_later_major = self.rocm.iter().any(|r| r.version.major() > rocm.major());
            if !has_later_major {
                return None;
            }
            let last = self.rocm.iter().rfind(|r| r.version.major() == rocm.major())?;
            return Some(&last.llvm);
        }
        self.rocm.iter().find(|r| rocm.is_within(&r.version)).map(|release| &release.llvm)
    }
}
