//! The libraries that a CMake build links from an SDK.

use std::path::PathBuf;

use anyhow::Result;
use fatship_gpu::Backend;

use crate::engine::contents::Contents;
use crate::engine::native::runtime::is_on_users_pcs;
use crate::matrix::Matrix;
use crate::plan::Package;
use crate::term::{Problem, findings};
use crate::util::files;

/// Refuses what the audit would find in the SDK's libraries that a build is going to link.
pub fn check_linked(
    matrix: &Matrix,
    package: &Package,
    roots: &[PathBuf],
    linked: &[PathBuf],
) -> Result<()> {
    if package.backend != Backend::Hip {
        return Ok(());
    }
    let mut bundle = Contents::new(matrix, package, roots.to_vec()).bundle;
    // The real layout is not known yet, so this takes the usual one.
    bundle.set_engine("bin/engine");
    let of_sdk = linked.iter().filter(|file| roots.iter().any(|root| file.starts_with(root)));
    for file in of_sdk.map(|path| files::name_of(path)) {
        if is_on_users_pcs(package, &file) {
            continue;
        }
        let name = file.trim_start_matches("lib").split('.').next().unwrap_or_default();
        if name != "amdhip64" {
            // A static library has no file to find.
            let _ = bundle.add_library(name);
        } else if package.policy.hip_runtime.is_none() {
            let message = format!(
                "{} links the HIP runtime, and nothing says where that comes from",
                package.name
            );
            let help = "choose `hip_runtime: system` or `bundled` under `bundle`";
            return Err(Problem::new(message).help(help).into());
        }
    }
    bundle.follow_imports()?;
    findings::refuse(&package.name, &bundle.check_libraries())
}
