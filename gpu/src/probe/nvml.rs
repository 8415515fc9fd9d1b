//! Asks NVML, NVIDIA's management library, about a GPU. It comes with the driver, and works in a
//! container that has no sysfs.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::ptr;

use super::runtime::c_text;
use super::{Details, Gpu, PciAddress, api};
use crate::{Os, Vendor};

type Device = *mut c_void;

/// The device id in a word that has NVIDIA's vendor id as its low half.
pub(super) fn device_id(word: u32) -> Option<u16> {
    let vendor = word as u16;
    let device = (word >> 16) as u16;
    (vendor == Vendor::Nvidia.pci_id() && device != 0).then_some(device)
}

/// `alone` says that the PC has no other NVIDIA GPU that this one could be mistaken for.
pub(super) fn details(os: Os, gpu: &Gpu, alone: bool) -> Option<Details> {
    let file = if os == Os::Windows { "nvml.dll" } else { "libnvidia-ml.so.1" };
    // The library starts threads, so it must never be unloaded.
    let library = &*Box::leak(Box::new(api::open(file.as_ref()).ok()?));
    macro_rules! succeeds {
        ($name:literal($($value:expr => $type:ty),*)) => {
            // SAFETY: the types are those of nvml.h, and each buffer is at least as large and as
            // well aligned as what the call writes.
            unsafe {
                library
                    .get::<unsafe extern "C" fn($($type),*) -> c_int>($name)
                    .is_ok_and(|call| call($($value),*) == 0)
            }
        };
    }
    if !succeeds!(b"nvmlInit_v2"()) {
        return None;
    }
    let mut details = Details::default();
    let mut text = [0u8; 81];
    if succeeds!(b"nvmlSystemGetDriverVersion"(text.as_mut_ptr() => *mut u8, 80 => c_uint)) {
        details.driver = Some(c_text(&text));
    }

    let slot = gpu.pci_address.and_then(|PciAddress { domain, bus, device }| {
        CString::new(format!("{domain:08x}:{bus:02x}:{device:02x}.0")).ok()
    });
    let mut device: Device = ptr::null_mut();
    let mut count: c_uint = 0;
    let by_slot = slot.is_some_and(|slot| {
        succeeds!(b"nvmlDeviceGetHandleByPciBusId_v2"(slot.as_ptr() => *const c_char, &mut device => *mut Device))
    });
    // A sandbox may give no usable address. If there is only one GPU, it must be this one.
    let found = by_slot
        || (alone
            && succeeds!(b"nvmlDeviceGetCount_v2"(&mut count => *mut c_uint))
            && count == 1
            && succeeds!(b"nvmlDeviceGetHandleByIndex_v2"(0 => c_uint, &mut device => *mut Device)));
    if !found {
        return Some(details);
    }
    // `nvmlPciInfo_t` has 16 bytes of text, domain, bus and device before the ids.
    // `nvmlMemory_t` starts with the total.
    let mut pci = [0u32; 32];
    let mut memory = [0u64; 3];
    if succeeds!(b"nvmlDeviceGetPciInfo_v3"(device => Device, pci.as_mut_ptr() => *mut u32)) {
        details.pci_id = device_id(pci[7]);
    }
    if succeeds!(b"nvmlDeviceGetMemoryInfo"(device => Device, memory.as_mut_ptr() => *mut u64)) {
        details.memory_mib = Some(memory[0] >> 20);
    }
    Some(details)
}
