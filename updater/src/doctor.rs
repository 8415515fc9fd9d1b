//! Finds out why an engine would see no GPU, before the engine is started.

use std::path::Path;

use fatship_gpu::Catalog;
use fatship_gpu::probe::{Diagnosis, Machine, Probe, Vulkan};
use serde::Serialize;

/// The GPUs as the system and the runtimes see them, and why the two differ.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Examination {
    /// The GPUs and runtimes.
    pub machine: Machine,
    /// The devices of Vulkan.
    pub vulkan: Vulkan,
    /// A cause and a fix for each GPU that its runtime does not see.
    pub diagnoses: Vec<Diagnosis>,
}

impl Examination {
    /// Examines this PC. If the folder `engine` has a bundled runtime, that one is tried first.
    pub fn new(engine: Option<&Path>) -> Self {
        let machine = Probe { package: engine.map(Path::to_owned), ..Probe::host() }.run();
        let diagnoses = machine
            .gpus
            .iter()
            .filter_map(|gpu| machine.diagnose(Catalog::builtin(), gpu))
            .collect();
        Self { vulkan: machine.vulkan().clone(), machine, diagnoses }
    }

    /// The findings for people, each as a label and a line of text.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let mut rows = Vec::new();
        for gpu in &self.machine.gpus {
            let kind = if gpu.integrated { "integrated" } else { "discrete" };
            let state = match &gpu.hidden_by {
                Some(variable) => format!("{kind}, hidden by {variable}"),
                None => kind.to_owned(),
            };
            rows.push(("GPU", format!("{gpu}: {state}")));
        }
        if rows.is_empty() {
            rows.push(("GPU", "none from AMD or NVIDIA".into()));
        }
        for card in &self.machine.intel_cards {
            rows.push(("GPU", format!("{card}: discrete, for SYCL and Vulkan packages")));
        }
        for runtime in &self.machine.runtimes {
            let count = runtime.devices.len();
            let devices = if count == 1 { "device" } else { "devices" };
            rows.push(("runtime", format!("{runtime} sees {count} {devices}")));
        }
        for device in &self.vulkan.devices {
            let version = fatship_gpu::join(&device.version);
            rows.push(("Vulkan", format!("{device}: {}, Vulkan {version}", device.kind)));
        }
        if self.vulkan.devices.is_empty() {
            rows.push(("Vulkan", self.vulkan.why_no_gpu()));
        }
        rows.extend(self.diagnoses.iter().map(|diagnosis| ("problem", diagnosis.to_string())));
        rows.extend(self.machine.notes.iter().map(|note| ("note", note.clone())));
        rows
    }
}
