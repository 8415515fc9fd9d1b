//! Looks up further facts about a GPU. Choosing a GPU does not need them, so a probe leaves them
//! out.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::api::{Api, Attribute, Status};
use super::{Gpu, Machine, PciAddress, Probe, nvml, sysfs};
use crate::{Os, Vendor};

/// The CUDA attribute that has the PCI device and vendor ids in one word. Older drivers lack it.
const CUDA_PCI_IDS: Attribute = 139;

/// What could be learned about a GPU.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// Its PCI device id.
    pub pci_id: Option<u16>,
    /// The size of its memory in MiB.
    pub memory_mib: Option<u64>,
    /// Its driver's version.
    pub driver: Option<String>,
}

impl Probe {
    /// Asks the system, NVML and the runtime about one of `machine`'s GPUs. For each fact, the
    /// first source that knows it is used.
    pub fn details(&self, machine: &Machine, gpu: &Gpu) -> Details {
        let mut answers = Vec::new();
        if self.os == Os::Linux {
            answers.push(from_sysfs(&self.sysfs, gpu));
        }
        if gpu.vendor == Vendor::Nvidia {
            let alone = machine.gpus_for(gpu.vendor.backend()).count() == 1;
            answers.extend(nvml::details(self.os, gpu, alone));
        }
        answers.extend(from_runtime(machine, gpu));

        let mut details = Details { pci_id: gpu.pci_id, ..Details::default() };
        for answer in answers {
            details.pci_id = details.pci_id.or(answer.pci_id);
            details.memory_mib = details.memory_mib.or(answer.memory_mib.filter(|&mib| mib > 0));
            details.driver = details.driver.or(answer.driver);
        }
        if details.driver.is_none() && self.os == Os::Windows {
            details.driver = windows_driver(gpu);
        }
        details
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
    let mut handle = 0;
    let mut bytes = 0;
    let mut ids = 0;
    let mut details = Details::default();
    // SAFETY: the call writes one int.
    api.check(unsafe { (api.calls.device)(&mut handle, ordinal) }).ok()?;
    let name = match gpu.vendor {
        Vendor::Amd => "hipDeviceTotalMem",
        Vendor::Nvidia => "cuDeviceTotalMem_v2",
    };
    // SAFETY: both names take a pointer to a size and a device.
    let has_size = unsafe {
        api.library
            .get::<TotalMemory>(name.as_bytes())
            .is_ok_and(|call| call(&mut bytes, handle) == 0)
    };
    if has_size {
        details.memory_mib = Some(bytes as u64 >> 20);
    }
    if gpu.vendor == Vendor::Nvidia {
        // SAFETY: the call writes one int.
        let status = unsafe { (api.calls.attribute)(&mut ids, CUDA_PCI_IDS, handle) };
        if status == 0 {
            details.pci_id = nvml::device_id(ids as u32);
        }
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
