//! Tests a Vulkan package on a device, which has a name and no arch.

use std::path::Path;
use std::time::Duration;

use fatship_gpu::probe::{EnvChange, Machine, VULKAN_SELECT_VARIABLE, VulkanDevice};
use fatship_gpu::{Backend, Os, Platform};

use super::{Extras, Record, SmokeResult, TestDevice, Timing, bench};
use crate::{Digest, Manifest, Result, Run, Smoke};

/// The engine starts on this PC as a CPU package does, and is then given the device.
static HOST: TestDevice = TestDevice::Cpu { why: None, wine: None };

/// A Vulkan device of this PC, and how an engine is made to use it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct VulkanChoice {
    /// The device.
    pub device: VulkanDevice,
    /// The variables that select it.
    pub env: EnvChange,
}

impl VulkanChoice {
    /// The best device for a package, which may be a software one. `None` if it is not for Vulkan.
    pub fn best(manifest: &Manifest, machine: &Machine) -> Option<Self> {
        if manifest.backend != Backend::Vulkan {
            return None;
        }
        let vulkan = machine.vulkan();
        let preferred = std::env::var(VULKAN_SELECT_VARIABLE).ok();
        let is_preferred = |device: &&VulkanDevice| Some(device.selector()) == preferred;
        let device = vulkan.devices.iter().find(is_preferred).or(vulkan.best())?.clone();

        let mut env = EnvChange::default();
        let variable = manifest.engine.as_ref().and_then(|engine| engine.vulkan_device.clone());
        if let Some(variable) = variable {
            env.set.insert(variable, device.index.to_string());
        } else if device.index > 0 && device.vendor_id != 0 && machine.os == Os::Linux {
            env.set.insert(VULKAN_SELECT_VARIABLE.to_owned(), device.selector());
        }
        if let Some(engine) = manifest.engine.as_ref().filter(|_| !device.is_gpu()) {
            env.set.extend(engine.vulkan_software_env.clone());
        }
        Some(Self { device, env })
    }

    /// The device to test a Vulkan package on, or why its test can use none here.
    pub fn for_test(manifest: &Manifest, machine: &Machine) -> std::result::Result<Self, String> {
        if Platform::host() != Some(manifest.platform) {
            return Err(format!("this PC is not {}", manifest.platform));
        }
        let Some(choice) = Self::best(manifest, machine) else {
            return Err(machine.vulkan().why_no_gpu());
        };
        match manifest.engine.as_ref().map(|engine| &engine.smoke) {
            Some(Smoke::Selftest) => Ok(choice),
            Some(Smoke::Command { gpu: Some(run), .. }) if run.names_device() => Ok(choice),
            _ => Err(format!("its `smoke` has no `gpu` command that expects `{}`", Run::DEVICE)),
        }
    }

    /// Like [`run`](super::run), on this device.
    pub fn run(&self, archive: &Path, scratch: &Path, limit: Duration) -> Result<Record> {
        super::run_archive(archive, &HOST, self.extras(), scratch, limit)
    }

    /// Like [`run_unpacked`](super::run_unpacked), on this device.
    pub fn run_unpacked(
        &self,
        manifest: &Manifest,
        dir: &Path,
        archive_sha256: Digest,
        limit: Duration,
    ) -> Result<Record> {
        let home = super::home_beside(dir)?;
        Ok(self.examine(manifest, dir, archive_sha256, limit, home.path())?.record)
    }

    /// Like [`examine`](super::examine), on this device.
    pub fn examine(
        &self,
        manifest: &Manifest,
        dir: &Path,
        archive_sha256: Digest,
        limit: Duration,
        home: &Path,
    ) -> Result<SmokeResult> {
        let test_device = &HOST;
        super::SmokeTest { manifest, dir, test_device, extras: self.extras(), limit, home }
            .run(archive_sha256)
    }

    /// Like [`time`](super::time), on this device.
    pub fn time(
        &self,
        manifest: &Manifest,
        dir: &Path,
        input: Option<&Path>,
        limit: Duration,
        home: &Path,
    ) -> Timing {
        bench::try_time(manifest, dir, &HOST, Some(self), input, limit, home)
            .unwrap_or_else(Timing::failed)
    }

    fn extras(&self) -> Extras<'_> {
        Extras { vulkan: Some(self), ..Extras::default() }
    }
}
