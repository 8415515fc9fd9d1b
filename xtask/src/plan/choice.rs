//! What the command line asks for, and a variant as that narrows it.

use fatship_gpu::{Arch, Platform};

use crate::matrix::{At, Toolchain, Variant};

/// What the command line asks for. Each empty list means all.
#[derive(Debug, Default)]
pub struct Selection {
    pub archs: Vec<Arch>,
    pub variants: Vec<String>,
    pub platforms: Vec<Platform>,
    /// The platform that `archs` are built for when `platforms` is empty.
    pub host: Option<Platform>,
    /// Toolchains to use in place of the variants' own, each for its backend.
    pub toolchains: Vec<String>,
    /// Components that must not be dropped.
    pub require: Vec<String>,
}

/// A variant, with the archs and platforms to build it for.
pub struct Choice<'a> {
    pub name: String,
    pub variant: &'a Variant,
    pub toolchain: Option<&'a Toolchain>,
    /// In order, each once.
    pub archs: Vec<At<Arch>>,
    pub platforms: Vec<Platform>,
    pub advertises: &'a [At<String>],
}
