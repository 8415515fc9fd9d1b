//! What the plan and the workflows must know of each kind of engine.

use fatship_gpu::{Backend, Platform};

/// The properties of a kind of engine. Other code reads these instead of asking which kind it is.
pub struct EngineTraits {
    /// Whether it may have device code beside the components' that fatship compiles.
    pub has_own_device_code: bool,
    /// Whether its own build is given the package's GPU compiler and the host's C++ compiler.
    pub takes_toolchain: bool,
    /// Whether it is held to the default glibc if the matrix declares none, and not to the builder's.
    pub has_default_glibc_floor: bool,
    /// Whether the user's own scripts build it, and fatship only packages the result.
    pub is_prebuilt: bool,
    pub hosts: Hosts,
}

/// Where a kind of engine can be built.
pub enum Hosts {
    /// On any host, since nothing is compiled for the package's own system.
    Any,
    /// On the package's own platform, and on x86-64 Linux for those that this function accepts.
    OwnOrLinux(fn(Platform, Backend) -> bool),
}

/// Those of a matrix that has no engine, and so ships fatbins alone.
pub const NO_ENGINE: EngineTraits = EngineTraits {
    has_own_device_code: false,
    takes_toolchain: false,
    has_default_glibc_floor: true,
    is_prebuilt: false,
    hosts: Hosts::Any,
};
