//! Reads a "mask", a variable that lists the visible devices, as each runtime reads it.
//!
//! HIP's and ROCr's rules are those of their source. CUDA's driver has no public source, so its rules
//! are those of NVIDIA's manual and of PyTorch's copy of them.

use std::collections::BTreeMap;

use crate::{Os, Vendor};

pub(super) const ROCR_VISIBLE: &str = "ROCR_VISIBLE_DEVICES";
pub(super) const HIP_VISIBLE: &str = "HIP_VISIBLE_DEVICES";
pub(super) const CUDA_VISIBLE: &str = "CUDA_VISIBLE_DEVICES";

/// The code that reads a mask. Each stops at the first entry that names no device.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    /// The layer below HIP on Linux. It also stops at a repeated device.
    Rocr,
    /// It skips a repeated device.
    HipOnLinux,
    /// It skips a repeated device and an empty entry, and keeps the system's order.
    HipOnWindows,
    /// It shows no device at all if one is repeated.
    Cuda,
}

/// A mask that is set.
pub(super) struct Mask<'a> {
    pub variable: &'static str,
    list: &'a str,
    reader: Reader,
}

impl<'a> Mask<'a> {
    /// The mask of the layer below HIP.
    pub fn of_rocr(variables: &'a BTreeMap<String, String>) -> Option<Self> {
        let list = variables.get(ROCR_VISIBLE)?;
        Some(Self { variable: ROCR_VISIBLE, list, reader: Reader::Rocr })
    }

    /// The mask that a vendor's runtime applies.
    pub fn of_runtime(
        variables: &'a BTreeMap<String, String>,
        os: Os,
        vendor: Vendor,
    ) -> Option<Self> {
        if vendor == Vendor::Nvidia {
            let list = variables.get(CUDA_VISIBLE)?;
            return Some(Self { variable: CUDA_VISIBLE, list, reader: Reader::Cuda });
        }
        let reader = if os == Os::Windows { Reader::HipOnWindows } else { Reader::HipOnLinux };
        [HIP_VISIBLE, CUDA_VISIBLE].into_iter().find_map(|variable| {
            let value = variables.get(variable)?;
            let quoted =
                value.trim_matches(' ').strip_prefix('"').and_then(|v| v.strip_suffix('"'));
            // HIP takes an empty value for a list of nothing. Only a pair of quotes counts as unset.
            (quoted != Some("")).then(|| Self { variable, list: quoted.unwrap_or(value), reader })
        })
    }

    /// The indexes of the devices that it leaves, in their new order. `unique_ids` has the serial
    /// number of each device, or 0.
    pub fn select(&self, unique_ids: &[u64]) -> Vec<usize> {
        self.apply(|entry| {
            let index = self.index(entry).or_else(|| self.by_uuid(entry, unique_ids))?;
            (index < unique_ids.len()).then_some(index)
        })
    }

    /// The entries that name the devices which it leaves, in their new order. This is for devices
    /// that only the runtime knows, so each entry is taken to name one.
    pub fn entries(&self) -> Vec<String> {
        let entries = self.apply(|entry| match self.index(entry) {
            Some(index) => Some((Some(index), "")),
            None => {
                let uuid = entry.trim();
                (uuid.starts_with("GPU-") || uuid.starts_with("MIG-")).then_some((None, uuid))
            }
        });
        let text = |(index, uuid): (Option<usize>, &str)| match index {
            Some(index) => index.to_string(),
            None => uuid.to_owned(),
        };
        entries.into_iter().map(text).collect()
    }

    fn apply<Device: Ord>(&self, find: impl Fn(&'a str) -> Option<Device>) -> Vec<Device> {
        let mut kept = Vec::new();
        for entry in self.list.split(',') {
            if entry.is_empty() && self.reader == Reader::HipOnWindows {
                continue;
            }
            let Some(device) = find(entry) else { break };
            match self.reader {
                _ if !kept.contains(&device) => kept.push(device),
                Reader::Rocr => break,
                Reader::Cuda => return Vec::new(),
                Reader::HipOnLinux | Reader::HipOnWindows => {}
            }
        }
        if self.reader == Reader::HipOnWindows {
            kept.sort();
        }
        kept
    }

    fn index(&self, entry: &str) -> Option<usize> {
        let unsigned = entry.trim().strip_prefix('+').unwrap_or(entry.trim());
        match self.reader {
            // It calls `strtol` with base 0.
            Reader::Rocr => match unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
                Some(hex) => usize::from_str_radix(hex, 16).ok(),
                None if unsigned.starts_with('0') => usize::from_str_radix(unsigned, 8).ok(),
                None => unsigned.parse().ok(),
            },
            Reader::HipOnLinux => {
                entry.parse().ok().filter(|index: &usize| index.to_string() == entry)
            }
            Reader::HipOnWindows => entry.parse().ok().filter(|_| !entry.starts_with('+')),
            // It ignores what follows the digits.
            Reader::Cuda => unsigned.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok(),
        }
    }

    /// The device whose UUID starts with an entry such as `GPU-ab3`.
    fn by_uuid(&self, entry: &str, unique_ids: &[u64]) -> Option<usize> {
        let starting_with = |prefix: &str| -> Vec<usize> {
            let has_prefix = |index: &usize| {
                let id = unique_ids[*index];
                id != 0 && format!("{id:016x}").starts_with(prefix)
            };
            (0..unique_ids.len()).filter(has_prefix).collect()
        };
        if self.reader != Reader::Rocr {
            return starting_with(entry.strip_prefix("GPU-")?).first().copied();
        }
        let entry = entry.trim().to_ascii_lowercase();
        let prefix = entry.strip_prefix("gpu-").filter(|prefix| !prefix.is_empty())?;
        match starting_with(prefix)[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}
