//! The folders of an install, where its libraries are.

use std::path::PathBuf;

use fatship_gpu::Platform;

use super::compiler::{Compiler, Flavor};
use super::{discover, oneapi};
use crate::files;
use crate::matrix::{Toolchain, ToolchainKind};

/// The root of a toolchain's install, where its libraries are. A prebuilt engine has no `compiler`.
pub fn root(toolchain: &Toolchain, compiler: Option<&Compiler>) -> Option<PathBuf> {
    let named = toolchain.path.as_ref().map(|path| path.value.clone());
    let program = match (named, compiler) {
        (_, Some(compiler)) if matches!(compiler.flavor, Flavor::Icpx) => {
            dunce::canonicalize(&compiler.program).ok()?
        }
        (_, Some(Compiler { flavor: Flavor::Sdk { root, .. }, .. })) => return Some(root.clone()),
        (Some(dir), _) if dir.is_dir() && toolchain.kind == ToolchainKind::Rocm => {
            return Some(discover::rocm_root(&dir));
        }
        (Some(dir), _) if dir.is_dir() => return Some(dir),
        (_, Some(compiler)) => compiler.program.clone(),
        (Some(program), None) => program,
        // Only ROCm is always the machine's own; the others could be mistaken for the locked build.
        (None, None) if toolchain.kind == ToolchainKind::Rocm => {
            discover::installs(toolchain.kind).into_iter().next()?
        }
        (None, None) => return None,
    };
    discover::sdk_of(&program)
        .map(|(root, _)| root)
        .or_else(|| Some(program.ancestors().nth(2)?.to_owned()))
}

/// The root that has a platform's libraries.
pub fn root_for(
    toolchain: &Toolchain,
    compiler: Option<&Compiler>,
    platform: Platform,
) -> Option<PathBuf> {
    let windows = compiler.and_then(|compiler| compiler.windows_sdk.clone());
    windows.filter(|_| platform == Platform::WindowsX86_64).or_else(|| root(toolchain, compiler))
}

/// A root, and then the folders of the same install that are not under it.
pub fn with_siblings(root: PathBuf) -> Vec<PathBuf> {
    let wheels = discover::beside_wheel(&root).into_iter().filter(|dir| {
        files::name_of(dir).starts_with(&format!("{}libraries", discover::WHEEL)) && *dir != root
    });
    [root.clone()].into_iter().chain(wheels).chain(oneapi::siblings(&root)).collect()
}
