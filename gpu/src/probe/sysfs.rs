//! Finds GPUs on Linux: in the KFD topology, which has each AMD GPU's real arch, and on the PCI
//! bus.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::environment::gfx;
use super::{Gpu, KfdNode, Machine, PciAddress, Probe, intel};
use crate::{Arch, Catalog, Vendor};

const TOPOLOGY: &str = "devices/virtual/kfd/kfd/topology/nodes";

pub(super) fn read(catalog: &Catalog, probe: &Probe, machine: &mut Machine) {
    read_topology(catalog, &probe.sysfs.join(TOPOLOGY), machine);
    for (name, folder) in entries(&probe.sysfs.join("bus/pci/devices")) {
        let Some((vendor_id, device)) = gpu_ids(&folder) else { continue };
        machine.intel_cards.extend(intel::card_name(catalog, vendor_id, device));
        let Some(vendor) = Vendor::from_pci_id(vendor_id) else {
            continue;
        };
        let mut gpu = Gpu::new(catalog, vendor, None, Some(device));
        gpu.pci_address = PciAddress::parse(&name);
        let known = |other: &Gpu| match other.pci_address {
            Some(address) => Some(address) == gpu.pci_address,
            None => other.pci_id == gpu.pci_id,
        };
        if !machine.gpus.iter().any(|other| other.kfd.is_some() && known(other)) {
            machine.gpus.push(gpu);
        }
    }
    if let Some(device) = &probe.kfd_device
        && machine.gpus.iter().any(|gpu| gpu.kfd.is_some())
        && let Err(error) = fs::File::options().read(true).write(true).open(device)
    {
        machine.kfd_error = Some(format!("{}: {error}", device.display()));
    }
}

/// The names and paths of a folder's entries, sorted. A missing folder has none.
pub(super) fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries
        .filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())))
        .collect();
    entries.sort();
    entries
}

/// The arch of a `gfx_target_version`. A CPU has version 0 and no arch.
pub(super) fn target_arch(version: u64) -> Option<Arch> {
    if version < 10_000 {
        return None;
    }
    gfx(version / 10_000, version / 100 % 100, version % 100)
}

fn read_topology(catalog: &Catalog, nodes: &Path, machine: &mut Machine) {
    let numbered =
        entries(nodes).into_iter().filter_map(|(name, path)| Some((name.parse().ok()?, path)));
    let mut nodes: Vec<(u32, PathBuf)> = numbered.collect();
    nodes.sort();
    for (node, folder) in nodes {
        let file = folder.join("properties");
        // The kernel denies a container the nodes that are not its own, and ROCm skips them too.
        let text = match fs::read_to_string(&file) {
            Ok(text) => text,
            Err(error) => {
                machine.notes.push(format!("cannot read {}: {error}", file.display()));
                continue;
            }
        };
        let pairs = text.lines().filter_map(|line| line.split_once(' '));
        let properties: HashMap<&str, u64> =
            pairs.filter_map(|(key, value)| Some((key, value.trim().parse().ok()?))).collect();
        let get = |key| properties.get(key).copied().unwrap_or(0);
        if get("simd_count") == 0 {
            continue;
        }
        let pci_id = u16::try_from(get("device_id")).ok().filter(|&id| id != 0);
        let mut gpu =
            Gpu::new(catalog, Vendor::Amd, target_arch(get("gfx_target_version")), pci_id);
        gpu.integrated |= get("cpu_cores_count") > 0;
        gpu.pci_address = properties.get("location_id").map(|&location| PciAddress {
            domain: get("domain") as u32,
            bus: (location >> 8) as u8,
            device: location as u8 >> 3,
        });
        gpu.kfd = Some(KfdNode { node, index: machine.gpus.len(), unique_id: get("unique_id") });
        machine.gpus.push(gpu);
    }
}

/// The vendor id and the device id of a PCI device that is a GPU.
fn gpu_ids(folder: &Path) -> Option<(u16, u16)> {
    let hex = |file| {
        let text = fs::read_to_string(folder.join(file)).ok()?;
        u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
    };
    // A card's audio and USB functions have its vendor id too.
    if !super::GPU_CLASSES.contains(&(hex("class")? >> 16)) {
        return None;
    }
    Some((hex("vendor")?.try_into().ok()?, hex("device")?.try_into().ok()?))
}
