//! Whether a compiler, and the SDK around it, can do what the plan asks.

use fatship_gpu::{Platform, join};
use serde::Serialize;

use super::compiler::Compiler;
use super::needs::Need;
use super::roots::{root, root_for, with_siblings};
use super::{host, kinds, libraries};
use crate::matrix::{Matrix, ToolchainKind};

/// Where a compiler comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Named,
    Locked,
    Machine,
}

/// Why a candidate cannot be used.
pub enum Unfit {
    /// Why the compiler will not do.
    Compiler(String),
    /// What the SDK lacks, as the rest of a sentence that starts with the SDK.
    Sdk(String),
}

/// Checks the compiler's kind and version, and that it knows every arch that is needed.
pub fn compiler(
    matrix: &Matrix,
    need: &Need,
    compiler: &Compiler,
    origin: Origin,
) -> Result<(), Unfit> {
    let toolchain = need.toolchain;
    let unfit = |why: String| Err(Unfit::Compiler(format!("{compiler} {why}")));
    if compiler.kind != toolchain.kind {
        return unfit(format!("is of kind {}, not {}", compiler.kind, toolchain.kind));
    }
    if let Some(wanted) = &toolchain.version
        && !kinds::of(toolchain.kind).serves(&compiler.version, wanted, origin == Origin::Machine)
    {
        return unfit(format!("is not version {wanted}"));
    }
    if let Some(floor) = need.at_least.filter(|floor| compiler.version < **floor) {
        return unfit(format!("is below the `min_toolchain` of {floor}"));
    }
    let lacking = join(need.archs.iter().filter(|arch| !compiler.knows(&matrix.catalog, arch)));
    if !lacking.is_empty() {
        return unfit(format!("cannot compile for {lacking}"));
    }
    Ok(())
}

/// Checks that the compiler's SDK suits the glibc floor, and has the libraries that are needed.
pub fn sdk(matrix: &Matrix, need: &Need, compiler: &Compiler, origin: Origin) -> Result<(), Unfit> {
    let toolchain = need.toolchain;
    let is_distribution =
        root(toolchain, Some(compiler)).is_some_and(|dir| host::is_distribution(&dir));
    if toolchain.kind == ToolchainKind::Rocm
        && origin == Origin::Machine
        && is_distribution
        && need.packages.iter().any(|package| host::needs_gcc(package))
    {
        return Err(Unfit::Sdk("is built for this system's glibc, above `floors.glibc`".into()));
    }
    let windows = compiler.windows_sdk.as_ref().map(|_| Platform::WindowsX86_64);
    for platform in Platform::host().into_iter().chain(windows) {
        let Some(root) = root_for(toolchain, Some(compiler), platform) else { continue };
        let roots = with_siblings(root);
        if let Some(lacks) =
            libraries::lacking(toolchain, &need.packages, platform, &roots, &matrix.catalog)
        {
            return Err(Unfit::Sdk(lacks));
        }
    }
    Ok(())
}
