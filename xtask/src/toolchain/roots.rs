//! The folders of an install, where its libraries are.

use std::path::PathBuf;

use fatship_gpu::Platform;

use super::compiler::Compiler;
use super::{discover, kinds, rocm_layout};
use crate::matrix::{Toolchain, ToolchainKind};

/// The root of a toolchain's install. A prebuilt engine has no `compiler`.
pub fn root(toolchain: &Toolchain, compiler: Option<&Compiler>) -> Option<PathBuf> {
    if let Some(root) = compiler.and_then(|compiler| compiler.driver.root(compiler)) {
        return Some(root);
    }
    let named = toolchain.path.as_ref().map(|path| path.value.clone());
    let program = match (named, compiler) {
        (Some(dir), _) if dir.is_dir() => return Some(kinds::of(toolchain.kind).root_in(&dir)),
        (_, Some(compiler)) => compiler.program.clone(),
        (Some(program), None) => program,
        // Only ROCm may be the machine's own. For the others, that could be mistaken for the locked build.
        (None, None) if toolchain.kind == ToolchainKind::Rocm => {
            discover::installs(toolchain.kind).into_iter().next()?
        }
        (None, None) => return None,
    };
    match rocm_layout::sdk_of(&program) {
        Some((root, _)) => Some(root),
        None => Some(program.ancestors().nth(2)?.to_owned()),
    }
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
    let siblings = kinds::all().into_iter().flat_map(|kind| kind.siblings(&root)).collect();
    [vec![root], siblings].concat()
}
