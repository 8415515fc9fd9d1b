//! Checks the output of an engine's `--selftest --json`. An exit status of 0 alone is not a pass.

use std::path::Path;

use fatship_gpu::{Arch, Backend, join};
use serde::Deserialize;

use super::process::Finished;
use super::record::Runtime;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SelftestReport {
    backend: Option<Backend>,
    pub device: Option<ReportedDevice>,
    pub runtime: Option<Runtime>,
    passed: bool,
    error: Option<String>,
    pub kernels: Vec<Check>,
}

#[derive(Deserialize)]
pub struct ReportedDevice {
    pub name: String,
    arch: Option<Arch>,
}

/// One kernel's result.
#[derive(Debug, Clone, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// The kernel.
    pub name: String,
    /// Its component.
    pub component: Option<String>,
    /// Whether it was right.
    pub passed: bool,
    /// What was wrong.
    pub detail: Option<String>,
}

/// What a run must show.
pub struct Expected<'a> {
    pub backend: Backend,
    pub arch: Option<&'a Arch>,
    /// The name of the Vulkan device.
    pub device: Option<&'a str>,
    /// The package's folder, if the runtime is to come from there.
    pub runtime_in: Option<&'a Path>,
    /// The components that have code for the device, each of which must be checked.
    pub components: Vec<&'a str>,
}

impl SelftestReport {
    pub fn failures(&self) -> Vec<String> {
        let line = |check: &Check| match &check.detail {
            Some(detail) => format!("{}: {detail}", check.name),
            None => check.name.clone(),
        };
        self.kernels.iter().filter(|check| !check.passed).map(line).collect()
    }

    /// The components that have code for the device, of which no kernel was checked.
    pub fn unchecked<'a>(&self, expected: &Expected<'a>) -> Vec<&'a str> {
        let checked =
            |name: &&str| self.kernels.iter().any(|check| check.component.as_deref() == Some(name));
        expected.components.iter().copied().filter(|name| !checked(name)).collect()
    }
}

/// The engine's report, and why the run is a failure if it is one.
pub fn evaluate(run: &Finished, expected: &Expected) -> (SelftestReport, Option<String>) {
    let report = serde_json::from_str::<SelftestReport>(&run.stdout);
    let fault = run.hang_or_crash().or_else(|| match &report {
        Err(_) => Some(format!("the engine printed no selftest report{}", run.exit_summary())),
        Ok(report) => fault(report, expected).or_else(|| run.failure()),
    });
    (report.unwrap_or_default(), fault)
}

fn fault(report: &SelftestReport, expected: &Expected) -> Option<String> {
    let failures = report.failures();
    if let Some(first) = failures.first() {
        return Some(format!(
            "{} of {} checks are wrong, first {first}",
            failures.len(),
            report.kernels.len()
        ));
    }
    if let Some(error) = &report.error {
        return Some(error.clone());
    }
    let Some(device) = &report.device else { return Some("the selftest names no device".into()) };
    if report.backend != Some(expected.backend) {
        return Some(format!(
            "the selftest ran on backend `{}`, not {}",
            join(report.backend),
            expected.backend
        ));
    }
    if let Some(arch) = expected.arch
        && device.arch.as_ref().map(Arch::base) != Some(arch.base())
    {
        return Some(format!(
            "the selftest ran on {} ({}), not on {arch}",
            device.name,
            join(&device.arch)
        ));
    }
    if let Some(name) = expected.device.filter(|name| device.name != *name) {
        return Some(format!("the selftest ran on {}, not on {name}", device.name));
    }
    let loaded =
        report.runtime.as_ref().and_then(|runtime| runtime.path.as_deref()).unwrap_or("no runtime");
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if expected.runtime_in.is_some_and(|dir| !real(loaded.as_ref()).starts_with(real(dir))) {
        return Some(format!(
            "the engine loaded {loaded}, and not the HIP runtime that is bundled with it"
        ));
    }
    if report.kernels.is_empty() {
        return Some("the selftest checked no kernel".into());
    }
    if !report.passed {
        return Some("the selftest says that it failed".into());
    }
    None
}
