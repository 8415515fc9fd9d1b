//! Tests of the probes on simulated PCs.

mod choosing;
mod diagnosing;
mod headers;
mod masks;
mod reading;
mod unusual;

use std::fs;
use std::path::Path;

use super::*;
use crate::{Arch, Image};

const RX_6600: u32 = 100_302;
const RX_7900: u32 = 110_000;
const RAPHAEL: u32 = 100_306;
const STRIX_HALO: u32 = 110_501;
const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

type Variables<'a> = &'a [(&'a str, &'a str)];

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn probe(os: Os, sysfs: &Path, variables: Variables) -> Probe {
    let sysfs = sysfs.to_owned();
    let env = variables.iter().copied().collect();
    Probe { os, sysfs, kfd_device: None, env, package: None, backends: Vec::new() }
}

/// A KFD topology with a CPU and then GPUs of these target versions, on buses 1, 2 and so on.
fn topology(versions: &[u32]) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (node, version) in [0].iter().chain(versions).enumerate() {
        let simds = u32::from(node > 0);
        let location = node << 8;
        let id = (0xab0 + node as u64) << 52;
        let text = format!(
            "simd_count {simds}\ngfx_target_version {version}\nlocation_id {location}\nunique_id {id}\n"
        );
        write(
            &root.path().join(format!("devices/virtual/kfd/kfd/topology/nodes/{node}/properties")),
            &text,
        );
    }
    root
}

fn linux(versions: &[u32], variables: Variables) -> Machine {
    probe(Os::Linux, topology(versions).path(), variables).run()
}

/// A Windows PC with these PCI devices (`VEN_1002&DEV_73FF`), on buses 1, 2 and so on.
fn windows(devices: &[&str], variables: Variables) -> Machine {
    let env: Env = variables.iter().copied().collect();
    let mut machine = Machine::new(Os::Windows, env.gpu_variables(Os::Windows));
    for (ids, bus) in devices.iter().zip(1..) {
        let mut gpu =
            device_ids::gpu_of_ids(Catalog::builtin(), &format!("PCI\\{ids}&CC_0300"), "").unwrap();
        gpu.pci_address = Some(PciAddress { domain: 0, bus, device: 0 });
        machine.gpus.push(gpu);
    }
    environment::apply(&mut machine);
    machine
}

impl Machine {
    /// Adds a runtime that sees these archs on these buses.
    fn seeing(mut self, vendor: Vendor, version: &str, devices: &[(&str, u8)]) -> Self {
        let device = |&(arch, bus): &(&str, u8)| RuntimeDevice {
            name: String::new(),
            arch: arch.parse().ok(),
            integrated: false,
            pci_address: Some(PciAddress { domain: 0, bus, device: 0 }),
        };
        let runtime = Runtime {
            backend: vendor.backend(),
            path: "the-library".into(),
            version: version.parse().ok(),
            bundled: false,
            devices: devices.iter().map(device).collect(),
            error: None,
        };
        self.add_runtimes(Catalog::builtin(), vendor, vec![runtime]);
        self
    }

    fn pick(&self, archs: &[&str]) -> Result<Choice, Refusal> {
        let images: Vec<Image> =
            archs.iter().map(|arch| arch.parse::<Arch>().unwrap().into()).collect();
        self.choose(Catalog::builtin(), images[0].arch.vendor().backend(), &images)
    }

    /// The image chosen and the launch environment, or the refusal.
    fn picks(&self, archs: &[&str]) -> String {
        self.pick(archs)
            .map_or_else(|e| e.to_string(), |c| format!("{} with {}", c.image.arch, c.env))
    }

    fn visible(&self) -> String {
        crate::join(self.gpus.iter().filter(|gpu| gpu.visible).filter_map(|gpu| gpu.arch.as_ref()))
    }
}
