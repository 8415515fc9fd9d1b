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
    /// For a cubin, the CUDA toolkit that made it, where that is cheap to read.
    pub toolkit: Option<Version>,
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
            kernels: Vec::new(),
            fingerprint: None,
        }
    }

    /// Converts it to an [`Image`], with the oldest driver or runtime that can load it.
    pub fn image(&self, catalog: &Catalog) -> Image {
        let floor = match self.arch {
            Arch::Amd(_) => catalog.hip_floor(&self.arch).max(self.ccob_version.map(ccob::floor)),
            Arch::Nvidia(_) => {
                let of_ptx = self.ptx_version.as_ref().map(|isa| catalog.cuda_of_ptx(isa));
                let toolkit = of_ptx.or_else(|| self.toolkit.clone());
                let toolkit = toolkit.unwrap_or_else(|| Version::new(&[0]));
                let zstd = self.codec == Some(Codec::Zstd);
                Some(catalog.cuda_floor(&self.arch, &toolkit, zstd)).filter(|v| v.major() > 0)
            }
        };
        let mut image = Image::new(self.arch.clone(), floor);
        image.generic_version = self.generic_version;
        image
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
}
