//! The catalog and its look-ups by arch.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::drivers::{CudaRelease, RocmRelease};
use crate::{Arch, ArchInfo, Kind, PciRange, Suffix, Vendor, Version};

/// Every known arch, card and driver.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalog {
    pub(crate) generic_runtime: Version,
    pub(crate) zstd_driver: Version,
    pub(crate) installable_cuda: Version,
    #[serde(default)]
    siblings: Vec<Vec<Arch>>,
    intel_card_pci: Vec<PciRange>,
    older_pci: BTreeMap<Vendor, Vec<PciRange>>,
    pub(crate) cuda: Vec<CudaRelease>,
    pub(crate) rocm: Vec<RocmRelease>,
    pub(crate) therock_kinds: BTreeMap<String, Kind>,
    pub(crate) aliases: BTreeMap<String, Vec<Arch>>,
    #[serde(rename = "arch")]
    archs: Vec<ArchInfo>,
}

impl Catalog {
    /// The catalog that this version ships with.
    pub fn builtin() -> &'static Self {
        static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
            toml::from_str(include_str!("../catalog.toml")).expect("the tests read catalog.toml")
        });
        &CATALOG
    }

    /// Adds an arch, replacing any that has the same name.
    pub fn declare(&mut self, info: ArchInfo) {
        self.archs.retain(|known| known.name != info.name);
        self.archs.push(info);
    }

    /// Every arch, generic targets included.
    pub fn archs(&self) -> &[ArchInfo] {
        &self.archs
    }

    /// The facts about an arch, whatever its features or suffix.
    pub fn info(&self, arch: &Arch) -> Option<&ArchInfo> {
        let base = arch.base();
        self.archs.iter().find(|info| info.name == base)
    }

    /// Whether an arch is a generic target.
    pub fn is_generic(&self, arch: &Arch) -> bool {
        self.info(arch).is_some_and(ArchInfo::is_generic)
    }

    /// The processors that LLVM generates the same code for as for an arch, its own among them.
    ///
    /// It is empty for an arch that has no siblings.
    pub fn siblings(&self, arch: &Arch) -> &[Arch] {
        let base = arch.base();
        self.siblings.iter().find(|class| class.contains(&base)).map_or(&[], Vec::as_slice)
    }

    /// Whether the vendor builds a library, such as `hipblaslt`, with no code or data for an arch.
    pub fn lacks_library(&self, arch: &Arch, library: &str) -> bool {
        self.info(arch).is_some_and(|info| info.lacks_libraries.iter().any(|name| name == library))
    }

    /// The AMD arch with this `e_flags` machine number.
    pub fn by_mach(&self, mach: u8) -> Option<&ArchInfo> {
        self.archs.iter().find(|info| info.mach == Some(mach))
    }

    /// The arch of the device with these PCI ids.
    pub fn by_pci(&self, vendor: Vendor, device: u16) -> Option<&ArchInfo> {
        self.archs.iter().find(|info| info.name.vendor() == vendor && has_id(&info.pci, device))
    }

    /// Whether the device with these PCI ids is older than every arch of the catalog.
    pub fn is_older_device(&self, vendor: Vendor, device: u16) -> bool {
        self.older_pci.get(&vendor).is_some_and(|ranges| has_id(ranges, device))
    }

    /// Whether an arch is older than all of its vendor's that the catalog has.
    pub fn is_older_arch(&self, arch: &Arch) -> bool {
        let base = arch.base();
        let mut of_vendor = self.archs.iter().filter(|info| info.name.vendor() == arch.vendor());
        of_vendor.all(|info| base < info.name)
    }

    /// Whether its vendor's current runtime and drivers have dropped an arch.
    pub fn is_legacy(&self, arch: &Arch) -> bool {
        self.info(arch).is_some_and(|info| info.legacy)
    }

    /// Whether this PCI device id of Intel's is that of a discrete card.
    pub(crate) fn is_intel_card(&self, device: u16) -> bool {
        has_id(&self.intel_card_pci, device)
    }

    /// The first and the last version of LLVM or CUDA that compiles for an arch. An arch with a
    /// suffix may need a later first version than the plain arch.
    pub fn toolchain_range(&self, arch: &Arch) -> Option<(&Version, Option<&Version>)> {
        let info = self.info(arch)?;
        let since = match arch {
            Arch::Nvidia(nvidia) if nvidia.suffix != Suffix::None => {
                info.suffixes.get(nvidia.suffix.letter())?
            }
            _ => &info.since,
        };
        Some((since, info.until.as_ref()))
    }

    /// Whether this version of LLVM or CUDA compiles for an arch. A partial version such as `12`
    /// counts if any of its releases does.
    pub fn compiles(&self, toolchain: &Version, arch: &Arch) -> bool {
        self.toolchain_range(arch).is_some_and(|(since, until)| {
            toolchain.reaches(since) && until.is_none_or(|last| toolchain.is_within(last))
        })
    }
}

fn has_id(ranges: &[PciRange], device: u16) -> bool {
    ranges.iter().any(|ids| (ids.first..=ids.last).contains(&device))
}
