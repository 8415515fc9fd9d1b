//! Parses the ids that Windows gives a PCI device. It calls no Windows API, so it is tested on
//! every system.

use super::{Gpu, intel};
use crate::{Catalog, Vendor};

/// The vendor id and the device id in `PCI\VEN_1002&DEV_73FF&CC_0300`, if the device is a GPU.
fn gpu_ids(ids: &str) -> Option<(u16, u16)> {
    let ids = ids.to_ascii_uppercase();
    let field = |key: &str, digits: usize| {
        u16::from_str_radix(ids.split_once(key)?.1.get(..digits)?, 16).ok()
    };
    if !super::GPU_CLASSES.contains(&field("CC_", 2)?.into()) {
        return None;
    }
    Some((field("VEN_", 4)?, field("DEV_", 4)?))
}

/// A card without its driver has the name of Microsoft's basic display adapter.
fn is_own_name(name: &str) -> bool {
    !name.is_empty() && !name.contains("Microsoft")
}

/// The AMD or NVIDIA GPU with these hardware and compatible ids, if it is one.
pub(super) fn gpu_of_ids(catalog: &Catalog, ids: &str, name: &str) -> Option<Gpu> {
    let (vendor_id, device) = gpu_ids(ids)?;
    let vendor = Vendor::from_pci_id(vendor_id)?;
    // The id is more reliable than the name, so the name is used only if the catalog lacks the id.
    let arch = match catalog.by_pci(vendor, device) {
        Some(info) => Some(&info.name),
        None if catalog.is_older_device(vendor, device) => None,
        None => catalog.card(name).map(|card| card.arch).filter(|arch| arch.vendor() == vendor),
    };
    let mut gpu = Gpu::new(catalog, vendor, arch.cloned(), Some(device));
    if is_own_name(name) {
        name.clone_into(&mut gpu.name);
    }
    Some(gpu)
}

/// The name of the discrete Intel card with these ids, if it is one.
pub(super) fn intel_card_of_ids(catalog: &Catalog, ids: &str, name: &str) -> Option<String> {
    let (vendor_id, device) = gpu_ids(ids)?;
    let from_ids = intel::card_name(catalog, vendor_id, device)?;
    Some(if is_own_name(name) { name.to_owned() } else { from_ids })
}
