//! Reads the environment variables that hide GPUs or override their arch, as the runtimes do.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use super::masks::{CUDA_VISIBLE, HIP_VISIBLE, Mask, ROCR_VISIBLE};
use super::{Gpu, Machine};
use crate::{Arch, Os, Vendor};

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

/// The mask that a vendor's runtime applies, if one is set.
pub(super) fn runtime_mask(machine: &Machine, vendor: Vendor) -> Option<Mask<'_>> {
    Mask::of_runtime(&machine.variables, machine.os, vendor)
}

/// Whether a variable chooses among the GPUs or disguises one. [`Choice::env`](super::Choice::env)
/// says how an engine gets those.
pub fn selects_gpu(name: &str) -> bool {
    [ROCR_VISIBLE, HIP_VISIBLE, CUDA_VISIBLE, CUDA_ORDER].contains(&name) || is_override(name)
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
    let masks = [Mask::of_rocr(&machine.variables), runtime_mask(machine, Vendor::Amd)];
    let mut hidden = Vec::new();
    for mask in masks.into_iter().flatten() {
        let kept = select(&visible, &mask);
        for (index, gpu) in visible.iter().enumerate() {
            if !kept.contains(&index) {
                let mut gpu = gpu.clone();
                gpu.hide(mask.variable);
                hidden.push(gpu);
            }
        }
        visible = kept.into_iter().map(|index| visible[index].clone()).collect();
    }
    machine.gpus = [visible, hidden, outside_kfd].concat();
}

/// The indexes of the GPUs that a mask leaves, in their new order.
pub(super) fn select(gpus: &[Gpu], mask: &Mask) -> Vec<usize> {
    let unique_ids: Vec<u64> =
        gpus.iter().map(|gpu| gpu.kfd.map_or(0, |kfd| kfd.unique_id)).collect();
    mask.select(&unique_ids)
}

/// Marks the GPUs that the runtime does not list as hidden by the mask, if a mask is set. This is
/// an assumption: outside the KFD topology, only the runtime knows how it numbers the GPUs.
pub(super) fn hide_unlisted_gpus(machine: &mut Machine, vendor: Vendor) {
    let Some(Mask { variable, .. }) = runtime_mask(machine, vendor) else { return };
    for gpu in &mut machine.gpus {
        if gpu.vendor == vendor && gpu.kfd.is_none() && gpu.ordinal.is_none() {
            gpu.hide(variable);
        }
    }
}
