//! Why an engine would find no device, told before it starts.

use std::path::Path;

use fatship_gpu::probe::{Diagnosis, Machine, Probe};
use fatship_gpu::{Catalog, join};
use serde::Serialize;

/// What the system and the runtimes see.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Examination {
    /// The GPUs and runtimes.
    pub machine: Machine,
    /// A cause and a fix for each GPU that its runtime does not see.
    pub diagnoses: Vec<Diagnosis>,
}

impl Examination {
    /// Examines this PC. A runtime that is bundled in `engine`, any engine's folder, is tried first.
    pub fn new(engine: Option<&Path>) -> Self {
        let machine = Probe { package: engine.map(Path::to_owned), ..Probe::host() }.run();
        let diagnoses = machine
            .gpus
            .iter()
            .filter_map(|gpu| machine.diagnose(Catalog::builtin(), gpu))
            .collect();
        Self { machine, diagnoses }
    }

    /// The findings for people, each as a label and a line.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let mut rows = Vec::new();
        for gpu in &self.machine.gpus {
            let kind = if gpu.integrated { "integrated" } else { "discrete" };
            let hidden = gpu.hidden_by.as_ref().map(|variable| format!("hidden by {variable}"));
            rows.push((
                "GPU",
                format!("{gpu}: {}", join([kind.to_owned()].into_iter().chain(hidden))),
            ));
        }
        if rows.is_empty() {
            rows.push(("GPU", "none from AMD or NVIDIA".into()));
        }
        for runtime in &self.machine.runtimes {
            let count = runtime.devices.len();
            rows.push((
                "runtime",
                format!("{runtime} sees {count} device{}", if count == 1 { "" } else { "s" }),
            ));
        }
        rows.extend(self.diagnoses.iter().map(|diagnosis| ("problem", diagnosis.to_string())));
        rows.extend(self.machine.notes.iter().map(|note| ("note", note.clone())));
        rows
    }
}
