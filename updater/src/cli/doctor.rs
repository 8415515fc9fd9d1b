//! The `doctor` command of `fatship-update`.

use std::path::PathBuf;

use clap::Args;
use fatship_gpu::Backend;
use fatship_gpu::probe::Machine;
use fatship_packaging::Manifest;
use fatship_packaging::smoke::VulkanChoice;
use serde_json::json;

use super::CommandOutput;
use crate::doctor::Examination;
use crate::{Installed, Result, Root, advice};

/// The arguments of `fatship-update doctor`.
#[derive(Args)]
pub struct DoctorArgs {
    /// Also try the runtime that this install folder's engine has, and say whether it covers a GPU
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Also try the runtime that is bundled in this folder, of any engine
    #[arg(long, value_name = "DIR", conflicts_with = "root")]
    engine: Option<PathBuf>,
}

impl DoctorArgs {
    /// Examines this PC.
    pub fn run(&self) -> CommandOutput {
        CommandOutput::from_result(self.examine())
    }

    fn examine(&self) -> Result<CommandOutput> {
        let installed = match &self.root {
            Some(root) => Root::new(root).current()?,
            None => None,
        };
        let folder = installed.as_ref().map(runtime_folder).or(self.engine.clone());
        let examination = Examination::new(folder.as_deref());
        let mut rows = examination.rows();
        let mut json = json!(examination);
        let ok = match installed {
            Some(engine) if engine.manifest.backend.vendor().is_some() => {
                let (ok, verdict) = check_engine(&examination.machine, &engine.manifest);
                json["engine"] = json!(verdict);
                rows.push(("engine", verdict));
                ok
            }
            Some(engine) if engine.manifest.backend == Backend::Vulkan => {
                let (ok, verdict) = check_vulkan_engine(&examination.machine, &engine.manifest);
                json["engine"] = json!(verdict);
                rows.push(("engine", verdict));
                ok
            }
            _ => {
                json["engine"] = json!(null);
                runtimes_see_the_gpus(&examination)
            }
        };
        let lines = rows.into_iter().map(|(label, text)| format!("{label:8} {text}")).collect();
        Ok(CommandOutput::new(ok, lines, json))
    }
}

/// Where to look for a bundled runtime: beside the program on Windows, else in the engine's folder.
fn runtime_folder(engine: &Installed) -> PathBuf {
    match engine.program() {
        Some(program) if cfg!(windows) => program.with_file_name(""),
        _ => engine.path.clone(),
    }
}

/// Returns whether the engine has code for a GPU that its runtime sees, and that in words.
fn check_engine(machine: &Machine, manifest: &Manifest) -> (bool, String) {
    // The runtime that was probed is the one that the engine would load, bundled or not.
    match machine.choose(&manifest.catalog(), manifest.backend, &manifest.images) {
        Ok(choice) => {
            let verdict = format!("has code for {}; start it with {}", choice.gpu, choice.env);
            (choice.gpu.ordinal.is_some(), verdict)
        }
        Err(refusal) => (false, advice::explain_refusal(&manifest.product.name, &refusal)),
    }
}

/// Returns whether Vulkan has a GPU for the engine, and that in words.
fn check_vulkan_engine(machine: &Machine, manifest: &Manifest) -> (bool, String) {
    match VulkanChoice::best(manifest, machine).filter(|choice| choice.device.is_gpu()) {
        Some(choice) => (true, format!("is for Vulkan, and runs on {}", choice.device)),
        None => {
            let why = machine.vulkan().why_no_gpu();
            (false, format!("is for Vulkan, and {why}; install your card's Vulkan driver"))
        }
    }
}

/// Whether the runtimes see every GPU that no variable hides, and not every GPU has a problem.
fn runtimes_see_the_gpus(examination: &Examination) -> bool {
    let gpus = &examination.machine.gpus;
    let visible_are_seen = gpus.iter().all(|gpu| gpu.ordinal.is_some() || !gpu.visible);
    let problems = examination.diagnoses.len();
    visible_are_seen && (problems == 0 || problems < gpus.len())
}
