//! The variables with which an installed engine starts on the GPU that was chosen for it.

use std::env;
use std::path::{Path, PathBuf};

use fatship_gpu::Backend;
use fatship_gpu::probe::{self, Choice, EnvChange, Machine, Probe};
use fatship_packaging::{Manifest, Smoke};

/// The choice's variables, and the way to the system's HIP runtime that the probe chose.
///
/// The probe also looks where the loader does not, and passes over a runtime that sees no card. The
/// install's test is given the one that it chose, so the engine must load that very one.
pub fn launch_env(choice: Choice, machine: &Machine, manifest: &Manifest) -> EnvChange {
    let mut change = choice.env;
    // An engine with fatship's selftest looks for the runtime as the probe does.
    let links_runtime = manifest.backend == Backend::Hip
        && !manifest.policy.bundles_hip_runtime()
        && manifest.engine.as_ref().is_some_and(|engine| engine.smoke != Smoke::Selftest);
    if links_runtime
        && let Some(runtime) = machine.runtime(Backend::Hip)
        && let Some((variable, value)) = search_path_for(&runtime.path)
    {
        change.set.insert(variable.to_owned(), value);
    }
    change
}

/// The loader's variable with a library's folder first, unless the system's search finds it.
fn search_path_for(library: &Path) -> Option<(&'static str, String)> {
    let folder = library.parent().filter(|folder| folder.is_absolute())?;
    let name = library.file_name()?;
    let variable = Probe::host().library_path_variable();
    let listed = env::var_os(variable).filter(|listed| !listed.is_empty());
    let mut folders: Vec<PathBuf> = listed.iter().flat_map(env::split_paths).collect();
    // A system folder would hide the user's other libraries, so it goes first only if it must.
    let is_hidden = folders.iter().any(|listed| listed.join(name).exists());
    if probe::is_system_folder(folder) && !is_hidden {
        return None;
    }
    folders.retain(|listed| listed != folder);
    folders.insert(0, folder.to_owned());
    Some((variable, env::join_paths(folders).ok()?.into_string().ok()?))
}
