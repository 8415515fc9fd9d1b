//! Arch names as types, in the one spelling that fatship prints. The `spelling` module reads the
//! spellings of other tools.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::{Backend, keywords};

keywords! {
    /// A maker of GPUs.
    pub enum Vendor: "vendor" {
        /// AMD.
        Amd = "amd",
        /// NVIDIA.
        Nvidia = "nvidia",
    }
}

impl Vendor {
    /// The backend that runs this vendor's archs.
    pub fn backend(self) -> Backend {
        match self {
            Self::Amd => Backend::Hip,
            Self::Nvidia => Backend::Cuda,
        }
    }

    /// Its PCI vendor id.
    pub fn pci_id(self) -> u16 {
        match self {
            Self::Amd => 0x1002,
            Self::Nvidia => 0x10de,
        }
    }

    /// The vendor that has this PCI vendor id.
    pub(crate) fn from_pci_id(id: u16) -> Option<Self> {
        Self::ALL.iter().copied().find(|vendor| vendor.pci_id() == id)
    }
}

/// What device code is compiled for, or what a device is: `gfx90a:xnack-`, `sm_86`, `compute_86`.
///
/// Parsing checks the form only, so that a name newer than the catalog can still be read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arch {
    /// An AMD target ID.
    Amd(AmdArch),
    /// An NVIDIA compute capability.
    Nvidia(NvidiaArch),
}

/// An AMD processor and its feature settings. A setting of `None` means that either value is fine.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AmdArch {
    /// `gfx1032` or `gfx10-3-generic`.
    pub processor: String,
    /// The `sramecc` setting.
    pub sramecc: Option<bool>,
    /// The `xnack` setting.
    pub xnack: Option<bool>,
}

/// An NVIDIA compute capability, as machine code or as PTX.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NvidiaArch {
    /// Whether this is PTX (`compute_86`) rather than machine code (`sm_86`).
    pub ptx: bool,
    /// The major version times ten, plus the minor version: 120 is 12.0.
    pub sm: u16,
    /// Which other capabilities the code may run on.
    pub suffix: Suffix,
}

/// The letter after a compute capability.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Suffix {
    /// No letter.
    None,
    /// `a`: this capability only.
    Exact,
    /// `f`: this family only.
    Family,
}

/// Text that does not have the form of an arch.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not an arch: {reason}")]
pub struct ArchError {
    /// The text as it was given.
    pub text: String,
    /// What is wrong with it.
    pub reason: &'static str,
}

impl Arch {
    /// An AMD processor with every feature left at "any".
    pub fn amd(processor: impl Into<String>) -> Self {
        Self::Amd(AmdArch { processor: processor.into(), sramecc: None, xnack: None })
    }

    /// Plain machine code for a compute capability.
    pub fn sm(sm: u16) -> Self {
        Self::Nvidia(NvidiaArch { ptx: false, sm, suffix: Suffix::None })
    }

    /// The vendor that makes this arch.
    pub fn vendor(&self) -> Vendor {
        match self {
            Self::Amd(_) => Vendor::Amd,
            Self::Nvidia(_) => Vendor::Nvidia,
        }
    }

    /// The chip without feature settings, suffix or PTX form. The catalog lists it under this name.
    pub fn base(&self) -> Self {
        match self {
            Self::Amd(amd) => Self::amd(&amd.processor),
            Self::Nvidia(nvidia) => Self::sm(nvidia.sm),
        }
    }

    /// Whether a rule that names this arch applies to `other`. A name without settings or suffix
    /// applies to every form of that chip.
    pub fn stands_for(&self, other: &Self) -> bool {
        self == other || *self == other.base()
    }

    /// Whether it is PTX, which the driver compiles.
    pub fn is_ptx(&self) -> bool {
        matches!(self, Self::Nvidia(NvidiaArch { ptx: true, .. }))
    }

    /// A spelling that is safe in a file name on every system: `gfx90a_xnack-off`.
    pub fn slug(&self) -> String {
        let Self::Amd(amd) = self else { return self.to_string() };
        let mut slug = amd.processor.clone();
        for (feature, on) in amd.settings() {
            let state = if on { "on" } else { "off" };
            slug += &format!("_{feature}-{state}");
        }
        slug
    }
}

impl AmdArch {
    /// The features that are set, in target ID order.
    pub fn settings(&self) -> impl Iterator<Item = (crate::Feature, bool)> + use<> {
        [(crate::Feature::Sramecc, self.sramecc), (crate::Feature::Xnack, self.xnack)]
            .into_iter()
            .filter_map(|(feature, setting)| Some((feature, setting?)))
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let mut parts = text.split(':');
        let processor = parts.next().unwrap_or_default();
        let name = processor.strip_prefix("gfx").unwrap_or_default();
        let well_formed = (3..=24).contains(&name.len())
            && name.starts_with(|c: char| c.is_ascii_digit())
            && name
                .split('-')
                .all(|p| !p.is_empty() && p.bytes().all(|b| b.is_ascii_alphanumeric()));
        if !well_formed {
            return Err("an AMD arch looks like gfx1032 or gfx10-3-generic");
        }
        let mut arch = Self { processor: processor.to_owned(), sramecc: None, xnack: None };
        for feature in parts {
            let slot = match feature {
                "sramecc+" | "sramecc-" => &mut arch.sramecc,
                "xnack+" | "xnack-" => &mut arch.xnack,
                _ => return Err("a feature is one of xnack+, xnack-, sramecc+ and sramecc-"),
            };
            if slot.replace(feature.ends_with('+')).is_some() {
                return Err("it sets a feature twice");
            }
        }
        Ok(arch)
    }
}

/// Sorts shorter names first, so that gfx90a precedes gfx1030 and generic targets come last.
impl Ord for AmdArch {
    fn cmp(&self, other: &Self) -> Ordering {
        fn key(a: &AmdArch) -> (usize, &str, Option<bool>, Option<bool>) {
            (a.processor.len(), &a.processor, a.sramecc, a.xnack)
        }
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for AmdArch {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl NvidiaArch {
    /// The major number: 12 for `sm_120`.
    pub fn major(self) -> u16 {
        self.sm / 10
    }

    /// Reads `86`, `90a` or `120f`.
    pub(crate) fn parse(text: &str, ptx: bool) -> Option<Self> {
        let (digits, suffix) = match (text.strip_suffix('a'), text.strip_suffix('f')) {
            (Some(digits), _) => (digits, Suffix::Exact),
            (_, Some(digits)) => (digits, Suffix::Family),
            _ => (text, Suffix::None),
        };
        let is_number = (2..=3).contains(&digits.len())
            && !digits.starts_with('0')
            && digits.bytes().all(|b| b.is_ascii_digit());
        if !is_number {
            return None;
        }
        Some(Self { ptx, sm: digits.parse().ok()?, suffix })
    }
}

impl Suffix {
    /// The suffix as it is written, which is empty for [`Self::None`].
    pub fn letter(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Exact => "a",
            Self::Family => "f",
        }
    }
}

impl FromStr for Arch {
    type Err = ArchError;

    fn from_str(text: &str) -> Result<Self, ArchError> {
        const NVIDIA: &str = "an NVIDIA arch looks like sm_86, sm_90a or compute_120";
        let lower = text.trim().to_ascii_lowercase();
        let nvidia = |rest, ptx| NvidiaArch::parse(rest, ptx).map(Self::Nvidia).ok_or(NVIDIA);
        let arch = match lower.split_once('_') {
            Some(("sm", rest)) => nvidia(rest, false),
            Some(("compute", rest)) => nvidia(rest, true),
            _ if lower.starts_with("gfx") => AmdArch::parse(&lower).map(Self::Amd),
            _ => Err("an arch looks like gfx1032, sm_86 or compute_86"),
        };
        arch.map_err(|reason| ArchError { text: text.to_owned(), reason })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Amd(amd) => {
                let mut target_id = amd.processor.clone();
                for (feature, on) in amd.settings() {
                    let sign = if on { '+' } else { '-' };
                    target_id += &format!(":{feature}{sign}");
                }
                f.pad(&target_id)
            }
            Self::Nvidia(NvidiaArch { ptx, sm, suffix }) => {
                let prefix = if *ptx { "compute" } else { "sm" };
                f.pad(&format!("{prefix}_{sm}{}", suffix.letter()))
            }
        }
    }
}

crate::serde_as_text!(Arch);
