//! Adds the libraries that an engine imports, with those of the locked GCC.

use anyhow::Result;
use fatship_packaging::build::{Bundle, is_part_of};

use crate::plan::Package;
use crate::toolchain::host::gcc;

/// Adds what the bundle's files import. A PC's own copies of GCC's libraries may be too old.
pub fn follow_imports(package: &Package, bundle: &mut Bundle, with_gcc: bool) -> Result<()> {
    if !with_gcc {
        return Ok(bundle.follow_imports()?);
    }
    add_gcc_runtime(package, bundle)?;
    bundle.follow_imports()?;
    // A library that was just added may import one that the engine does not.
    add_gcc_runtime(package, bundle)
}

/// Adds those of the locked GCC's libraries that any file imports.
fn add_gcc_runtime(package: &Package, bundle: &mut Bundle) -> Result<()> {
    for library in gcc::LINUX_RUNTIME {
        if !is_on_users_pcs(package, library) && bundle.imports(library) {
            bundle.add_library(library)?;
        }
    }
    Ok(())
}

/// Whether the matrix lists a library under `system`.
pub fn is_on_users_pcs(package: &Package, library: &str) -> bool {
    package.policy.system.iter().any(|system| is_part_of(library, system))
}
