//! Why a build script cannot go on, and what to set.

use std::fmt;

use fatship_gpu::{Arch, Backend};

/// Why there is no package to build for, or no compiler for it.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing names an arch, and this PC has no card to take one from.
    #[error(
        "this PC has no GPU to build for; set FATSHIP_ARCHS to an arch or a card, such as gfx1032 or \"RTX 4090\", or set FATSHIP_BACKEND=cpu, or run `fatship build`"
    )]
    NoGpu,
    /// A variable has a value that cannot be used.
    #[error("{name}: {problem}")]
    Variable {
        /// The variable's name.
        name: String,
        /// What is wrong, and what to write.
        problem: String,
    },
    /// An arch is not one of the backend's.
    #[error(
        "{arch} is not an arch of the {backend} backend; set FATSHIP_ARCHS to one vendor's archs, and FATSHIP_BACKEND to match"
    )]
    ForeignArch {
        /// The arch.
        arch: Arch,
        /// The backend.
        backend: Backend,
    },
    /// fatship builds the engine as one that loads fatbins, and so gives it no archs.
    #[error("fatship gave this build no archs; set `engine.cargo.own_kernels: true` in the matrix")]
    NoPlan,
    /// A newer fatship has described the package.
    #[error(
        "fatship describes its package in version {0}, and this fatship-build reads version 1; run `cargo update fatship-build`"
    )]
    NewerPlan(String),
    /// The matrix has no component of this name.
    #[error(
        "the matrix has no component `{name}`; add it under `components`, or use one of [{known}]"
    )]
    UnknownComponent {
        /// The name that was asked for.
        name: String,
        /// Those that the matrix has.
        known: String,
    },
    /// The backend's compiler was not found.
    #[error("there is no compiler for the {backend} backend; {fix}")]
    NoCompiler {
        /// The backend.
        backend: Backend,
        /// What to set.
        fix: &'static str,
    },
    /// CMake is set up for the package's compiler, and a component has another.
    #[error(
        "component `{0}` has a toolchain of its own, which CMake is not set up for; compile it with `cc()`"
    )]
    OwnToolchain(String),
}

/// A `main` that returns an error prints this form, so it is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
