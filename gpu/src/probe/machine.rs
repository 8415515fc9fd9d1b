//! The result of a probe. It merges what the system and the runtime each report about a GPU.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Serialize, Serializer};

use super::vulkan::Vulkan;
use super::{environment, vulkan_loader};
use crate::{Arch, ArchInfo, Backend, Catalog, Os, Vendor, Version};

/// A PC's GPUs and GPU runtimes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Machine {
    /// Its operating system.
    pub os: Os,
    /// Every AMD and NVIDIA GPU, usable or not.
    pub gpus: Vec<Gpu>,
    /// Every runtime that loaded, in the order tried. [`Self::runtime`] gives the one to use.
    pub runtimes: Vec<Runtime>,
    /// The visibility and override variables that are set.
    pub variables: BTreeMap<String, String>,
    /// Why `/dev/kfd` does not open, on a PC with an AMD GPU.
    pub kfd_error: Option<String>,
    /// Under WSL, why no GPU is found and what to do. It is among the notes too.
    #[serde(skip)]
    pub wsl_problem: Option<String>,
    /// The names of Intel's discrete cards, which only SYCL and Vulkan packages can use.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub intel_cards: Vec<String>,
    /// What could not be read or loaded.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) vulkan: OnceLock<Vulkan>,
}

/// One GPU.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gpu {
    /// Its vendor.
    pub vendor: Vendor,
    /// The runtime's or the system's name for it, or else the best known card with its arch.
    pub name: String,
    /// The chip's real arch. It includes feature settings (`gfx90a:xnack-`) if the runtime reported
    /// them.
    pub arch: Option<Arch>,
    /// The arch that `HSA_OVERRIDE_GFX_VERSION` disguises it as, if that differs from the real one.
    pub override_arch: Option<Arch>,
    /// Whether it is integrated into the CPU.
    pub integrated: bool,
    /// Whether it is visible under variables such as `HIP_VISIBLE_DEVICES`.
    pub visible: bool,
    /// The variable that hides it.
    pub hidden_by: Option<String>,
    /// Its PCI device id.
    #[serde(serialize_with = "as_hex")]
    pub pci_id: Option<u16>,
    /// Its PCI slot.
    pub pci_address: Option<PciAddress>,
    /// Its node in KFD, Linux's compute driver for AMD GPUs.
    pub kfd: Option<KfdNode>,
    /// Its device number in the runtime, if the runtime sees it.
    pub ordinal: Option<usize>,
}

/// A GPU in the KFD topology.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct KfdNode {
    /// The node's number, which `HSA_OVERRIDE_GFX_VERSION_<node>` takes.
    pub node: u32,
    /// Its number among the GPUs, which `ROCR_VISIBLE_DEVICES` takes.
    pub index: usize,
    /// The serial number behind its UUID, or 0. It identifies a PC, so it is never written out.
    #[serde(skip)]
    pub unique_id: u64,
}

/// A PCI slot, written `0000:03:00`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PciAddress {
    /// The domain.
    pub domain: u32,
    /// The bus.
    pub bus: u8,
    /// The device on that bus.
    pub device: u8,
}

/// A HIP runtime or CUDA driver that loaded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Runtime {
    /// HIP or CUDA.
    pub backend: Backend,
    /// The file that the system really loaded.
    #[serde(serialize_with = "as_text")]
    pub path: PathBuf,
    /// The HIP version, or the CUDA version that the driver offers.
    pub version: Option<Version>,
    /// Whether it is the copy that is bundled in the package.
    pub bundled: bool,
    /// The devices that it sees, in the order of their device numbers.
    pub devices: Vec<RuntimeDevice>,
    /// The error that it returned, if it could not list its devices.
    pub error: Option<String>,
}

/// A device as a runtime reports it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RuntimeDevice {
    /// Its name, which may be empty.
    pub name: String,
    /// Its arch, after any override.
    pub arch: Option<Arch>,
    /// Whether it is integrated into the CPU.
    pub integrated: bool,
    /// Its PCI slot.
    pub pci_address: Option<PciAddress>,
}

fn as_hex<S: Serializer>(id: &Option<u16>, serializer: S) -> Result<S::Ok, S::Error> {
    id.map(|id| format!("{id:04X}")).serialize(serializer)
}

/// Serde refuses a path that is not Unicode.
fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl PciAddress {
    /// Reads `0000:03:00.0`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split([':', '.']).map(|part| u32::from_str_radix(part, 16).ok());
        let domain = parts.next()??;
        let bus = parts.next()??;
        let device = parts.next()??;
        Some(Self { domain, bus: bus.try_into().ok()?, device: device.try_into().ok()? })
    }
}

impl Serialize for PciAddress {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { domain, bus, device } = self;
        serializer.collect_str(&format_args!("{domain:04x}:{bus:02x}:{device:02x}"))
    }
}

pub(super) fn vendor_name(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Amd => "AMD",
        Vendor::Nvidia => "NVIDIA",
    }
}

impl Gpu {
    /// A visible GPU of which only the arch or the PCI id is known.
    pub fn new(catalog: &Catalog, vendor: Vendor, arch: Option<Arch>, pci_id: Option<u16>) -> Self {
        let arch = arch.or_else(|| Some(catalog.by_pci(vendor, pci_id?)?.name.clone()));
        let info = arch.as_ref().and_then(|arch| catalog.info(arch));
        let name = match (info.and_then(|info| info.card_names().first().copied()), pci_id) {
            (Some(card), _) => format!("{card}-class GPU"),
            (None, Some(id)) => {
                format!("{} GPU {:04X}:{id:04X}", vendor_name(vendor), vendor.pci_id())
            }
            (None, None) => format!("{} GPU", vendor_name(vendor)),
        };
        Self {
            vendor,
            name,
            arch,
            override_arch: None,
            integrated: info.is_some_and(ArchInfo::is_integrated),
            visible: true,
            hidden_by: None,
            pci_id,
            pci_address: None,
            kfd: None,
            ordinal: None,
        }
    }

    /// The arch that the runtime sees: the override if there is one, and otherwise the real arch.
    pub fn effective_arch(&self) -> Option<&Arch> {
        self.override_arch.as_ref().or(self.arch.as_ref())
    }

    /// Whether its runtime does not see it, and its vendor's current runtime has dropped such cards.
    pub fn is_too_old(&self, catalog: &Catalog) -> bool {
        let is_old = match (&self.arch, self.pci_id) {
            (Some(arch), _) => catalog.is_legacy(arch),
            (None, Some(id)) => catalog.is_older_device(self.vendor, id),
            (None, None) => false,
        };
        is_old && self.ordinal.is_none()
    }

    pub(super) fn hide(&mut self, variable: &str) {
        self.visible = false;
        self.hidden_by = Some(variable.to_owned());
    }

    /// Adds what the runtime reports about this GPU. `overriding` says whether an override is set.
    fn merge_runtime_device(&mut self, ordinal: usize, device: &RuntimeDevice, overriding: bool) {
        self.ordinal = Some(ordinal);
        self.visible = true;
        self.hidden_by = None;
        self.integrated |= device.integrated;
        self.pci_address = self.pci_address.or(device.pci_address);
        if !device.name.is_empty() {
            self.name.clone_from(&device.name);
        }
        let Some(reported) = &device.arch else { return };
        // Under an override, the arch that the runtime reports may not be the chip's real one.
        if overriding && self.arch.as_ref().map(Arch::base) != Some(reported.base()) {
            self.override_arch = Some(reported.clone());
        } else {
            self.arch = Some(reported.clone());
            self.override_arch = None;
        }
    }
}

/// Displays as `RX 6600 (gfx1032, overridden to gfx1030)`.
impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arch = self.arch.as_ref().map_or("arch unknown".to_owned(), Arch::to_string);
        match &self.override_arch {
            Some(disguise) => write!(f, "{} ({arch}, overridden to {disguise})", self.name),
            None => write!(f, "{} ({arch})", self.name),
        }
    }
}

/// How many GPUs a runtime sees. In the order, more cards outweigh more devices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct DeviceCount {
    /// The discrete cards.
    pub cards: usize,
    /// Those and the integrated GPUs.
    pub all: usize,
}

impl Runtime {
    pub(super) fn device_count(&self) -> DeviceCount {
        let is_card = |device: &&RuntimeDevice| {
            let info = device.arch.as_ref().and_then(|arch| Catalog::builtin().info(arch));
            !device.integrated && !info.is_some_and(ArchInfo::is_integrated)
        };
        DeviceCount { cards: self.devices.iter().filter(is_card).count(), all: self.devices.len() }
    }

    /// Whether one of its devices has this GPU's arch.
    pub(super) fn lists(&self, gpu: &Gpu) -> bool {
        let Some(arch) = gpu.effective_arch().map(Arch::base) else { return false };
        self.devices.iter().filter_map(|device| device.arch.as_ref()).any(|own| own.base() == arch)
    }
}

/// Displays as `HIP runtime 6.3.42134 at /opt/rocm/lib/libamdhip64.so.6`.
impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bundled = if self.bundled { "bundled " } else { "" };
        let kind = if self.backend == Backend::Hip { "HIP runtime" } else { "CUDA driver" };
        let version = self.version.as_ref().map_or(String::new(), |version| format!(" {version}"));
        write!(f, "{bundled}{kind}{version} at {}", self.path.display())
    }
}

impl Machine {
    /// The archs of its visible cards, or of its integrated GPUs if it has no card.
    pub fn native_archs(&self) -> Vec<Arch> {
        let mut gpus: Vec<&Gpu> =
            self.gpus.iter().filter(|gpu| gpu.visible && gpu.arch.is_some()).collect();
        if gpus.iter().any(|gpu| !gpu.integrated) {
            gpus.retain(|gpu| !gpu.integrated);
        }
        gpus.iter().filter_map(|gpu| gpu.arch.as_ref()).map(Arch::base).collect()
    }

    /// A PC with no GPU, in which these visibility and override variables are set.
    pub fn new(os: Os, variables: BTreeMap<String, String>) -> Self {
        Self {
            os,
            gpus: Vec::new(),
            runtimes: Vec::new(),
            variables,
            kfd_error: None,
            wsl_problem: None,
            intel_cards: Vec::new(),
            notes: Vec::new(),
            vulkan: Vulkan::default().into(),
        }
    }

    /// Its Vulkan devices.
    ///
    /// On a probed PC the first call loads every Vulkan driver. So a program that has no use for
    /// Vulkan is neither slowed down nor crashed by one.
    pub fn vulkan(&self) -> &Vulkan {
        self.vulkan.get_or_init(vulkan_loader::probe)
    }

    /// Assumes that Vulkan offers this.
    pub fn assume_vulkan(&mut self, vulkan: Vulkan) {
        self.vulkan = vulkan.into();
    }

    /// The runtime to use: the one that sees the most discrete cards, and then the most devices.
    /// Among equals it is the first that loaded.
    pub fn runtime(&self, backend: Backend) -> Option<&Runtime> {
        let loaded = self.runtimes.iter().filter(|runtime| runtime.backend == backend);
        loaded.min_by_key(|runtime| Reverse(runtime.device_count()))
    }

    /// How many of a vendor's GPUs a runtime could see at most.
    pub(super) fn expected_devices(&self, catalog: &Catalog, vendor: Vendor) -> DeviceCount {
        let needs_kfd = self.os == Os::Linux && vendor == Vendor::Amd;
        let could_be_seen = |gpu: &&Gpu| {
            gpu.vendor == vendor
                && gpu.visible
                && !gpu.is_too_old(catalog)
                && (gpu.kfd.is_some() || !needs_kfd)
        };
        let gpus = self.gpus.iter().filter(could_be_seen);
        let cards = gpus.clone().filter(|gpu| !gpu.integrated).count();
        let most =
            environment::runtime_mask(self, vendor).map_or(usize::MAX, |mask| mask.entries().len());
        DeviceCount { cards: cards.min(most), all: gpus.count().min(most) }
    }

    /// The GPUs that a backend is for, each with its index in [`Self::gpus`].
    pub fn gpus_for(&self, backend: Backend) -> impl Iterator<Item = (usize, &Gpu)> {
        self.gpus.iter().enumerate().filter(move |(_, gpu)| gpu.vendor.backend() == backend)
    }

    /// Adds one vendor's runtimes, and what the one in use knows about each GPU.
    pub(super) fn add_runtimes(&mut self, catalog: &Catalog, vendor: Vendor, found: Vec<Runtime>) {
        self.runtimes.extend(found);
        let Some(runtime) = self.runtime(vendor.backend()) else { return };
        let mut devices: Vec<_> = runtime.devices.iter().cloned().enumerate().collect();
        let overriding = vendor == Vendor::Amd && environment::overrides(self).next().is_some();

        // Virtual machines and some drivers give no usable address, so the remaining devices are
        // matched by arch.
        let same_slot = |gpu: &Gpu, device: &RuntimeDevice| {
            gpu.pci_address.is_some() && gpu.pci_address == device.pci_address
        };
        let same_arch = |gpu: &Gpu, device: &RuntimeDevice| {
            gpu.visible
                && gpu.effective_arch().map(Arch::base) == device.arch.as_ref().map(Arch::base)
        };
        for same in [same_slot, same_arch] {
            let mut unmatched = Vec::new();
            for (ordinal, device) in devices {
                let candidates = self.gpus.iter_mut().filter(|gpu| {
                    gpu.vendor == vendor && gpu.ordinal.is_none() && same(gpu, &device)
                });
                // The partitions of one accelerator share a slot, and some may be hidden.
                match candidates.min_by_key(|gpu| !gpu.visible) {
                    Some(gpu) => gpu.merge_runtime_device(ordinal, &device, overriding),
                    None => unmatched.push((ordinal, device)),
                }
            }
            devices = unmatched;
        }
        for (ordinal, device) in devices {
            let arch = if overriding { None } else { device.arch.clone() };
            let mut gpu = Gpu::new(catalog, vendor, arch, None);
            gpu.merge_runtime_device(ordinal, &device, overriding);
            self.gpus.push(gpu);
        }
        environment::hide_unlisted_gpus(self, vendor);
    }
}
