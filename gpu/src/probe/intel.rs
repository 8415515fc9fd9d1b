//! Recognises Intel's discrete cards, which have no arch in the catalog.

use crate::Catalog;

const VENDOR_ID: u16 = 0x8086;

/// A name made of these PCI ids, if they are those of such a card.
pub fn card_name(catalog: &Catalog, vendor_id: u16, device: u16) -> Option<String> {
    let is_card = vendor_id == VENDOR_ID && catalog.is_intel_card(device);
    is_card.then(|| format!("Intel GPU {vendor_id:04X}:{device:04X}"))
}
