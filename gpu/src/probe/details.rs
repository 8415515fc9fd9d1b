//! Facts about a GPU that no choice depends on, so that they are only looked up on request.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::api::{Api, Attribute, Status};
use super::{Gpu, Machine, PciAddress, Probe, nvml, sysfs};
use crate::{Os, Vendor};

/// The PCI device and vendor ids in one word. Older drivers refuse it.
const CUDA_PCI_IDS: Attribute = 139;

/// What could be learned about a GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// Its PCI device id.
    pub pci_id: Option<u16>,
    /// Its memory.
    pub memory_mib: Option<u64>,
    /// Its driver's version.
    pub driver: Option<String>,
}

impl Probe {
    /// Asks the system, NVML and the runtime about one of `machine`'s GPUs. The first answer counts.
    pub fn details(&self, machine: &Machine, gpu: &Gpu) -> Details {
        let alone = machine.gpus_for(gpu.vendor.backend()).count() == 1;
        let answers = [
            (self.os == Os::Linux).then(|| from_sysfs(&self.sysfs, gpu)),
            (gpu.vendor == Vendor::Nvidia).then(|| nvml::details(self.os, gpu, alone)).flatten(),
            from_runtime(machine, gpu),
        ];
        let answers = || answers.iter().flatten();
        let driver = answers().find_map(|answer| answer.driver.clone());
        Details {
            pci_id: gpu.pci_id.or(answers().find_map(|answer| answer.pci_id)),
            memory_mib: answers().find_map(|answer| answer.memory_mib.filter(|&mib| mib > 0)),
            driver: driver.or_else(|| (self.os == Os::Windows).then(|| windows_driver(gpu))?),
        }
    }
}

fn from_sysfs(root: &Path, gpu: &Gpu) -> Details {
    let read = |path: &Path| Some(fs::read_to_string(path).ok()?.trim().to_owned());
    let memory_mib = sysfs::entries(&root.join("bus/pci/devices"))
        .into_iter()
        .filter(|(name, _)| gpu.pci_address.is_some() && PciAddress::parse(name) == gpu.pci_address)
        .find_map(|(_, folder)| read(&folder.join("mem_info_vram_total"))?.parse::<u64>().ok())
        .map(|bytes| bytes >> 20);
    let driver = match gpu.vendor {
        Vendor::Nvidia => read(&root.join("module/nvidia/version")),
        // Only AMD's own packages give the module a version.
        Vendor::Amd => read(&root.join("module/amdgpu/version"))
            .map(|version| format!("amdgpu {version}"))
            .or(gpu.kfd.map(|_| "the kernel's amdgpu".to_owned())),
    };
    Details { pci_id: None, memory_mib, driver }
}

fn from_runtime(machine: &Machine, gpu: &Gpu) -> Option<Details> {
    type TotalMemory = unsafe extern "C" fn(*mut usize, c_int) -> Status;

    let ordinal = c_int::try_from(gpu.ordinal?).ok()?;
    let api = Api::load(gpu.vendor, &machine.runtime(gpu.vendor.backend())?.path).ok()?;
    let (mut handle, mut bytes, mut ids, mut details) = (0, 0, 0, Details::default());
    // SAFETY: the call writes one int.
    api.check(unsafe { (api.calls.device)(&mut handle, ordinal) }).ok()?;
    let name = match gpu.vendor {
        Vendor::Amd => "hipDeviceTotalMem",
        Vendor::Nvidia => "cuDeviceTotalMem_v2",
    };
    // SAFETY: both names take a pointer to a size and a device.
    if unsafe {
        api.library
            .get::<TotalMemory>(name.as_bytes())
            .is_ok_and(|call| call(&mut bytes, handle) == 0)
    } {
        details.memory_mib = Some(bytes as u64 >> 20);
    }
    if gpu.vendor == Vendor::Nvidia {
        // SAFETY: the call writes one int.
        let status = unsafe { (api.calls.attribute)(&mut ids, CUDA_PCI_IDS, handle) };
        details.pci_id = nvml::device_id(ids as u32).filter(|_| status == 0);
    }
    Some(details)
}

fn windows_driver(gpu: &Gpu) -> Option<String> {
    let script = "Get-CimInstance Win32_VideoController | \
                  ForEach-Object { $_.PNPDeviceID + ' ' + $_.DriverVersion }";
    let ids = format!("VEN_{:04X}&DEV_{:04X}", gpu.vendor.pci_id(), gpu.pci_id?);
    let output =
        Command::new("powershell").args(["-NoProfile", "-Command", script]).output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let line = text.lines().find(|line| line.contains(&ids))?;
    Some(line.trim().rsplit_once(' ')?.1.to_owned())
}
