//! Starts the current engine without loading a driver, as long as the PC has not changed.
//!
//! A probe can take a second. So its result is kept, with a hash of all that it depended on.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use fatship_gpu::probe::{EnvChange, Gpu, Probe};
use fatship_gpu::{Backend, Catalog};
use fatship_packaging::{Digest, atomic};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Installed, LAUNCH, Root};
use crate::{Error, FolderProblem, Pc, Result};

/// How the names of the variables start that decide which GPUs and drivers are found.
const PREFIXES: [&str; 10] =
    ["CUDA_", "DRI_", "FATSHIP_", "HIP_", "HSA_", "MESA_", "NVIDIA_", "ROCM_", "ROCR_", "VK_"];

/// What changes when a driver is installed on Linux.
const DRIVER_LISTS: [&str; 3] =
    ["/etc/ld.so.cache", "/etc/vulkan/icd.d", "/usr/share/vulkan/icd.d"];

/// The result of the last probe. It may be lost or deleted at any time.
#[derive(Serialize, Deserialize)]
struct KeptProbe {
    /// The [hash](pc_hash) that it holds for, which covers this format too.
    pc: Digest,
    runtimes: Vec<PathBuf>,
    env: EnvChange,
}

/// How to start an engine.
#[derive(Debug)]
#[non_exhaustive]
pub struct Start {
    /// The engine's main program, with the variables that put it on its card.
    pub command: Command,
    /// Why it has no card to run on, if it has none. It may still do for `--help`.
    pub warning: Option<String>,
}

impl Root {
    /// Prepares to start the current engine. This needs no network, and takes no lock.
    ///
    /// If the user has chosen GPUs by a variable such as `CUDA_VISIBLE_DEVICES`, that choice stays.
    pub fn start(&self) -> Result<Start> {
        let engine = self.current()?.ok_or_else(|| self.error(FolderProblem::NothingToStart))?;
        let program = engine.program().ok_or_else(|| self.error(FolderProblem::NoProgram))?;
        let (mut env, warning) = match self.gpu_env(&engine) {
            Ok(env) => (env, None),
            Err(error) => (EnvChange::default(), Some(error.problem())),
        };
        keep_users_choice(&mut env, engine.manifest.backend);
        let mut command = Command::new(program);
        engine.with_library_path(env).apply(&mut command);
        Ok(Start { command, warning })
    }

    fn gpu_env(&self, engine: &Installed) -> Result<EnvChange> {
        let backend = engine.manifest.backend;
        if backend.vendor().is_none() && backend != Backend::Vulkan {
            return Ok(EnvChange::default());
        }
        let file = self.dir.join(LAUNCH);
        let kept = fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        if let Some(KeptProbe { pc, runtimes, env }) = kept
            && pc == pc_hash(engine, &runtimes)
        {
            return Ok(env);
        }

        let pc = Pc::probe();
        let machine = &pc.machine;
        let env = engine.gpu_env(&pc)?;
        if backend == Backend::Vulkan && machine.vulkan().gpu().is_none() {
            return Err(Error::NothingFits(vec![machine.vulkan().why_no_gpu()]));
        }
        // Such a card has no variables yet, and may get them next time with nothing else changed.
        let is_unnumbered = |gpu: &Gpu| {
            let has_number = gpu.ordinal.is_some() || gpu.kfd.is_some();
            gpu.visible && !has_number && !gpu.is_too_old(Catalog::builtin())
        };
        if machine.gpus_for(backend).any(|(_, gpu)| is_unnumbered(gpu)) {
            return Ok(env);
        }
        let runtimes: Vec<PathBuf> = machine.runtimes.iter().map(|own| own.path.clone()).collect();
        let kept = KeptProbe { pc: pc_hash(engine, &runtimes), runtimes, env: env.clone() };
        if let Ok(json) = serde_json::to_vec(&kept) {
            // Another user may start an engine in a folder that they cannot write.
            let _ = atomic::write_unsynced(&file, &json);
        }
        Ok(env)
    }
}

/// Takes out the changes that would undo the user's own choice of GPUs.
fn keep_users_choice(change: &mut EnvChange, backend: Backend) {
    let is_set = |name: &str| env::var_os(name).is_some();
    // A runtime's masks work together, so none is changed if the user has set any.
    let masks: &[&str] = match backend {
        Backend::Hip => &["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
        Backend::Cuda => &["CUDA_VISIBLE_DEVICES"],
        _ => return change.set.retain(|name, _| !is_set(name)),
    };
    if masks.iter().any(|name| is_set(name)) {
        change.set.retain(|name, _| !masks.contains(&name.as_str()));
        change.unset.retain(|name| !masks.contains(&name.as_str()));
    }
}

/// A hash of the engine, and of what can be known of the GPUs and drivers without loading one.
fn pc_hash(engine: &Installed, runtimes: &[PathBuf]) -> Digest {
    let probe = Probe { backends: Vec::new(), ..Probe::host() };
    let mut variables = Vec::new();
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy().to_uppercase();
        if name == probe.library_path_variable()
            || PREFIXES.iter().any(|start| name.starts_with(start))
        {
            variables.push((name, value.to_string_lossy().into_owned()));
        }
    }
    variables.sort();
    let files = runtimes.iter().map(PathBuf::as_path).chain(DRIVER_LISTS.map(Path::new));
    let facts = json!({
        "format": 1,
        "engine": engine.path.to_string_lossy(),
        "boot": fs::read_to_string("/proc/sys/kernel/random/boot_id").ok(),
        "gpus": probe.run(),
        "variables": variables,
        "files": files.map(stamp).collect::<Vec<_>>(),
    });
    Digest::of(facts.to_string().as_bytes())
}

fn stamp(file: &Path) -> Option<(u64, u128)> {
    let metadata = fs::metadata(file).ok()?;
    let modified = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some((metadata.len(), modified.as_millis()))
}
