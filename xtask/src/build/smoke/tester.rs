//! Chooses where each package is tested.

use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use fatship_gpu::Backend;
use fatship_gpu::probe::{self, Machine};
use fatship_packaging::smoke::{CpuDevice, TestDevice, VulkanChoice, Wine};
use fatship_packaging::{Manifest, Smoke};

use super::emulators::InstalledEmulator;
use super::trial::{Emulation, Trial};
use crate::cache::Layout;
use crate::term::{self, Problem};
use crate::toolchain;

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 300;

pub struct Options {
    /// Whether a GPU package must run on a real card.
    pub require_gpu: bool,
    pub timeout: Duration,
    /// An emulator and its arguments, as the user wrote them.
    pub under: Option<String>,
    /// Why nothing is to be run, if the caller has a test of its own.
    pub skip_reason: Option<&'static str>,
}

impl Default for Options {
    fn default() -> Self {
        let timeout = Duration::from_secs(DEFAULT_TIMEOUT_SECONDS.into());
        Self { require_gpu: false, timeout, under: None, skip_reason: None }
    }
}

/// What this PC can test on.
pub struct Tester {
    machine: LazyLock<Machine>,
    wine: Option<Wine>,
    /// The emulator that `--under` names.
    under: Option<InstalledEmulator>,
    require_gpu: bool,
    limit: Duration,
    skip_reason: Option<&'static str>,
}

impl Tester {
    pub fn new(options: &Options) -> Result<Self> {
        let prefix = Layout::find()?.wine_prefix();
        let program = ["wine", "wine64"].into_iter().find_map(|name| which::which(name).ok());
        Ok(Self {
            machine: LazyLock::new(probe::system),
            wine: program.map(|program| Wine { program, prefix }),
            under: options.under.as_deref().map(InstalledEmulator::parse).transpose()?,
            require_gpu: options.require_gpu,
            limit: options.timeout,
            skip_reason: options.skip_reason,
        })
    }

    /// How to test a package. `sdk` is the root of the toolchain that built it, if that is known.
    pub fn trial(&self, manifest: &Manifest, sdk: Option<&Path>) -> Result<Trial> {
        let (device, emulation) = self.choose(manifest)?;
        let may_use_vulkan = manifest.backend == Backend::Vulkan
            && emulation.is_none()
            && matches!(device, TestDevice::Cpu { wine: None, .. });
        let vulkan = if may_use_vulkan {
            VulkanChoice::for_test(manifest, &self.machine).ok()
        } else {
            None
        };
        if self.require_gpu && self.skip_reason.is_none() && manifest.backend != Backend::Cpu {
            match &vulkan {
                Some(vulkan) if vulkan.device.is_gpu() => {}
                Some(_) => return Err(no_gpu(manifest, &self.machine.vulkan().why_no_gpu()).into()),
                None => require_real_card(manifest, &device, emulation.as_ref())?,
            }
        }
        let cpu_device = match manifest.backend {
            Backend::Sycl => toolchain::cpu_device(sdk),
            Backend::Cuda => sdk.and_then(toolchain::kinds::cuda::driver_stub).map(CpuDevice::new),
            Backend::Vulkan => sdk.and_then(toolchain::kinds::vulkan::loader).map(CpuDevice::new),
            _ => None,
        };
        Ok(Trial { device, vulkan, cpu_device, emulation, limit: self.limit })
    }

    /// The best place to run a package, and the emulator that gives it.
    fn choose(&self, manifest: &Manifest) -> Result<(TestDevice, Option<Emulation>)> {
        if let Some(why) = self.skip_reason {
            return Ok((TestDevice::Nowhere { why: why.into() }, None));
        }
        let has_test = manifest.engine.as_ref().is_some_and(|engine| engine.smoke != Smoke::None);
        if has_test && let Some(program) = &self.under {
            match program.mismatch(manifest.platform) {
                None => return program.emulate(manifest, self.limit),
                // One build makes packages for several platforms, and takes one emulator.
                Some(why) => {
                    term::warn(format_args!("--under is not used for {}: {why}", manifest.name))
                }
            }
        }
        if has_test && let Some(qemu) = InstalledEmulator::automatic(manifest.platform) {
            return qemu.emulate(manifest, self.limit);
        }
        Ok((TestDevice::choose(manifest, || &self.machine, self.wine.as_ref()), None))
    }

    /// Refuses a package that the emulator of `--under` cannot run.
    pub fn check_emulator(&self, manifest: &Manifest) -> Result<()> {
        match self.under.as_ref().and_then(|program| program.mismatch(manifest.platform)) {
            Some(why) => {
                let problem = Problem::new(format!("{} cannot be tested: {why}", manifest.name));
                Err(problem.help("name another emulator, or leave out --under").into())
            }
            None => Ok(()),
        }
    }
}

fn no_gpu(manifest: &Manifest, why: &str) -> Problem {
    Problem::new(format!("{} cannot be tested on a GPU here: {why}", manifest.name))
}

/// What `--require-gpu` asks for a GPU package.
fn require_real_card(
    manifest: &Manifest,
    device: &TestDevice,
    emulation: Option<&Emulation>,
) -> Result<()> {
    let refusal = |why: &str| no_gpu(manifest, why);
    if emulation.is_some_and(|emulation| emulation.is_requested) {
        let problem = refusal("a run under an emulator does not count as one on a GPU");
        return Err(problem.help("leave out --under or --require-gpu").into());
    }
    match device {
        TestDevice::Cpu { why: Some(why), .. } | TestDevice::Nowhere { why } => {
            Err(refusal(why).into())
        }
        _ => Ok(()),
    }
}
