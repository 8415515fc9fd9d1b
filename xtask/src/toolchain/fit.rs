//! Whether a compiler, and the SDK around it, can do what the plan asks.

use fatship_gpu::{Platform, Version, join};

use super::choose::Origin;
use super::compiler::Compiler;
use super::{Need, host, libraries, root, root_for, with_siblings};
use crate::matrix::{Matrix, ToolchainKind};

pub enum Unfit {
    /// Why the compiler will not do.
    Compiler(String),
    /// What the SDK lacks, as the rest of a sentence that starts with the SDK.
    Sdk(String),
}

pub fn compiler(
    matrix: &Matrix,
    need: &Need,
    compiler: &Compiler,
    origin: Origin,
) -> Result<(), Unfit> {
    let toolchain = need.toolchain;
    let unfit = |why: String| Err(Unfit::Compiler(format!("{compiler} {why}")));
    if compiler.kind() != toolchain.kind {
        return unfit(format!("is of kind {}, not {}", compiler.kind(), toolchain.kind));
    }
    if let Some(wanted) = &toolchain.version {
        let series = match toolchain.kind {
            ToolchainKind::Llvm if origin == Origin::Machine => None,
            // A newer one builds what an older one does, and Xcode cannot be installed for you.
            ToolchainKind::Xcode if compiler.version >= *wanted => None,
            // Another CUDA major would need another driver than the variant stands for.
            ToolchainKind::Cuda if origin == Origin::Machine => {
                Some(Version::new(&[wanted.major()]))
            }
            // hipcc's third number is a build number, not ROCm's.
            ToolchainKind::Rocm if wanted.minor() > 0 => {
                Some(Version::new(&[wanted.major(), wanted.minor()]))
            }
            _ => Some(wanted.clone()),
        };
        if series.is_some_and(|series| !compiler.version.is_in(&series)) {
            return unfit(format!("is not version {wanted}"));
        }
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

pub fn sdk(matrix: &Matrix, need: &Need, compiler: &Compiler, origin: Origin) -> Result<(), Unfit> {
    let toolchain = need.toolchain;
    let is_distribution =
        root(toolchain, Some(compiler)).is_some_and(|r| host::is_distribution(&r));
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
        let lacks =
            libraries::lacking(toolchain, &need.packages, platform, &roots, &matrix.catalog);
        lacks.map_or(Ok(()), |lacks| Err(Unfit::Sdk(lacks)))?;
    }
    Ok(())
}
