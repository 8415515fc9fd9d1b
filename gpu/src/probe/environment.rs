//! Reads the environment variables that hide GPUs or override their arch, as the runtimes do.
//!
//! A "mask" here is a variable that lists the visible devices, such as `HIP_VISIBLE_DEVICES`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use super::{Gpu, Machine};
use crate::{Arch, Os, Vendor};

pub(super) const ROCR_VISIBLE: &str = "ROCR_VISIBLE_DEVICES";
pub(super) const HIP_VISIBLE: &str = "HIP_VISIBLE_DEVICES";
pub(super) const CUDA_VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
pub(super) const CUDA_ORDER: &str = "CUDA_DEVICE_ORDER";
const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";

/// A set of environment variables.
#[derive(Debug, Clone, Default)]
pub struct Env(BTreeMap<String, OsString>);

impl<K: Into<String>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl Env {
    /// This process's variables.
    pub fn of_process() -> Self {
        let name = |name: OsString| {
            let name = name.to_string_lossy();
            if cfg!(windows) { name.to_uppercase() } else { name.into_owned() }
        };
        std::env::vars_os().map(|(key, value)| (name(key), value)).collect()
    }

    /// A variable that names a path. An empty one counts as unset.
    pub(super) fn path(&self, name: &str) -> Option<PathBuf> {
        self.0.get(name).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    /// The variables that change which GPUs a runtime sees on this operating system.
    pub(super) fn gpu_variables(&self, os: Os) -> BTreeMap<String, String> {
        let matters = |name: &str| match name {
            HIP_VISIBLE | CUDA_VISIBLE | CUDA_ORDER => true,
            _ => os == Os::Linux && (name == ROCR_VISIBLE || is_override(name)),
        };
        let set = self.0.iter().filter(|(name, _)| matters(name));
        set.map(|(name, value)| (name.clone(), value.to_string_lossy().into_owned())).collect()
    }
}

fn is_override(name: &str) -> bool {
    let node = name.strip_prefix(OVERRIDE).and_then(|rest| rest.strip_prefix('_'));
    name == OVERRIDE || node.is_some_and(|node| node.parse::<u32>().is_ok())
}

/// The override variables that are set, and their values.
pub(super) fn overrides(machine: &Machine) -> impl Iterator<Item = (&String, &String)> {
    machine.variables.iter().filter(|(name, _)| is_override(name))
}

/// The arch with these version numbers. The major is written in decimal, the others in hexadecimal.
pub(super) fn gfx(major: u64, minor: u64, stepping: u64) -> Option<Arch> {
    format!("gfx{major}{minor:x}{stepping:x}").parse().ok()
}

/// Reads the value of an override variable, such as `10.3.0`.
pub(super) fn parse_override(value: &str) -> Option<Arch> {
    let numbers: Vec<u8> = value.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    match numbers[..] {
        [major @ ..=63, minor, stepping] => gfx(major.into(), minor.into(), stepping.into()),
        _ => None,
    }
}

/// The value of `HSA_OVERRIDE_GFX_VERSION` that makes a card pass for `arch`: `10.3.0` for gfx1030.
pub fn override_for(arch: &Arch) -> Option<String> {
    let name = arch.base().to_string();
    let digits = name.strip_prefix("gfx")?;
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let major = major.parse::<u8>().ok()?;
    let rest = u8::from_str_radix(rest, 16).ok()?;
    Some(format!("{major}.{}.{}", rest >> 4, rest & 0xf))
}

/// The name and value of the mask that a vendor's runtime applies, if one is set.
pub(super) fn runtime_mask(machine: &Machine, vendor: Vendor) -> Option<(&'static str, &str)> {
    let get = |name| Some((name, machine.variables.get(name)?.as_str()));
    match vendor {
        Vendor::Nvidia => get(CUDA_VISIBLE),
        Vendor::Amd => {
            [HIP_VISIBLE, CUDA_VISIBLE].into_iter().filter_map(get).find(|(_, v)| !v.is_empty())
        }
    }
}

/// Marks each GPU as overridden or hidden, without asking a runtime. Also sorts the GPUs of the KFD
/// topology into the order in which HIP will number them.
pub(super) fn apply(machine: &mut Machine) {
    apply_overrides(machine);
    apply_masks(machine);
}

fn apply_overrides(machine: &mut Machine) {
    let mut notes = Vec::new();
    for (name, value) in overrides(machine) {
        if !value.is_empty() && parse_override(value).is_none() {
            notes.push(format!("{name}={value} is not three numbers such as 10.3.0"));
        }
    }
    machine.notes.extend(notes);
    for gpu in machine.gpus.iter_mut().filter(|gpu| gpu.vendor == Vendor::Amd) {
        let for_node =
            gpu.kfd.and_then(|kfd| machine.variables.get(&format!("{OVERRIDE}_{}", kfd.node)));
        let value = for_node.or(machine.variables.get(OVERRIDE));
        let arch = value.and_then(|value| parse_override(value));
        gpu.override_arch = if arch == gpu.arch { None } else { arch };
    }
}

/// Applies ROCr's mask and then HIP's, which indexes the GPUs that the first one leaves.
fn apply_masks(machine: &mut Machine) {
    let gpus = std::mem::take(&mut machine.gpus);
    let (mut visible, outside_kfd): (Vec<Gpu>, Vec<Gpu>) =
        gpus.into_iter().partition(|gpu| gpu.kfd.is_some());
    let rocr_mask = machine.variables.get(ROCR_VISIBLE).map(|list| (ROCR_VISIBLE, list.as_str()));
    let hip_mask = runtime_mask(machine, Vendor::Amd);
    let mut hidden = Vec::new();
    for (variable, list) in [rocr_mask, hip_mask].into_iter().flatten() {
        let kept = select(&visible, list);
        for (index, gpu) in visible.iter().enumerate() {
            if !kept.contains(&index) {
                let mut gpu = gpu.clone();
                gpu.hide(variable);
                hidden.push(gpu);
            }
        }
        visible = kept.into_iter().map(|index| visible[index].clone()).collect();
    }
    machine.gpus = [visible, hidden, outside_kfd].concat();
}

/// The indexes of the GPUs that a mask lists. Like the runtimes, it stops at the first entry that
/// is invalid or repeated.
pub(super) fn select(gpus: &[Gpu], list: &str) -> Vec<usize> {
    let mut kept = Vec::new();
    for entry in list.split(',') {
        match find_gpu(gpus, entry) {
            Some(index) if !kept.contains(&index) => kept.push(index),
            _ => break,
        }
    }
    kept
}

/// The GPU that one entry of a mask names: by its index, or by `GPU-` and the start of its UUID.
fn find_gpu(gpus: &[Gpu], entry: &str) -> Option<usize> {
    let entry = entry.trim().to_ascii_lowercase();
    let Some(prefix) = entry.strip_prefix("gpu-").filter(|prefix| !prefix.is_empty()) else {
        return entry.parse().ok().filter(|&index| index < gpus.len());
    };
    let has_prefix = |index: &usize| {
        let id = gpus[*index].kfd.map_or(0, |kfd| kfd.unique_id);
        id != 0 && format!("{id:016x}").starts_with(prefix)
    };
    let matches: Vec<usize> = (0..gpus.len()).filter(has_prefix).collect();
    match matches[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Marks the GPUs that the runtime does not list as hidden by the mask, if a mask is set. This is
/// an assumption: outside the KFD topology, only the runtime knows how it numbers the GPUs.
pub(super) fn hide_unlisted_gpus(machine: &mut Machine, vendor: Vendor) {
    let Some((variable, _)) = runtime_mask(machine, vendor) else { return };
    for gpu in &mut machine.gpus {
        if gpu.vendor == vendor && gpu.kfd.is_none() && gpu.ordinal.is_none() {
            gpu.hide(variable);
        }
    }
}
