//! Parses the ids that Windows gives a PCI device. It calls no Windows API, so it is tested on
//! every system.

use super::Gpu;
use crate::{Catalog, Vendor};

/// The GPU with these hardware and compatible ids (`PCI\VEN_1002&DEV_73FF&CC_0300`), if it is one.
pub(super) fn gpu_of_ids(catalog: &Catalog, ids: &str, name: &str) -> Option<Gpu> {
    let ids = ids.to_ascii_uppercase();
    let field = |key: &str, digits: usize| {
        u16::from_str_radix(ids.split_once(key)?.1.get(..digits)?, 16).ok()
    };
    let vendor_id = field("VEN_", 4)?;
    let vendor = *Vendor::ALL.iter().find(|vendor| vendor.pci_id() == vendor_id)?;
    if !super::GPU_CLASSES.contains(&field("CC_", 2)?.into()) {
        return None;
    }
    let device = field("DEV_", 4)?;
    // The id is more reliable than the name, so the name is used only if the catalog lacks the id.
    let named = catalog.card(name).filter(|card| card.arch.vendor() == vendor);
    let arch =
        catalog.by_pci(vendor, device).map(|info| &info.name).or(named.map(|card| card.arch));
    let mut gpu = Gpu::new(catalog, vendor, arch.cloned(), Some(device));
    // A card without its driver has the name of Microsoft's basic display adapter.
    if !name.is_empty() && !name.contains("Microsoft") {
        name.clone_into(&mut gpu.name);
    }
    Some(gpu)
}
