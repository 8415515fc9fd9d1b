//! Asks Vulkan's loader for its devices.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::Path;
use std::ptr;

use libloading::Library;

use super::api::{self, LoadError};
use super::runtime::c_text;
use super::vulkan::{Vulkan, VulkanDevice, VulkanKind};
use crate::Version;

const SUCCESS: i32 = 0;
const INCOMPLETE: i32 = 5;
/// What creating an instance returns where no driver has a device.
const NO_DRIVER: [i32; 2] = [-3, -9];
const INSTANCE_CREATE_INFO: u32 = 1;
const MAX_DEVICES: usize = 64;

/// Loads the loader and every driver, which then stay in this process.
pub fn probe() -> Vulkan {
    let name = if cfg!(windows) { "vulkan-1.dll" } else { "libvulkan.so.1" };
    let listed = match api::open(Path::new(name)) {
        Ok(library) => list(Box::leak(Box::new(library))),
        Err(_) => Err(format!("Vulkan's loader, {name}, is not installed")),
    };
    match listed {
        Ok(devices) => Vulkan::with(devices),
        Err(error) => Vulkan { devices: Vec::new(), error: Some(error) },
    }
}

type Handle = *mut c_void;

/// `VkInstanceCreateInfo`.
#[repr(C)]
struct InstanceInfo {
    structure: u32,
    next: *const c_void,
    flags: u32,
    application: *const c_void,
    layer_count: u32,
    layers: *const c_void,
    extension_count: u32,
    extensions: *const c_void,
}

/// `VkPhysicalDeviceProperties`, which has 824 bytes.
#[repr(C, align(8))]
struct Properties {
    api_version: u32,
    driver_version: u32,
    vendor_id: u32,
    device_id: u32,
    kind: u32,
    name: [u8; 256],
    rest: [u8; 1024],
}

struct Calls {
    create: unsafe extern "system" fn(*const InstanceInfo, *const c_void, *mut Handle) -> i32,
    enumerate: unsafe extern "system" fn(Handle, *mut u32, *mut Handle) -> i32,
    properties: unsafe extern "system" fn(Handle, *mut Properties),
    destroy: unsafe extern "system" fn(Handle, *const c_void),
}

impl Calls {
    fn bind(library: &'static Library) -> Result<Self, LoadError> {
        // SAFETY: each type is the one that Vulkan 1.0 gives the name, and the library stays loaded.
        unsafe {
            Ok(Self {
                create: *library.get(b"vkCreateInstance")?,
                enumerate: *library.get(b"vkEnumeratePhysicalDevices")?,
                properties: *library.get(b"vkGetPhysicalDeviceProperties")?,
                destroy: *library.get(b"vkDestroyInstance")?,
            })
        }
    }
}

fn list(library: &'static Library) -> Result<Vec<VulkanDevice>, String> {
    let calls = Calls::bind(library).map_err(|error| format!("Vulkan's loader fails: {error}"))?;
    let info = InstanceInfo {
        structure: INSTANCE_CREATE_INFO,
        next: ptr::null(),
        flags: 0,
        application: ptr::null(),
        layer_count: 0,
        layers: ptr::null(),
        extension_count: 0,
        extensions: ptr::null(),
    };
    let mut instance = ptr::null_mut();
    // SAFETY: the call reads `info` and writes one handle.
    let mut status = unsafe { (calls.create)(&info, ptr::null(), &mut instance) };
    let mut devices = Vec::new();
    if status == SUCCESS {
        let mut handles = [ptr::null_mut(); MAX_DEVICES];
        let mut count = MAX_DEVICES as u32;
        // SAFETY: the call writes no more handles than `count` says.
        status = unsafe { (calls.enumerate)(instance, &mut count, handles.as_mut_ptr()) };
        if [SUCCESS, INCOMPLETE].contains(&status) {
            let listed = handles.into_iter().take(count as usize).enumerate();
            devices.extend(listed.map(|(index, handle)| device(&calls, index, handle)));
        }
        // SAFETY: nothing of the instance is used after this.
        unsafe { (calls.destroy)(instance, ptr::null()) };
    }
    if [SUCCESS, INCOMPLETE].contains(&status) || NO_DRIVER.contains(&status) {
        Ok(devices)
    } else {
        Err(format!("Vulkan fails with error {status}"))
    }
}

fn device(calls: &Calls, index: usize, handle: Handle) -> VulkanDevice {
    // SAFETY: zero is a valid value of every field, and the struct has room for Vulkan's.
    let properties = unsafe {
        let mut properties: Properties = std::mem::zeroed();
        (calls.properties)(handle, &mut properties);
        properties
    };
    let version = properties.api_version;
    VulkanDevice {
        index,
        name: c_text(&properties.name),
        kind: match properties.kind {
            1 => VulkanKind::Integrated,
            2 => VulkanKind::Discrete,
            3 => VulkanKind::Virtual,
            _ => VulkanKind::Software,
        },
        vendor_id: properties.vendor_id,
        device_id: properties.device_id,
        version: Some(Version::new(&[version >> 22 & 0x7f, version >> 12 & 0x3ff])),
        driver_version: properties.driver_version,
    }
}
