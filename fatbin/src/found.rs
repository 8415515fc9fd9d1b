//! Describes one image that was found in a file.

use fatship_gpu::{Arch, Catalog, Image, Version, keywords};

use crate::ccob;
use crate::code_object::Kernel;

keywords! {
    /// The form that device code has.
    pub enum Format: "format" {
        /// AMD machine code.
        CodeObject = "code-object",
        /// NVIDIA machine code.
        Cubin = "cubin",
        /// NVIDIA's portable assembly.
        Ptx = "ptx",
        /// Input for NVIDIA's linker, which no card runs.
        LtoIr = "lto-ir",
        /// LLVM bitcode, which is input for a linker too.
        Bitcode = "bitcode",
        /// SPIR-V, which a runtime compiles.
        Spirv = "spirv",
        /// Something else that a container lists as device code.
        Unknown = "unknown",
    }
}

keywords! {
    /// How an image is compressed.
    pub enum Codec: "codec" {
        /// A raw LZ4 block.
        Lz4 = "lz4",
        /// A zlib stream.
        Zlib = "zlib",
        /// A zstd frame.
        Zstd = "zstd",
    }
}

/// Device code for one arch.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FoundImage {
    /// What it was compiled for.
    pub arch: Arch,
    /// Its form.
    pub format: Format,
    /// Its size when expanded.
    pub size: u64,
    /// How it, or the bundle around it, is stored.
    pub codec: Option<Codec>,
    /// Whether it must be linked before a card can run it.
    pub relocatable: bool,
    /// For a generic target, its version.
    pub generic_version: Option<u8>,
    /// For a code object, its version, from 2 up.
    pub code_object_version: Option<u8>,
    /// The version of the compressed bundle that holds it.
    pub ccob_version: Option<u16>,
    /// For PTX, its ISA version.
    pub ptx_version: Option<Version>,
    /// For a cubin, the CUDA toolkit that made it, where that can be read.
    pub toolkit: Option<Version>,
    /// For a cubin whose toolkit cannot be read, the one that the rest of its file shows.
    pub implied_toolkit: Option<Version>,
    /// For code among a program's constants, where in the file its constant starts.
    pub constant: Option<u64>,
    /// A code object's kernels, if [`Detail::Kernels`](crate::Detail) was asked for.
    pub kernels: Vec<Kernel>,
    /// After [`Member::fingerprint`](crate::Member::fingerprint), the SHA-256 of its machine code
    /// and kernel descriptors. Images for two archs can have the same.
    pub fingerprint: Option<[u8; 32]>,
}

impl FoundImage {
    pub(crate) fn new(arch: Arch, format: Format, size: u64) -> Self {
        Self {
            arch,
            format,
            size,
            codec: None,
            relocatable: matches!(format, Format::LtoIr | Format::Bitcode),
            generic_version: None,
            code_object_version: None,
            ccob_version: None,
            ptx_version: None,
            toolkit: None,
            implied_toolkit: None,
            constant: None,
            kernels: Vec::new(),
            fingerprint: None,
        }
    }

    /// Converts it to an [`Image`], with the oldest driver or runtime that can load it.
    pub fn image(&self, catalog: &Catalog) -> Image {
        let floor = match self.arch {
            Arch::Amd(_) => self.hip_floor(catalog),
            Arch::Nvidia(_) => Some(self.cuda_floor(catalog)),
        };
        let mut image = Image::new(self.arch.clone(), floor);
        image.generic_version = self.generic_version;
        image
    }

    /// The CUDA toolkit that its own bytes show.
    pub(crate) fn own_toolkit(&self, catalog: &Catalog) -> Option<Version> {
        match &self.ptx_version {
            Some(isa) => Some(catalog.cuda_of_ptx(isa)),
            None => self.toolkit.clone(),
        }
    }

    fn hip_floor(&self, catalog: &Catalog) -> Option<Version> {
        let of_bundle = self.ccob_version.map(ccob::floor);
        let of_code_object = self.code_object_version.and_then(floor_of_code_object);
        catalog.hip_floor(&self.arch).max(of_bundle).max(of_code_object)
    }

    fn cuda_floor(&self, catalog: &Catalog) -> Version {
        let known = self.own_toolkit(catalog).or_else(|| self.implied_toolkit.clone());
        // Too high a floor keeps the code from an old driver, but too low a one breaks a PC.
        let toolkit = known.unwrap_or_else(|| catalog.newest_toolkit_for(&self.arch));
        catalog.cuda_floor(&self.arch, &toolkit, self.codec == Some(Codec::Zstd))
    }
}

/// The oldest HIP runtime that loads this version of the code object format, from version 6 up.
fn floor_of_code_object(version: u8) -> Option<Version> {
    match version {
        ..=5 => None,
        6 => Some(Version::new(&[6, 2])),
        // No runtime up to 7.2 loads a later version.
        _ => Some(Version::new(&[7, 3])),
    }
}

/// Device code that names no arch, such as SPIR-V. It covers no card.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ForeignImage {
    /// What its container calls it, such as `amdgcnspirv`. It may be empty.
    pub target: String,
    /// Its form.
    pub format: Format,
    /// Its size when expanded.
    pub size: u64,
    /// For a Metal library, the oldest macOS that loads it.
    pub min_macos: Option<Version>,
}

impl ForeignImage {
    /// The [`Self::target`] of a compiled Metal library, which holds LLVM bitcode.
    pub const METAL_LIBRARY: &str = "metallib";
    /// The [`Self::target`] of Metal source, which a program compiles when it starts.
    pub const METAL_SOURCE: &str = "metal-source";

    /// The [`Self::target`] of SPIR-V that is a shader for Vulkan.
    pub const VULKAN_SHADER: &str = "vulkan";

    pub(crate) fn new(target: &str, format: Format, size: u64) -> Self {
        Self { target: target.to_owned(), format, size, min_macos: None }
    }

    /// Whether it is SPIR-V for Vulkan.
    pub fn is_vulkan_shader(&self) -> bool {
        self.format == Format::Spirv && self.target == Self::VULKAN_SHADER
    }

    /// Whether it is for Apple's GPUs.
    pub fn is_metal(&self) -> bool {
        [Self::METAL_LIBRARY, Self::METAL_SOURCE].contains(&self.target.as_str())
    }
}
