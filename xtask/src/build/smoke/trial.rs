//! One smoke test, and whether its result replaces an earlier one.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use fatship_packaging::smoke::{self, CpuDevice, Emulator, Record, TestDevice, VulkanChoice};

use crate::cache;
use crate::term::Problem;
use crate::util::files;

/// How one package is to be smoke-tested.
pub struct Trial {
    pub device: TestDevice,
    /// The Vulkan device, which then takes the place of `device`.
    pub vulkan: Option<VulkanChoice>,
    pub cpu_device: Option<CpuDevice>,
    pub emulation: Option<Emulation>,
    pub limit: Duration,
}

/// The emulator that a test runs under.
pub struct Emulation {
    pub emulator: Emulator,
    /// Whether the user named it. The test then runs even if the archive has had one.
    pub is_requested: bool,
}

impl Trial {
    pub fn run(&self, archive: &Path) -> Result<Record> {
        // An engine may want all of its card's memory.
        static CARD: Mutex<()> = Mutex::new(());
        let _turn = self.is_on_gpu().then(|| CARD.lock());
        let cpu_device = self.cpu_device.as_ref();
        let scratch = cache::scratch()?;
        if let Some(vulkan) = &self.vulkan {
            return Ok(vulkan.run(archive, scratch.path(), self.limit)?);
        }
        let record = match &self.emulation {
            Some(Emulation { emulator, .. }) => smoke::run_under(
                archive,
                &self.device,
                emulator,
                cpu_device,
                scratch.path(),
                self.limit,
            ),
            None => smoke::run_with(archive, &self.device, cpu_device, scratch.path(), self.limit),
        };
        Ok(record?)
    }

    fn is_on_gpu(&self) -> bool {
        matches!(self.device, TestDevice::Gpu { .. })
            || self.vulkan.as_ref().is_some_and(|vulkan| vulkan.device.is_gpu())
    }

    /// Whether a run on its device would show something that an earlier one has not.
    fn shows_more_than(&self, earlier: &Record) -> bool {
        match &self.vulkan {
            Some(vulkan) => vulkan.device.is_gpu() || earlier.vulkan.is_none(),
            None => self.device.adds_to(earlier),
        }
    }

    /// Whether `new`, the result of this trial, takes the place of the archive's earlier record.
    pub fn replaces(&self, earlier: &Record, new: &Record) -> bool {
        if earlier.device.is_none() {
            return true;
        }
        if new.device.is_none() || self.is_outranked_by(earlier) || self.cannot_clear(earlier) {
            return false;
        }
        new.failed() || earlier.failed() || self.shows_more_than(earlier)
    }

    /// Whether the archive is to be run again, although it has this record.
    pub fn adds_to(&self, earlier: &Record) -> bool {
        match &self.emulation {
            Some(emulation) => emulation.is_requested || earlier.device.is_none(),
            None => self.shows_more_than(earlier),
        }
    }

    /// Whether this trial is emulated, and the record is of a run that was not.
    fn is_outranked_by(&self, record: &Record) -> bool {
        self.emulation.is_some() && record.device.is_some() && record.emulator.is_none()
    }

    /// Whether the record is of a failure that passing this trial would not disprove.
    ///
    /// A failure on a card needs another run on a card, and one without an emulator needs another
    /// run without one.
    pub fn cannot_clear(&self, record: &Record) -> bool {
        let lacks_card = record.was_on_gpu() && !self.is_on_gpu();
        let lacks_vulkan = record.vulkan.is_some() && self.vulkan.is_none();
        record.failed() && (lacks_card || lacks_vulkan || self.is_outranked_by(record))
    }
}

/// Writes a smoke record beside its archive.
pub fn save(archive: &Path, record: &Record) -> Result<()> {
    let json = serde_json::to_string_pretty(record)? + "\n";
    Ok(files::write(&Record::path(archive), json.as_bytes())?)
}

/// A failed smoke test as an error.
pub fn failure(record: &Record) -> Problem {
    const SHOWN: usize = 10;
    let problem = Problem::new(format!("the smoke test of {} {}", record.package, record.summary));
    if record.failures.len() <= 1 {
        return problem;
    }
    // The summary already has the first failure.
    let others = &record.failures[1..];
    problem.output(others[..others.len().min(SHOWN)].join("\n"))
}
