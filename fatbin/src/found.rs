//! One image as it was found in a file.

use fatship_gpu::{Arch, Version, keywords};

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
    }
}

keywords! {
    /// How an image is compressed.
    pub enum Codec: "codec" {
        /// A raw LZ4 block.
        Lz4 = "lz4",
        /// A zstd frame.
        Zstd = "zstd",
    }
}

/// Device code for one arch.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// What it was compiled for.
    pub arch: Arch,
    /// Its form.
    pub format: Format,
    /// Its size when expanded.
    pub size: u64,
    /// How it is stored.
    pub codec: Option<Codec>,
    /// For a generic target, its version.
    pub generic_version: Option<u8>,
    /// For PTX, its ISA version.
    pub ptx_version: Option<Version>,
}

impl Found {
    pub(crate) fn new(arch: Arch, format: Format, size: u64) -> Self {
        Self { arch, format, size, codec: None, generic_version: None, ptx_version: None }
    }
}
