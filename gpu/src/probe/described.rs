//! A PC that someone describes, in place of one that is probed.

use std::path::PathBuf;

use super::{Env, Gpu, KfdNode, Machine, Runtime, environment};
use crate::{Backend, Os, Vendor, Version};

impl Machine {
    /// A PC with these GPUs, in the order that their runtimes number them, under these variables.
    pub fn described(os: Os, env: &Env, gpus: Vec<Gpu>) -> Self {
        let mut machine = Self::new(os, env.gpu_variables(os));
        machine.gpus = gpus;
        let in_kfd =
            machine.gpus.iter_mut().filter(|gpu| os == Os::Linux && gpu.vendor == Vendor::Amd);
        for (index, gpu) in in_kfd.enumerate() {
            // Node 0 is the CPU.
            gpu.kfd = Some(KfdNode { node: index as u32 + 1, index, unique_id: 0 });
        }
        environment::apply(&mut machine);
        for &vendor in Vendor::ALL {
            let own: Vec<Gpu> = machine
                .gpus
                .iter()
                .filter(|gpu| gpu.vendor == vendor && gpu.visible)
                .cloned()
                .collect();
            // The masks have been applied to the GPUs in KFD.
            let mask = environment::runtime_mask(&machine, vendor)
                .filter(|_| own.iter().all(|gpu| gpu.kfd.is_none()));
            let order = mask.map_or_else(
                || (0..own.len()).collect(),
                |(_, list)| environment::select(&own, list),
            );
            for (index, gpu) in machine
                .gpus
                .iter_mut()
                .filter(|gpu| gpu.vendor == vendor && gpu.visible)
                .enumerate()
            {
                gpu.ordinal = order.iter().position(|&kept| kept == index);
            }
            environment::blame_mask(&mut machine, vendor);
        }
        machine
    }

    /// Takes the backend's runtime to have this version, or with `None` an unknown one.
    pub fn assume_runtime(&mut self, backend: Backend, version: Option<Version>) {
        self.runtimes.retain(|runtime| runtime.backend != backend);
        let (path, devices) = (PathBuf::new(), Vec::new());
        self.runtimes.push(Runtime {
            backend,
            path,
            version,
            bundled: false,
            devices,
            error: None,
        });
    }
}
