//! Runs a package's selftest and bench on the GPU. Whatever the engine does, there is a report.

use std::path::Path;
use std::time::Duration;

use fatship_feed_gen::report::{CardReport, KernelResult};
use fatship_gpu::probe::{Choice, Machine, Refusal};
use fatship_gpu::{Backend, Catalog, join};
use fatship_packaging::smoke::{self, Evidence, SmokeResult, TestDevice, Timing, VulkanChoice};
use fatship_packaging::{Code, Digest, Manifest, Smoke};

use super::package::UnpackedPackage;
use super::system;
use crate::{Event, Pc, ReportObstacle, Result, advice, pick};

/// How many of the last lines of a failing engine's log go into the report.
const LOG_LINES: usize = 12;

pub struct RunOptions<'a> {
    /// The file that `{input}` stands for in a bench command.
    pub input: Option<&'a Path>,
    /// How long the selftest and the bench may each take.
    pub timeout: Duration,
    /// An empty folder for the engine to write in.
    pub home: &'a Path,
}

/// Tests the package, and returns a report that is not yet scrubbed.
///
/// An engine that fails gives a failing report. An error means that it could not be tried at all.
pub fn run(
    package: &UnpackedPackage,
    pc: &Pc,
    options: &RunOptions,
    events: &mut dyn FnMut(Event),
) -> Result<CardReport> {
    let UnpackedPackage { dir, manifest, self_built } = package;
    let made_by = concat!("fatship ", env!("CARGO_PKG_VERSION"));
    let mut report = CardReport::new(made_by.into(), manifest, *self_built);
    if manifest.backend == Backend::Vulkan {
        let vulkan = choose_vulkan_gpu(manifest, pc)?;
        system::describe_vulkan(&mut report, &vulkan.device);
        run_engine(&mut report, package, Device::Vulkan(&vulkan), options, events)?;
        return Ok(report);
    }
    let catalog = &manifest.catalog();
    let choice = choose_card(manifest, pc)?;
    system::describe(&mut report, &pc.machine, &choice);
    report.code = Code::read(dir, manifest, catalog)?.for_card(&choice.target.arch, catalog);
    if choice.overridden {
        report.notes.push(override_note(manifest, &choice));
    }

    match TestDevice::on_card(manifest, &pc.machine, choice.clone()) {
        Ok(device) => run_engine(&mut report, package, Device::Card(&device), options, events)?,
        Err(why) => report.summary = format!("the engine could not be run: {why}"),
    }
    if !report.passed {
        add_diagnostics(&mut report, &pc.machine, &choice);
    }
    if choice.overridden {
        report.summary += "; under HSA_OVERRIDE_GFX_VERSION, so it counts for no arch";
    }
    Ok(report)
}

/// What the engine is run on.
enum Device<'a> {
    Card(&'a TestDevice),
    Vulkan(&'a VulkanChoice),
}

/// Runs the selftest and, if that passes, the bench.
fn run_engine(
    report: &mut CardReport,
    package: &UnpackedPackage,
    device: Device,
    options: &RunOptions,
    events: &mut dyn FnMut(Event),
) -> Result<()> {
    let UnpackedPackage { dir, manifest, .. } = package;
    let RunOptions { input, timeout, home } = *options;
    // The smoke record is not kept, so it does not need the archive's real hash.
    let archive_sha256 = Digest::of(b"");
    events(Event::Checking);
    let result = match device {
        Device::Card(card) => smoke::examine(manifest, dir, archive_sha256, card, timeout, home)?,
        Device::Vulkan(vulkan) => vulkan.examine(manifest, dir, archive_sha256, timeout, home)?,
    };
    add_selftest(report, result);
    if report.passed {
        events(Event::Timing);
        let timing = match device {
            Device::Card(card) => smoke::time(manifest, dir, card, input, timeout, home),
            Device::Vulkan(vulkan) => vulkan.time(manifest, dir, input, timeout, home),
        };
        add_bench(report, timing);
    }
    Ok(())
}

/// Chooses the Vulkan device to test on, which must be hardware.
fn choose_vulkan_gpu(
    manifest: &Manifest,
    pc: &Pc,
) -> std::result::Result<VulkanChoice, ReportObstacle> {
    let obstacle = |why| ReportObstacle::NoVulkanGpu { package: manifest.name.clone(), why };
    let vulkan = VulkanChoice::for_test(manifest, &pc.machine).map_err(obstacle)?;
    if !vulkan.device.is_gpu() {
        return Err(obstacle(format!("{} is a software device", vulkan.device)));
    }
    Ok(vulkan)
}

/// Chooses the card to test on. The error says why a run here could show nothing about any card.
fn choose_card(manifest: &Manifest, pc: &Pc) -> std::result::Result<Choice, ReportObstacle> {
    let package = manifest.name.clone();
    if Some(manifest.platform) != pc.platform {
        return Err(ReportObstacle::OtherPlatform { package });
    }
    if manifest.backend.vendor().is_none() {
        return Err(ReportObstacle::UnsupportedBackend { package, backend: manifest.backend });
    }
    match manifest.engine.as_ref().map(|engine| &engine.smoke) {
        Some(Smoke::Selftest | Smoke::Command { gpu: Some(_), .. }) => {}
        Some(_) => return Err(ReportObstacle::NoGpuTest { package }),
        None => return Err(ReportObstacle::NoProgram { package }),
    }
    pick::choose_gpu(&pc.machine, manifest).map_err(|refusal| match refusal {
        Refusal::Uncovered { gpu, has, .. } if !gpu.is_too_old(Catalog::builtin()) => {
            let product = manifest.product.name.clone();
            ReportObstacle::NoCodeForCard { product, package, gpu: gpu.to_string(), archs: has }
        }
        other => ReportObstacle::GpuRefused(other),
    })
}

fn override_note(manifest: &Manifest, choice: &Choice) -> String {
    let own = choice.gpu.arch.as_ref().map_or("this card".into(), |arch| arch.base().to_string());
    format!(
        "The package has no code for {own}, so HSA_OVERRIDE_GFX_VERSION made it run the code \
         for {}. Such a report counts for no arch. For one that does, unset that variable and, \
         {}, which builds for {own}.",
        choice.image.arch,
        advice::how_to_run(&manifest.product.name, "report")
    )
}

fn add_selftest(report: &mut CardReport, selftest: SmokeResult) {
    let SmokeResult { record, outcome, checks, log, .. } = selftest;
    report.passed = record.evidence == Evidence::Verified;
    report.summary = outcome;
    // The engine may have loaded another runtime than the probe did, so its own answer is used.
    if let Some(runtime) = record.runtime {
        report.system.runtime = runtime.version;
        report.system.runtime_path = runtime.path;
    }
    for check in checks {
        let mut kernel = KernelResult::default();
        kernel.name = check.name;
        kernel.component = check.component;
        kernel.passed = check.passed;
        kernel.detail = check.detail;
        report.kernels.push(kernel);
    }
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    if !report.passed && !lines.is_empty() {
        let end = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
        report.notes.push(format!("The end of the engine's log:\n{end}"));
    }
}

fn add_bench(report: &mut CardReport, timing: Timing) {
    for mut figure in timing.figures {
        figure.median = round(figure.median);
        figure.min = round(figure.min);
        figure.max = round(figure.max);
        report.figures.push(figure);
    }
    if let Some(kernel) = timing.wrong {
        report.passed = false;
        report.summary += &format!(", but {kernel} gave a wrong result in the bench");
    }
    // A bench may fail for lack of memory or of a model, which says nothing against the code.
    if let Some(error) = timing.error {
        let fix = if timing.needs_input { "; name one with --input" } else { "" };
        report.notes.push(format!("The bench was not completed: {error}{fix}"));
    }
}

/// Rounds to five digits, which is more than any bench can repeat and keeps the link short.
fn round(value: f64) -> f64 {
    format!("{value:.4e}").parse().unwrap_or(value)
}

/// Adds what the probe knows that might explain a failure.
fn add_diagnostics(report: &mut CardReport, machine: &Machine, choice: &Choice) {
    if let Some(diagnosis) = machine.diagnose(Catalog::builtin(), &choice.gpu) {
        report.notes.push(diagnosis.to_string());
    }
    report.notes.extend(machine.notes.iter().cloned());
    if !machine.variables.is_empty() {
        let variables = machine.variables.iter().map(|(name, value)| format!("{name}={value}"));
        report.notes.push(format!("Set on this PC: {}", join(variables)));
    }
}

#[cfg(test)]
mod tests {
    use fatship_gpu::Platform;
    use fatship_packaging::Product;

    use super::*;

    #[test]
    fn a_bench_that_lacks_its_input_names_the_option() {
        for (needs_input, note) in [
            (true, "The bench was not completed: it failed; name one with --input"),
            (false, "The bench was not completed: it failed"),
        ] {
            let product = Product { name: "demo".into(), version: "1.0.0".into() };
            let manifest = Manifest::new(product, Platform::LinuxX86_64, Backend::Hip, "a");
            let mut report = CardReport::new(String::new(), &manifest, true);
            let mut timing = Timing::default();
            timing.error = Some("it failed".into());
            timing.needs_input = needs_input;
            add_bench(&mut report, timing);
            assert_eq!(report.notes, [note]);
        }
    }
}
