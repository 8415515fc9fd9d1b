//! What the catalog knows about one arch.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Arch, Platform, Vendor, Version, keywords};

keywords! {
    /// What sort of device an arch is.
    pub enum Kind: "kind of device" {
        /// A graphics card.
        Discrete = "discrete",
        /// A GPU inside a CPU.
        Integrated = "integrated",
        /// A server accelerator.
        Datacenter = "datacenter",
        /// A compiler target whose code runs on several devices. It is not a device itself.
        Generic = "generic",
    }
}

keywords! {
    /// A setting in an AMD target ID.
    pub enum Feature: "target feature" {
        /// Error correction of on-chip memory.
        Sramecc = "sramecc",
        /// Replay of memory accesses after a page fault.
        Xnack = "xnack",
    }
}

keywords! {
    /// An encoding of 8-bit floats.
    pub enum Fp8: "FP8 kind" {
        /// No infinities and no negative zero; the exponent bias is one higher than OCP's.
        Fnuz = "fnuz",
        /// The Open Compute formats.
        Ocp = "ocp",
    }
}

keywords! {
    /// Something that a component can need of an arch.
    pub enum Capability: "capability" {
        /// WMMA with 16-element operands.
        WmmaGfx11 = "wmma-gfx11",
        /// WMMA with 8-element operands.
        WmmaGfx12 = "wmma-gfx12",
        /// 16x16x32 WMMA.
        WmmaGfx1250 = "wmma-gfx1250",
        /// CDNA's matrix instructions.
        Mfma = "mfma",
        /// Tensor cores with `mma.sync` for f16 and bf16.
        MmaSm80 = "mma-sm80",
        /// FP8 instructions, in either encoding.
        Fp8 = "fp8",
        /// FP8 instructions in the FNUZ encoding.
        Fp8Fnuz = "fp8-fnuz",
        /// FP8 instructions in the OCP encoding.
        Fp8Ocp = "fp8-ocp",
        /// 32 lanes in a wave.
        Wave32 = "wave32",
        /// 64 lanes in a wave.
        Wave64 = "wave64",
        /// Any AMD arch.
        Hip = "hip",
        /// Any NVIDIA arch.
        Cuda = "cuda",
    }
}

impl Capability {
    /// Its name for messages such as "gfx1100 has no FP8 instructions".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::WmmaGfx11 => "gfx11 WMMA instructions",
            Self::WmmaGfx12 => "gfx12 WMMA instructions",
            Self::WmmaGfx1250 => "gfx1250 WMMA instructions",
            Self::Mfma => "MFMA instructions",
            Self::MmaSm80 => "sm_80 tensor-core instructions",
            Self::Fp8 => "FP8 instructions",
            Self::Fp8Fnuz => "FNUZ FP8 instructions",
            Self::Fp8Ocp => "OCP FP8 instructions",
            Self::Wave32 => "32-lane waves",
            Self::Wave64 => "64-lane waves",
            Self::Hip => "HIP support",
            Self::Cuda => "CUDA support",
        }
    }
}

/// PCI device ids from `first` to `last`, written `73FF` or `2300-237F`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PciRange {
    /// The lowest id.
    pub first: u16,
    /// The highest id.
    pub last: u16,
}

impl FromStr for PciRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let id = |hex| {
            u16::from_str_radix(hex, 16)
                .map_err(|_| format!("`{text}` is not a PCI device id such as 73FF or 2300-237F"))
        };
        Ok(Self { first: id(first)?, last: id(last)? })
    }
}

impl std::fmt::Display for PciRange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:04X}", self.first)?;
        if self.last != self.first {
            write!(f, "-{:04X}", self.last)?;
        }
        Ok(())
    }
}

crate::serde_as_text!(PciRange);

/// One arch of the catalog.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ArchInfo {
    /// Its name, with no features or suffix.
    pub name: Arch,
    /// Its architecture family, such as `RDNA2` or `Hopper`.
    pub family: String,
    /// What sort of device it is, where that is known.
    pub kind: Option<Kind>,
    /// Whether it is a Tegra part, which shares machine code with no other arch.
    #[serde(default)]
    pub tegra: bool,
    /// Whether its vendor's current runtime and drivers have dropped it, although compilers have not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub legacy: bool,
    /// The low byte of an AMD code object's `e_flags`.
    pub mach: Option<u8>,
    /// The number of lanes in a wave that compilers use by default.
    pub wave: u32,
    /// Bytes of LDS (static shared memory) that one workgroup may use.
    pub lds: u32,
    /// Its matrix instructions.
    pub matrix: Option<Capability>,
    /// Its FP8 encoding.
    pub fp8: Option<Fp8>,
    /// The features that its target ID may set.
    #[serde(default)]
    pub features: Vec<Feature>,
    /// The generic target whose code it runs.
    pub generic: Option<Arch>,
    /// The version of that generic target that added this arch, if it is not the first version.
    pub generic_version: Option<u8>,
    /// The suffixes that it takes, each with the first toolkit that has it.
    #[serde(default)]
    pub suffixes: BTreeMap<String, Version>,
    /// The first LLVM or CUDA that compiles for it.
    pub since: Version,
    /// The last LLVM or CUDA that compiles for it, if support has ended.
    pub until: Option<Version>,
    /// The first HIP runtime for Windows that loads its code, if that is later than on Linux.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub windows_runtime: Option<Version>,
    /// The families that include it in TheRock, AMD's build system for ROCm.
    #[serde(default)]
    pub therock: Vec<String>,
    /// The libraries that its vendor builds with no code or data for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks_libraries: Vec<String>,
    /// Its PCI device ids.
    #[serde(default)]
    pub pci: Vec<PciRange>,
    /// The names of its cards by series, with the best known card first.
    #[serde(default)]
    pub cards: BTreeMap<String, Vec<String>>,
}

impl ArchInfo {
    /// Whether it has a capability.
    pub fn has(&self, capability: Capability) -> bool {
        match capability {
            Capability::Fp8 => self.fp8.is_some(),
            Capability::Fp8Fnuz => self.fp8 == Some(Fp8::Fnuz),
            Capability::Fp8Ocp => self.fp8 == Some(Fp8::Ocp),
            Capability::Wave32 => self.wave == 32,
            Capability::Wave64 => self.wave == 64,
            Capability::Hip => matches!(self.name, Arch::Amd(_)),
            Capability::Cuda => matches!(self.name, Arch::Nvidia(_)),
            matrix => self.matrix == Some(matrix),
        }
    }

    /// Whether it is a generic target and not a device.
    pub fn is_generic(&self) -> bool {
        self.kind == Some(Kind::Generic)
    }

    /// Whether it is a GPU inside a CPU.
    pub fn is_integrated(&self) -> bool {
        self.kind == Some(Kind::Integrated)
    }

    /// Whether a computer of this platform can have it. NVIDIA integrates GPUs only with Arm CPUs.
    pub fn occurs_on(&self, platform: Platform) -> bool {
        let is_arm_only = self.is_integrated() && self.name.vendor() == Vendor::Nvidia;
        !is_arm_only || platform == Platform::LinuxAarch64
    }

    /// The names of its cards, those of the largest series first.
    pub fn card_names(&self) -> Vec<&str> {
        let mut series: Vec<&Vec<String>> = self.cards.values().collect();
        series.sort_by_key(|cards| std::cmp::Reverse(cards.len()));
        series.into_iter().flatten().map(String::as_str).collect()
    }
}
