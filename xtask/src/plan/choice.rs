//! What the command line asks for, and a variant as that narrows it.

use fatship_gpu::{Arch, Platform};

use crate::matrix::{At, Toolchain, Variant};

/// What the command line asks for. Each empty list means all.
#[derive(Debug, Default)]
pub struct Selection {
    pub archs: Vec<Arch>,
    pub variants: Vec<String>,
    pub platforms: Vec<Platform>,
    /// The host that is to build. `archs` are built for it when `platforms` is empty.
    pub host: Option<Platform>,
    /// Toolchains to use in place of the variants' own, each for its backend.
    pub toolchains: Vec<String>,
    /// Components that must not be dropped.
    pub require: Vec<String>,
}

impl Selection {
    /// Whether it asks for this variant, or for a part of it.
    pub fn has(&self, variant: &Variant) -> bool {
        self.names(&variant.name) || variant.part_names().iter().any(|part| self.names(part))
    }

    /// Whether it asks for the variant or the part of this name.
    pub fn names(&self, name: &String) -> bool {
        self.variants.is_empty() || self.variants.contains(name)
    }
}

/// A variant, with the archs and platforms to build it for.
pub struct Choice<'a> {
    pub name: String,
    /// The name that it has, or would have, without `--arch`.
    pub name_in_matrix: String,
    pub variant: &'a Variant,
    pub toolchain: Option<&'a Toolchain>,
    /// In order, each once.
    pub archs: Vec<At<Arch>>,
    pub platforms: Vec<Platform>,
    pub advertises: &'a [At<String>],
}
