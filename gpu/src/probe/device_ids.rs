//! Reads Windows's ids for a PCI device. It calls nothing, so it is tested on every system.

use super::Gpu;
use crate::{Catalog, Vendor};

/// The GPU with these hardware and compatible ids (`PCI\VEN_1002&DEV_73FF&CC_0300`), if it is one.
pub(super) fn gpu_of_ids(catalog: &Catalog, ids: &str, name: &str) -> Option<Gpu> {
    let ids = ids.to_ascii_uppercase();
    let field = |key: &str, digits: usize| {
        u16::from_str_radix(ids.split_once(key)?.1.get(..digits)?, 16).ok()
    };
    let vendor = *Vendor::ALL.iter().find(|vendor| Some(vendor.pci_id()) == field("VEN_", 4))?;
    if !super::GPU_CLASSES.contains(&field("CC_", 2)?.into()) {
        return None;
    }
    let device = field("DEV_", 4)?;
    // Names mislead more often than ids do, so a name serves only for an id that the catalog lacks.
    let named = catalog.card(name).filter(|card| card.arch.vendor() == vendor);
    let arch =
        catalog.by_pci(vendor, device).map(|info| &info.name).or(named.map(|card| card.arch));
    let mut gpu = Gpu::new(catalog, vendor, arch.cloned(), Some(device));
    // Without its driver, a card goes by the name of Microsoft's stand-in.
    if !name.is_empty() && !name.contains("Microsoft") {
        name.clone_into(&mut gpu.name);
    }
    Some(gpu)
}
