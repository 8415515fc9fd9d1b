//! Tests an unpacked engine on this PC.

use std::path::Path;
use std::time::Duration;

use fatship_gpu::probe::Machine;
use fatship_gpu::{Backend, Catalog};
use fatship_packaging::smoke::{self, Record, TestDevice, VulkanChoice};
use fatship_packaging::{Digest, Manifest};

use crate::{Error, Event, Pc, Result, advice, pick};

const TIMEOUT: Duration = Duration::from_secs(300);

/// Runs the test of the engine in `dir`. One that does not work here is an [`Error::Selftest`].
pub fn selftest(
    manifest: &Manifest,
    dir: &Path,
    archive_sha256: Digest,
    pc: &Pc,
    events: &mut dyn FnMut(Event),
) -> Result<Record> {
    let device = test_device(manifest, pc)?;
    let is_for_vulkan = pc.probed && manifest.backend == Backend::Vulkan;
    let vulkan = is_for_vulkan.then(|| VulkanChoice::for_test(manifest, &pc.machine));
    events(Event::Testing);
    let record = match vulkan {
        Some(Ok(vulkan)) => vulkan.run_unpacked(manifest, dir, archive_sha256, TIMEOUT)?,
        _ => smoke::run_unpacked(manifest, dir, archive_sha256, &device, TIMEOUT)?,
    };
    // Where there is no card, a build may do without its driver. The PC that is to run it may not.
    let lacks_loader =
        is_for_vulkan && record.device.is_none() && !matches!(device, TestDevice::Nowhere { .. });
    if lacks_loader {
        return Err(refusal(
            manifest,
            "it does not start here; install your card's Vulkan driver".into(),
        ));
    }
    if record.failed() {
        let reason = format!(
            "its selftest {}\n`doctor` examines this PC, \
             and `pick --verbose` lists the other packages, which --package takes",
            record.summary
        );
        return Err(refusal(manifest, reason));
    }
    Ok(record)
}

/// Chooses where the selftest runs. On a probed PC, a GPU package must have a usable GPU.
fn test_device(manifest: &Manifest, pc: &Pc) -> Result<TestDevice> {
    let backend = manifest.backend;
    let needs_gpu = backend.vendor().is_some();
    // The GPUs of a described PC are not here to be tested on.
    let no_gpus = Machine::new(pc.machine.os, Default::default());
    let machine = if pc.probed { &pc.machine } else { &no_gpus };
    let mut device = TestDevice::choose(manifest, || machine, None);
    match &mut device {
        // If the bundled runtime sees no card, the engine may use the system's instead.
        TestDevice::Gpu { own_runtime, env, .. } if *own_runtime => {
            *own_runtime = false;
            if let Some(runtime) = pc.machine.runtime(backend)
                && let Some(sdk) = runtime.path.ancestors().nth(2)
            {
                env.extend([("HIP_PATH".to_owned(), sdk.into())]);
            }
        }
        TestDevice::Gpu { .. } => {}
        TestDevice::Cpu { why, .. } if (needs_gpu || backend == Backend::Vulkan) && !pc.probed => {
            *why = Some("the GPU was named and not probed".into());
        }
        _ if needs_gpu && pc.probed => check_gpu_is_usable(manifest, pc)?,
        _ => {}
    }
    Ok(device)
}

/// Refuses an engine that covers no GPU here, or whose GPU the system's runtime does not see.
fn check_gpu_is_usable(manifest: &Manifest, pc: &Pc) -> Result<()> {
    let choice = pick::choose_gpu(&pc.machine, manifest)
        .map_err(|why| refusal(manifest, advice::explain_refusal(&manifest.product.name, &why)))?;
    match pc.machine.diagnose(Catalog::builtin(), &choice.gpu) {
        Some(diagnosis) if !manifest.policy.bundles_hip_runtime() => {
            Err(refusal(manifest, diagnosis.to_string()))
        }
        _ => Ok(()),
    }
}

fn refusal(manifest: &Manifest, reason: String) -> Error {
    Error::Selftest { package: manifest.name.clone(), reason }
}
