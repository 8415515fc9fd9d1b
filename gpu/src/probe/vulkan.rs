//! The devices that Vulkan offers, which may be of any vendor.

use std::fmt;

use serde::Serialize;

use crate::{Version, keywords};

/// The variable with which the loader on Linux lists one device first, as `VENDOR:DEVICE`.
pub const VULKAN_SELECT_VARIABLE: &str = "VK_LOADER_DEVICE_SELECT";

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
}
