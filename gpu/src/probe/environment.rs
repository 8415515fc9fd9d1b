//! The variables that hide GPUs or disguise them, read as the runtimes read them.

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

    /// Those that change what a runtime sees on this system.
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

/// The arch with these version numbers. Only the major is written in decimal.
pub(super) fn gfx(major: u64, minor: u64, stepping: u64) -> Option<Arch> {
    format!("gfx{major}{minor:x}{stepping:x}").parse().ok()
}

/// Reads `10.3.0`.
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
    let (major, rest) = (major.parse::<u8>().ok()?, u8::from_str_radix(rest, 16).ok()?);
    Some(format!("{major}.{}.{}", rest >> 4, rest & 0xf))
}

/// The variable through which a vendor's runtime itself picks devices, and its value.
pub(super) fn runtime_mask(machine: &Machine, vendor: Vendor) -> Option<(&'static str, &str)> {
    let get = |name| Some((name, machine.variables.get(name)?.as_str()));
    match vendor {
        Vendor::Nvidia => get(CUDA_VISIBLE),
        Vendor::Amd => {
            [HIP_VISIBLE, CUDA_VISIBLE].into_iter().filter_map(get).find(|(_, v)| !v.is_empty())
        }
    }
}

/// Works out overrides and visibility from the system's view alone, and puts the GPUs of the KFD
/// topology in the order that HIP will give them.
pub(super) fn apply(machine: &mut Machine) {
    let malformed =
        overrides(machine).filter(|(_, v)| !v.is_empty() && parse_override(v).is_none());
    let notes: Vec<String> = malformed
        .map(|(name, value)| format!("{name}={value} is not three numbers such as 10.3.0"))
        .collect();
    machine.notes.extend(notes);
    for gpu in machine.gpus.iter_mut().filter(|gpu| gpu.vendor == Vendor::Amd) {
        let own =
            gpu.kfd.and_then(|kfd| machine.variables.get(&format!("{OVERRIDE}_{}", kfd.node)));
        let posing = own.or(machine.variables.get(OVERRIDE)).and_then(|v| parse_override(v));
        gpu.override_arch = posing.filter(|posing| Some(posing) != gpu.arch.as_ref());
    }

    let (mut visible, mut rest): (Vec<Gpu>, Vec<Gpu>) =
        std::mem::take(&mut machine.gpus).into_iter().partition(|gpu| gpu.kfd.is_some());
    let rocr = machine.variables.get(ROCR_VISIBLE).map(|list| (ROCR_VISIBLE, list.as_str()));
    let mut hidden = Vec::new();
    for (variable, list) in rocr.into_iter().chain(runtime_mask(machine, Vendor::Amd)) {
        let kept = select(&visible, list);
        for (_, gpu) in visible.iter().enumerate().filter(|(index, _)| !kept.contains(index)) {
            let mut gpu = gpu.clone();
            gpu.hide(variable);
            hidden.push(gpu);
        }
        visible = kept.into_iter().map(|index| visible[index].clone()).collect();
    }
    visible.append(&mut hidden);
    visible.append(&mut rest);
    machine.gpus = visible;
}

/// The GPUs that a list names, up to its first bad or repeated entry.
pub(super) fn select(gpus: &[Gpu], list: &str) -> Vec<usize> {
    let find = |entry: &str| {
        let entry = entry.trim().to_ascii_lowercase();
        let Some(prefix) = entry.strip_prefix("gpu-").filter(|prefix| !prefix.is_empty()) else {
            return entry.parse().ok().filter(|&index| index < gpus.len());
        };
        let mut named = (0..gpus.len()).filter(|&index| {
            let id = gpus[index].kfd.map_or(0, |kfd| kfd.unique_id);
            id != 0 && format!("{id:016x}").starts_with(prefix)
        });
        named.next().filter(|_| named.next().is_none())
    };
    let mut kept = Vec::new();
    for index in list.split(',').map_while(find) {
        if kept.contains(&index) {
            break;
        }
        kept.push(index);
    }
    kept
}

/// Outside the KFD topology only the runtime knows its numbering. So where a mask is set, a GPU
/// that the runtime does not list is taken to be hidden by it.
pub(super) fn blame_mask(machine: &mut Machine, vendor: Vendor) {
    let Some((variable, _)) = runtime_mask(machine, vendor) else { return };
    for gpu in &mut machine.gpus {
        if gpu.vendor == vendor && gpu.kfd.is_none() && gpu.ordinal.is_none() {
            gpu.hide(variable);
        }
    }
}
