//! The variables with which an installed engine starts on the GPU that was chosen for it.

use std::env;
use std::path::Path;

use fatship_gpu::Backend;
use fatship_gpu::probe::{self, Choice, EnvChange, Machine, Probe};
use fatship_packaging::{HipRuntime, Manifest, Smoke};

/// The choice's variables, and the way to the system's HIP runtime if the loader would miss it.
///
/// The probe also looks under `ROCM_PATH` and `/opt/rocm`, and the install's test is given what it
/// finds there. So an engine that passed that test must be given it too.
pub fn launch_env(choice: Choice, machine: &Machine, manifest: &Manifest) -> EnvChange {
    let mut change = choice.env;
    // An engine with fatship's selftest looks for the runtime as the probe does.
    let links_runtime = manifest.backend == Backend::Hip
        && manifest.policy.hip_runtime != Some(HipRuntime::Bundled)
        && manifest.engine.as_ref().is_some_and(|engine| engine.smoke != Smoke::Selftest);
    if links_runtime
        && let Some(runtime) = machine.runtime(Backend::Hip)
        && let Some(folder) = unsearched_folder(&runtime.path)
    {
        let variable = if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" };
        let listed = env::var_os(variable).filter(|listed| !listed.is_empty());
        let folders = listed.iter().flat_map(env::split_paths).chain([folder.to_owned()]);
        if let Some(value) = env::join_paths(folders).ok().and_then(|all| all.into_string().ok()) {
            change.set.insert(variable.to_owned(), value);
        }
    }
    change
}

/// A library's folder, unless the loader finds the library without it.
fn unsearched_folder(library: &Path) -> Option<&Path> {
    let folder = library.parent().filter(|folder| folder.is_absolute())?;
    let is_listed = Probe::host().library_path().iter().any(|listed| listed == folder);
    let cache = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
    let name = format!("/{}\0", library.file_name()?.to_str()?);
    let is_cached = memchr::memmem::find(&cache, name.as_bytes()).is_some();
    (!is_listed && !is_cached && !probe::is_system_folder(folder)).then_some(folder)
}
