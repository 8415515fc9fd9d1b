//! Times an unpacked engine on a GPU, in the smoke test's clean environment.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Figure, FigureRule, TestDevice, VulkanChoice, driver, process};
use crate::{Manifest, Smoke, library_path};

const INPUT: &str = "{input}";

/// An engine's own bench command.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bench {
    /// The program to run, without `.exe`, if it is not the engine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// Its arguments. `{input}` stands for a file of the user's, such as a model.
    pub args: Vec<String>,
    /// How to read its output.
    pub figures: Vec<FigureRule>,
}

impl Bench {
    /// The place of its program in the package, or why it has none.
    pub fn program_in<'a>(&self, manifest: &'a Manifest) -> Result<&'a str, String> {
        let engine = manifest.engine.as_ref().map(|engine| engine.path.as_str());
        let wanted = self.program.as_deref().or(engine).unwrap_or_default();
        let mut paths = manifest.files.iter().map(|file| file.path.as_str());
        paths
            .find(|path| *path == wanted || path.strip_suffix(".exe") == Some(wanted))
            .ok_or_else(|| format!("{} has no bench program `{wanted}`", manifest.name))
    }
}

/// The result of a bench.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Timing {
    /// What it measured. A bench that failed may still have some figures.
    pub figures: Vec<Figure>,
    /// Why it did not run, or did not finish.
    pub error: Option<String>,
    /// The kernel that gave a wrong result while it was timed.
    pub wrong: Option<String>,
    /// Whether the bench did not run because it needs an input file and was given none.
    #[serde(skip)]
    pub needs_input: bool,
}

impl Timing {
    pub(super) fn failed(error: String) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

/// Runs the bench of the package in `dir`. `home` is a folder for it to write in.
pub fn time(
    manifest: &Manifest,
    dir: &Path,
    test_device: &TestDevice,
    input: Option<&Path>,
    limit: Duration,
    home: &Path,
) -> Timing {
    try_time(manifest, dir, test_device, None, input, limit, home).unwrap_or_else(Timing::failed)
}

pub(super) fn try_time(
    manifest: &Manifest,
    dir: &Path,
    test_device: &TestDevice,
    vulkan: Option<&VulkanChoice>,
    input: Option<&Path>,
    limit: Duration,
    home: &Path,
) -> Result<Timing, String> {
    let has_gpu = vulkan.is_some() || matches!(test_device, TestDevice::Gpu { .. });
    let Some(engine) = manifest.engine.as_ref().filter(|_| has_gpu) else {
        return Err("it needs an engine and a GPU".into());
    };
    let mut command;
    match &engine.bench {
        Some(bench) => {
            if input.is_none() && bench.args.iter().any(|arg| arg.contains(INPUT)) {
                let error = Some("it needs a file to work on, such as a model".to_owned());
                return Ok(Timing { error, needs_input: true, ..Timing::default() });
            }
            let input = input.unwrap_or(dir).to_string_lossy();
            command = process::clean(dir.join(bench.program_in(manifest)?), home);
            command.args(bench.args.iter().map(|arg| arg.replace(INPUT, &input))).current_dir(dir);
        }
        None if engine.smoke == Smoke::Selftest => {
            command = process::clean(dir.join(&engine.path), home);
            command.args(["--bench", "--json", "--backend", manifest.backend.name()]);
        }
        None => return Err("the package names no bench command".into()),
    }
    library_path::prepend(&mut command, manifest, dir);
    if let Some(vulkan) = vulkan {
        vulkan.env.apply(&mut command);
    }
    let run = driver::provide_to(&mut command, manifest, test_device, home)
        .and_then(|()| process::run(&mut command, limit))
        .map_err(|error| format!("it does not start: {error}"))?;
    let mut timing = match &engine.bench {
        Some(bench) => {
            let read = |rule: &FigureRule| rule.read(&run.stdout, &run.stderr);
            Timing { figures: bench.figures.iter().flat_map(read).collect(), ..Timing::default() }
        }
        None => serde_json::from_str(&run.stdout).unwrap_or_default(),
    };
    timing.error = timing.error.or_else(|| run.failure());
    if timing.error.is_none() && timing.figures.is_empty() {
        timing.error = Some(format!("it printed no figure{}", run.exit_summary()));
    }
    Ok(timing)
}
