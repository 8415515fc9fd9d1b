//! Explains why no GPU is found under WSL, whose Linux sees neither the PCI card nor KFD.
//!
//! There ROCr, the layer below HIP, opens `librocdxg.so` by name, and that talks to Windows' driver.

use std::path::PathBuf;

use super::{Machine, Probe, runtime};
use crate::{Backend, Version};

const DETECTION: &str = "HSA_ENABLE_DXG_DETECTION";
/// The first ROCm that looks for WSL without being asked to.
const DETECTS_BY_ITSELF: [u32; 2] = [7, 13];
const BRIDGE: [&str; 2] = ["librocdxg.so", "librocdxg.so.1"];

/// What keeps HIP from the card and what to do, if this is WSL and no runtime sees a GPU.
pub(super) fn problem(probe: &Probe, machine: &Machine) -> Option<String> {
    let is_wsl = probe.sysfs.join("class/misc/dxg").exists();
    if !is_wsl || !machine.gpus.is_empty() || !probe.backends.contains(&Backend::Hip) {
        return None;
    }
    let Some(runtime) = machine.runtime(Backend::Hip) else {
        return Some(
            "under WSL, an AMD card needs ROCm and AMD's librocdxg installed in Linux, \
             and an NVIDIA card needs its driver installed in Windows"
                .to_owned(),
        );
    };
    let mut fixes = Vec::new();
    let by_itself = Version::new(&DETECTS_BY_ITSELF);
    let is_on = match probe.env.path(DETECTION) {
        Some(value) => value.as_os_str() != "0",
        None => runtime.version.as_ref().is_some_and(|version| *version >= by_itself),
    };
    if !is_on {
        fixes.push(format!("set {DETECTION}=1"));
    }
    let mut folders = runtime::hip_folders(probe);
    folders.extend(runtime.path.parent().map(PathBuf::from));
    if !folders.iter().any(|folder| BRIDGE.iter().any(|name| folder.join(name).is_file())) {
        fixes.push(format!("install AMD's {}, which it opens there", BRIDGE[0]));
    }
    if fixes.is_empty() {
        fixes.push(format!(
            "put the folder of {} on LD_LIBRARY_PATH, and install the newest AMD Adrenalin driver in Windows",
            BRIDGE[0]
        ));
    }
    Some(format!(
        "under WSL, the {runtime} sees no card; for an AMD card, {}",
        fixes.join(", and ")
    ))
}
