//! The kinds of toolchain. A new one is a file here, and a line in [`of`].

pub mod clang;
pub mod cuda;
mod interface;
mod llvm;
pub mod oneapi;
mod rocm;
pub mod vulkan;
mod xcode;

pub use interface::{Kind, Probed};

use crate::matrix::ToolchainKind;

pub fn of(kind: ToolchainKind) -> &'static dyn Kind {
    match kind {
        ToolchainKind::Llvm => &llvm::Llvm,
        ToolchainKind::Rocm => &rocm::Rocm,
        ToolchainKind::Cuda => &cuda::Cuda,
        ToolchainKind::Oneapi => &oneapi::Oneapi,
        ToolchainKind::Vulkan => &vulkan::Vulkan,
        ToolchainKind::Xcode => &xcode::Xcode,
    }
}

/// Every kind, in the order in which to try them on an install of unknown kind.
pub fn all() -> Vec<&'static dyn Kind> {
    let mut kinds: Vec<_> = ToolchainKind::ALL.iter().map(|kind| of(*kind)).collect();
    kinds.sort_by_key(|kind| kind.precedence());
    kinds
}
