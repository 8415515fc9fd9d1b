//! Runs one smoke test, and decides what its result proves.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use fatship_gpu::{Arch, Backend, join};

use super::cpu_device::driver_libraries;
use super::process::{self, Finished};
use super::selftest::{self, Expected, SelftestReport};
use super::{CpuDevice, Evidence, Extras, Record, SmokeResult, TestDevice, driver};
use crate::{Digest, Engine, Manifest, Result, Run, Smoke, library_path};

/// One smoke test of an unpacked package.
pub struct SmokeTest<'a> {
    pub manifest: &'a Manifest,
    /// The folder that the package is unpacked in.
    pub dir: &'a Path,
    pub test_device: &'a TestDevice,
    pub extras: Extras<'a>,
    pub limit: Duration,
    /// An empty folder for the engine to write in.
    pub home: &'a Path,
}

impl SmokeTest<'_> {
    pub fn run(&self, archive_sha256: Digest) -> Result<SmokeResult> {
        let mut record = self.empty_record(archive_sha256);
        if let TestDevice::Nowhere { why } = self.test_device {
            return Ok(not_run(record, why));
        }
        let Some(engine) = &self.manifest.engine else {
            return Ok(not_run(record, "it has no engine"));
        };
        let mut expected = expected(self.manifest, self.test_device, self.dir);
        if let Some(vulkan) = self.extras.vulkan {
            expected.backend = Backend::Vulkan;
            expected.device = Some(&vulkan.device.name);
        }
        let finished = self.start(engine, &expected)?;
        if let Some(why) =
            finished.as_ref().ok().and_then(|run| self.why_software_shows_nothing(run))
        {
            let test_device = &TestDevice::Cpu { why: Some(why), wine: None };
            let extras = Extras { vulkan: None, ..self.extras };
            return SmokeTest { test_device, extras, ..*self }.run(archive_sha256);
        }
        if let Some(why) = finished.as_ref().ok().and_then(|run| self.lacking_library(run)) {
            return Ok(not_run(record, &why));
        }
        if let Some(emulator) = self.extras.emulator {
            if let Ok(finished) = &finished
                && let Some(library) = emulator.lacking_library(self.manifest, finished)
            {
                let why =
                    format!("it needs the system's {library}, which `{}` lacks", emulator.name);
                return Ok(not_run(record, &why));
            }
            record.emulator = Some(emulator.name.clone());
        }

        let own_command = self.own_command();
        let (report, fault) = match (&finished, own_command) {
            (Ok(finished), Some(run)) => {
                let names = self.test_device.card_names(&self.manifest.catalog());
                (SelftestReport::default(), command_fault(finished, run, &expected, &names))
            }
            (Ok(finished), None) => selftest::evaluate(finished, &expected),
            (Err(error), _) => {
                (SelftestReport::default(), Some(format!("the engine does not start: {error}")))
            }
        };
        record.passed = fault.is_none();
        record.arch = expected.arch.cloned();
        record.vulkan = self.extras.vulkan.map(|vulkan| vulkan.device.kind);
        record.checks = report.kernels.len();
        record.failures = report.failures();
        let unchecked =
            if own_command.is_some() { Vec::new() } else { report.unchecked(&expected) };
        if record.passed && self.is_real_device() && unchecked.is_empty() {
            record.evidence = Evidence::Verified;
        }

        let device = self.device_name(&report, record.passed);
        let place = self.describe_device(&device);
        let outcome = match fault {
            Some(fault) => format!("failed on {place}: {fault}"),
            None => self.describe_pass(&place, record.checks, &unchecked),
        };
        record.summary = if record.passed {
            format!("{outcome}; evidence `{}`", record.evidence)
        } else {
            outcome.clone()
        };
        record.device = Some(device);
        record.runtime = report.runtime;
        let log = match finished {
            // Another engine's log may be on either stream.
            Ok(finished) if own_command.is_some() => finished.stdout + &finished.stderr,
            Ok(finished) => finished.stderr,
            Err(_) => String::new(),
        };
        Ok(SmokeResult { record, outcome, checks: report.kernels, log })
    }

    /// Runs the engine. One that links its driver gets a stand-in for that, where there is none.
    fn start(&self, engine: &Engine, expected: &Expected) -> Result<io::Result<Finished>> {
        let finished = process::run(&mut self.command(engine, expected)?, self.limit);
        let missing = finished.as_ref().ok().and_then(Finished::missing_library);
        let driver = self
            .absent_driver()
            .filter(|driver| missing.is_some_and(|name| driver.contains(&name)));
        let Some((driver, stand_in)) = driver.zip(self.extras.cpu_device) else {
            return Ok(finished);
        };
        let mut command = self.command(engine, expected)?;
        stand_in.provide_as(driver[0], &mut command, self.home)?;
        Ok(process::run(&mut command, self.limit))
    }

    /// The libraries that the engine may import from its GPU's driver, if the test has no such GPU.
    fn absent_driver(&self) -> Option<&'static [&'static str]> {
        let is_on_cpu =
            matches!(self.test_device, TestDevice::Cpu { .. }) && self.extras.vulkan.is_none();
        driver_libraries(self.manifest.backend).filter(|_| is_on_cpu)
    }

    /// Why an engine did not start, if it is for want of what only a PC with its card must have.
    fn lacking_library(&self, finished: &Finished) -> Option<String> {
        let driver = self.absent_driver()?;
        // The audit has found each of its other DLLs.
        if finished.misses_dll() {
            return Some("it needs a DLL that this PC lacks, most likely its GPU's driver".into());
        }
        let missing = finished.missing_library()?;
        let is_declared = self.manifest.policy.lists_as_system(missing);
        (driver.contains(&missing) || is_declared)
            .then(|| format!("it needs {missing}, which this PC lacks"))
    }

    /// Many engines pass over a software device, and such a device may be a hundred times as slow.
    fn why_software_shows_nothing(&self, finished: &Finished) -> Option<String> {
        let device = self.extras.vulkan.map(|vulkan| &vulkan.device).filter(|own| !own.is_gpu())?;
        if finished.status.is_none() {
            let seconds = self.limit.as_secs();
            return Some(format!(
                "{device}, a software device, takes over {seconds} s for the test"
            ));
        }
        let is_passed_over =
            !finished.has_printed(&device.name) && finished.hang_or_crash().is_none();
        is_passed_over.then(|| format!("the engine does not use {device}, a software device"))
    }

    fn empty_record(&self, archive_sha256: Digest) -> Record {
        Record {
            schema: Record::SCHEMA,
            package: self.manifest.name.clone(),
            archive_sha256,
            device: None,
            arch: None,
            wine: self.is_under_wine(),
            vulkan: None,
            emulator: None,
            passed: false,
            evidence: Evidence::Built,
            summary: String::new(),
            runtime: None,
            checks: 0,
            failures: Vec::new(),
        }
    }

    fn is_under_wine(&self) -> bool {
        self.extras.emulator.is_none()
            && matches!(self.test_device, TestDevice::Cpu { wine: Some(_), .. })
    }

    /// Whether the test is on the hardware and the system that the package is made for.
    fn is_real_device(&self) -> bool {
        if let Some(vulkan) = self.extras.vulkan {
            return vulkan.device.is_gpu();
        }
        let is_intended = matches!(
            self.test_device,
            TestDevice::Gpu { .. } | TestDevice::Cpu { why: None, wine: None }
        );
        is_intended && self.extras.emulator.is_none()
    }

    /// The engine's own smoke command for this device, or `None` if it has fatship's selftest.
    fn own_command(&self) -> Option<&Run> {
        let Smoke::Command { start, gpu } = &self.manifest.engine.as_ref()?.smoke else {
            return None;
        };
        match (gpu, self.test_device) {
            (Some(gpu), TestDevice::Gpu { .. }) => Some(gpu),
            (Some(gpu), _) if self.extras.vulkan.is_some() => Some(gpu),
            _ => Some(start),
        }
    }

    /// SYCL's CPU device, if this test runs a SYCL engine's own command without a GPU.
    fn sycl_cpu_device(&self) -> Option<&CpuDevice> {
        let lacks_gpu = matches!(self.test_device, TestDevice::Cpu { why: Some(_), wine: None });
        if lacks_gpu && self.manifest.backend == Backend::Sycl && self.own_command().is_some() {
            self.extras.cpu_device
        } else {
            None
        }
    }

    fn command(&self, engine: &Engine, expected: &Expected) -> io::Result<Command> {
        let program = self.dir.join(engine.smoke_program.as_ref().unwrap_or(&engine.path));
        let mut command = match (self.extras.emulator, self.test_device) {
            (Some(emulator), _) => emulator.command(self.manifest, &program, self.home)?,
            (None, TestDevice::Cpu { wine: Some(wine), .. }) => {
                wine.command(&program, self.home)?
            }
            _ => process::clean(&program, self.home),
        };
        library_path::prepend(&mut command, self.manifest, self.dir);
        match self.own_command() {
            Some(run) => command.args(&run.args).current_dir(self.dir),
            None => command.args(["--selftest", "--json", "--backend", expected.backend.name()]),
        };
        match self.sycl_cpu_device() {
            Some(device) => device.provide_to(&mut command, self.home)?,
            None => driver::provide_to(&mut command, self.manifest, self.test_device, self.home)?,
        }
        if let Some(vulkan) = self.extras.vulkan {
            vulkan.env.apply(&mut command);
        }
        Ok(command)
    }

    /// The device's name for the record. The engine's name for a GPU is trusted only after a pass.
    fn device_name(&self, report: &SelftestReport, passed: bool) -> String {
        if let Some(vulkan) = self.extras.vulkan {
            return vulkan.device.name.clone();
        }
        match (self.test_device, &report.device) {
            (TestDevice::Gpu { .. }, Some(reported)) if passed => reported.name.clone(),
            (TestDevice::Gpu { name, .. }, _) => name.clone(),
            _ => "cpu".to_owned(),
        }
    }

    /// Where the test ran, for a message: "RX 6600 (gfx1032)" or "the CPU under Wine".
    fn describe_device(&self, name: &str) -> String {
        if let Some(vulkan) = self.extras.vulkan {
            let caveat = if vulkan.device.is_gpu() { "" } else { ", a software device" };
            return format!("{name}{caveat}");
        }
        let device = match self.test_device {
            TestDevice::Gpu { target, .. } => format!("{name} ({})", target.arch),
            _ if self.is_under_wine() => "the CPU under Wine".to_owned(),
            _ => "the CPU".to_owned(),
        };
        device + &self.emulator_suffix()
    }

    fn emulator_suffix(&self) -> String {
        match self.extras.emulator {
            Some(emulator) => format!(" under the emulator `{}`", emulator.name),
            None => String::new(),
        }
    }

    /// What a test that passed has shown. `unchecked` are the components that it had no check for.
    fn describe_pass(&self, place: &str, checks: usize, unchecked: &[&str]) -> String {
        if self.sycl_cpu_device().is_some() {
            let under = self.emulator_suffix();
            return format!(
                "its smoke command passed on SYCL's CPU device{under}, which says nothing of a GPU"
            );
        }
        let why_no_gpu = match self.test_device {
            TestDevice::Cpu { why, .. } if self.extras.vulkan.is_none() => why.as_ref(),
            _ => None,
        };
        match (why_no_gpu, self.own_command()) {
            (Some(why), None) => {
                format!("{why}, so the kernels' logic was checked on {place} ({checks} checks)")
            }
            (Some(why), Some(_)) => {
                format!("{why}, so the engine was only started, on {place}")
            }
            (_, Some(_)) => format!("its smoke command passed on {place}"),
            _ if unchecked.is_empty() => format!("{checks} checks passed on {place}"),
            _ => format!("{checks} checks passed on {place}, but none was of {}", join(unchecked)),
        }
    }
}

fn not_run(mut record: Record, why: &str) -> SmokeResult {
    let outcome = format!("unpacked, but not run: {why}");
    record.summary = format!("{outcome}; evidence `built`");
    SmokeResult { record, outcome, checks: Vec::new(), log: String::new() }
}

/// Why a run of the engine's own smoke command is a failure, if it is one.
fn command_fault(
    finished: &Finished,
    run: &Run,
    expected: &Expected,
    card_names: &[String],
) -> Option<String> {
    if let Some(failure) = finished.failure() {
        return Some(failure);
    }
    let arch = expected.arch.map(|arch| arch.base().to_string()).unwrap_or_default();
    // Many programs print only a card's compute capability, or its name.
    let mut spellings = vec![arch.clone()];
    if let Some(Arch::Nvidia(card)) = expected.arch {
        spellings.push(format!("compute capability {}.{}", card.sm / 10, card.sm % 10));
    }
    spellings.extend_from_slice(card_names);
    let fill = |template: &str, spelling: &str| match expected.device {
        Some(name) => template.replace(Run::DEVICE, name),
        None => template.replace("{arch}", spelling),
    };
    let is_printed = |template: &str| {
        spellings.iter().any(|spelling| finished.has_printed(&fill(template, spelling)))
    };
    let missing = run.expect.iter().find(|text| !is_printed(text))?;
    let missing = fill(missing, &arch);
    let mut fault = format!("the engine did not print `{missing}`{}", finished.exit_summary());
    if let Some(line) = process::last_line(&finished.stdout) {
        fault += &format!("; its last line was `{line:.200}`");
    }
    Some(fault)
}

/// What a run on this device must show.
fn expected<'a>(
    manifest: &'a Manifest,
    test_device: &'a TestDevice,
    dir: &'a Path,
) -> Expected<'a> {
    let TestDevice::Gpu { target, own_runtime, .. } = test_device else {
        return Expected {
            backend: Backend::Cpu,
            arch: None,
            device: None,
            runtime_in: None,
            components: Vec::new(),
        };
    };
    let catalog = manifest.catalog();
    let fits = |fatbin: &crate::Fatbin| catalog.best(&fatbin.images, target).is_ok();
    let components =
        manifest.components.iter().filter(|component| component.fatbins.iter().any(fits));
    Expected {
        backend: manifest.backend,
        arch: Some(&target.arch),
        device: None,
        runtime_in: own_runtime.then_some(dir),
        components: components.map(|component| component.name.as_str()).collect(),
    }
}
