//! conda-forge's packages: choosing them for a request, and installing those that are locked.
//!
//! rattler chooses them. Its installer is not used, since it would more than double the time that
//! a first `cargo xtask build` takes to compile, and a locked install needs little of it.

mod channel;
mod download;
mod link;
#[cfg(feature = "solver")]
mod solve;
#[cfg(not(feature = "solver"))]
mod solve_elsewhere;
#[cfg(all(test, unix))]
mod tests;

use std::path::Path;

use anyhow::Result;

pub use channel::subdir;
#[cfg(feature = "solver")]
pub use solve::solve;
#[cfg(not(feature = "solver"))]
pub use solve_elsewhere::solve;

use super::lock::Package;
use crate::cache::ToolchainsLayout;

/// Downloads the packages, checks their hashes and links them into `prefix`. Their scripts are not run.
pub fn install(packages: &[Package], prefix: &Path) -> Result<()> {
    let store = ToolchainsLayout::find()?.conda_packages();
    for unpacked in download::unpack_all(packages, &store, &channel::address()?)? {
        link::package(&unpacked, prefix)?;
    }
    Ok(())
}
