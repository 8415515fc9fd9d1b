//! Builds a `Machine` from a description of a PC, without probing it.

use std::path::PathBuf;

use super::{Env, Gpu, KfdNode, Machine, Runtime, Vulkan, VulkanDevice, VulkanKind, environment};
use crate::{Backend, Os, Vendor, Version};

impl Machine {
    /// A PC with these GPUs, in the order that their runtimes number them, under these variables.
    ///
    /// Each is taken to have a Vulkan driver.
    pub fn described(os: Os, env: &Env, gpus: Vec<Gpu>) -> Self {
        let mut machine = Self::new(os, env.gpu_variables(os));
        machine.assume_vulkan(Vulkan::with(gpus.iter().enumerate().map(vulkan_device).collect()));
        machine.gpus = gpus;
        let in_kfd =
            machine.gpus.iter_mut().filter(|gpu| os == Os::Linux && gpu.vendor == Vendor::Amd);
        for (index, gpu) in in_kfd.enumerate() {
            // Node 0 is the CPU.
            gpu.kfd = Some(KfdNode { node: index as u32 + 1, index, unique_id: 0 });
        }
        environment::apply(&mut machine);
        for &vendor in Vendor::ALL {
            machine.assign_ordinals(vendor);
            environment::hide_unlisted_gpus(&mut machine, vendor);
        }
        machine
    }

    /// Numbers a vendor's visible GPUs as its runtime would.
    fn assign_ordinals(&mut self, vendor: Vendor) {
        let is_numbered = |gpu: &Gpu| gpu.vendor == vendor && gpu.visible;
        let gpus: Vec<Gpu> = self.gpus.iter().filter(|gpu| is_numbered(gpu)).cloned().collect();
        // `environment::apply` has already applied the masks to the GPUs in the KFD topology.
        let is_masked = gpus.iter().any(|gpu| gpu.kfd.is_some());
        let order = match environment::runtime_mask(self, vendor) {
            Some(mask) if !is_masked => environment::select(&gpus, &mask),
            _ => (0..gpus.len()).collect(),
        };
        for (index, gpu) in self.gpus.iter_mut().filter(|gpu| is_numbered(gpu)).enumerate() {
            gpu.ordinal = order.iter().position(|&kept| kept == index);
        }
    }

    /// Assumes that the backend has a runtime of this version. `None` means that the version is
    /// unknown.
    pub fn assume_runtime(&mut self, backend: Backend, version: Option<Version>) {
        self.runtimes.retain(|runtime| runtime.backend != backend);
        self.runtimes.push(Runtime {
            backend,
            path: PathBuf::new(),
            version,
            bundled: false,
            devices: Vec::new(),
            error: None,
        });
    }
}

fn vulkan_device((index, gpu): (usize, &Gpu)) -> VulkanDevice {
    let kind = if gpu.integrated { VulkanKind::Integrated } else { VulkanKind::Discrete };
    VulkanDevice::new(index, &gpu.name, kind)
}
