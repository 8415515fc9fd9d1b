//! Asks Vulkan's loader for its devices, which may be of any vendor.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::Path;
use std::{fmt, ptr};

use libloading::Library;
use serde::Serialize;

use super::api::{self, LoadError};
use super::runtime::c_text;
use crate::{Version, keywords};

/// The variable with which the loader on Linux lists one device first, as `VENDOR:DEVICE`.
pub const VULKAN_SELECT_VARIABLE: &str = "VK_LOADER_DEVICE_SELECT";

const SUCCESS: i32 = 0;
const INCOMPLETE: i32 = 5;
/// What creating an instance returns where no driver has a device.
const NO_DRIVER: [i32; 2] = [-3, -9];
const INSTANCE_CREATE_INFO: u32 = 1;
const MAX_DEVICES: usize = 64;

keywords! {
    /// What sort of thing a Vulkan device is, from the most useful to the least.
    #[non_exhaustive]
    pub enum VulkanKind: "kind of Vulkan device" {
        /// A card.
        Discrete = "discrete",
        /// A GPU that is integrated into the CPU.
        Integrated = "integrated",
        /// A virtual machine's share of a GPU.
        Virtual = "virtual",
        /// A program that computes on the CPU, such as lavapipe, or anything else that is no GPU.
        Software = "software",
    }
}

/// A device as Vulkan's loader lists it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct VulkanDevice {
    /// Its place in the loader's list.
    pub index: usize,
    /// Its name.
    pub name: String,
    /// Whether it is a card, another GPU or a program.
    pub kind: VulkanKind,
    /// Its vendor's id, which for a GPU is the PCI one.
    pub vendor_id: u32,
    /// Its device id.
    pub device_id: u32,
    /// The version of Vulkan that it offers.
    pub version: Option<Version>,
    /// Its driver's version, as a number whose layout is the vendor's own.
    pub driver_version: u32,
}

/// What Vulkan offers on a PC.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Vulkan {
    /// The devices, in the loader's order.
    pub devices: Vec<VulkanDevice>,
    /// Why they could not be listed, if the cause is not just that there are none.
    pub error: Option<String>,
}

impl VulkanDevice {
    /// A device of which only the name and the kind are known.
    pub fn new(index: usize, name: &str, kind: VulkanKind) -> Self {
        let name = name.to_owned();
        Self { index, name, kind, vendor_id: 0, device_id: 0, version: None, driver_version: 0 }
    }

    /// Whether it is hardware.
    pub fn is_gpu(&self) -> bool {
        self.kind != VulkanKind::Software
    }

    /// The value of [`VULKAN_SELECT_VARIABLE`] that stands for it.
    pub fn selector(&self) -> String {
        format!("{:#06x}:{:#06x}", self.vendor_id, self.device_id)
    }
}

impl fmt::Display for VulkanDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Vulkan {
    /// A PC with these devices.
    pub fn with(devices: Vec<VulkanDevice>) -> Self {
        Self { devices, error: None }
    }

    /// The device to compute on: the first of the most useful kind.
    pub fn best(&self) -> Option<&VulkanDevice> {
        self.devices.iter().min_by_key(|device| device.kind)
    }

    /// The best device, unless that is a software one.
    pub fn gpu(&self) -> Option<&VulkanDevice> {
        self.best().filter(|device| device.is_gpu())
    }

    /// Why there is no [GPU](Self::gpu), as a phrase for the user.
    pub fn why_no_gpu(&self) -> String {
        match (self.best(), &self.error) {
            (Some(device), _) => format!("Vulkan has only {device}, a software device"),
            (None, Some(error)) => error.clone(),
            (None, None) => "this PC has no Vulkan device".to_owned(),
        }
    }

    /// Loads the loader and every driver, which then stay in this process.
    pub(super) fn probe() -> Self {
        let name = if cfg!(windows) { "vulkan-1.dll" } else { "libvulkan.so.1" };
        let listed = match api::open(Path::new(name)) {
            Ok(library) => list(Box::leak(Box::new(library))),
            Err(_) => Err(format!("Vulkan's loader, {name}, is not installed")),
        };
        match listed {
            Ok(devices) => Self::with(devices),
            Err(error) => Self { devices: Vec::new(), error: Some(error) },
        }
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
