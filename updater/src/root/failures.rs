//! Remembers which packages have failed their test on this PC, so that none is fetched in vain.

use fatship_feed_gen::PackageEntry;
use fatship_gpu::Backend;
use fatship_gpu::probe::Probe;
use fatship_packaging::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Pc, Rejection};

/// How many characters of a reason are stored, since the state's size is limited.
const MAX_REASON: usize = 400;

/// One package's failed test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    manifest_sha256: Digest,
    /// The hash of the cards and drivers that it failed with.
    driver: Digest,
    reason: String,
}

impl Failure {
    pub fn new(entry: &PackageEntry, pc: &Pc, reason: &str) -> Self {
        let reason = reason.lines().next().unwrap_or_default().trim_end_matches('.');
        Self {
            manifest_sha256: entry.manifest_sha256,
            driver: driver_hash(entry.backend, pc),
            reason: reason.chars().take(MAX_REASON).collect(),
        }
    }

    pub fn is_of(&self, entry: &PackageEntry) -> bool {
        entry.manifest_sha256 == self.manifest_sha256
    }

    /// The failure as a reason not to pick, unless the package or the driver has changed since.
    pub fn rejection(&self, entries: &[PackageEntry], pc: &Pc) -> Option<Rejection> {
        let entry = entries.iter().find(|entry| self.is_of(entry))?;
        (driver_hash(entry.backend, pc) == self.driver)
            .then(|| Rejection { package: entry.name.clone(), reason: self.reason.clone() })
    }
}

fn driver_hash(backend: Backend, pc: &Pc) -> Digest {
    let machine = &pc.machine;
    let probe = Probe::host();
    let gpus: Vec<_> = machine
        .gpus_for(backend)
        .map(|(_, gpu)| (gpu, probe.details(machine, gpu).driver))
        .collect();
    let facts = json!({
        "gpus": gpus,
        "runtime": machine.runtime(backend),
        "vulkan": (backend == Backend::Vulkan).then(|| machine.vulkan()),
        "kfd_error": machine.kfd_error,
        "system": pc.has,
    });
    Digest::of(facts.to_string().as_bytes())
}
