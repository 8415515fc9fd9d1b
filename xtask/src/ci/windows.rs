//! Chooses what a job builds on Windows, as a card's owner would.

use fatship_gpu::{Arch, Platform};

use crate::matrix::Matrix;
use crate::plan::Package;

/// The package for an RX 6600, if there is one.
///
/// A prebuilt engine has none: card owners do not build it, and its packages are made on Windows
/// already.
pub fn package<'a>(matrix: &Matrix, packages: &[&'a Package<'a>]) -> Option<&'a Package<'a>> {
    if matrix.engine_traits().is_prebuilt {
        return None;
    }
    let mut for_windows = packages.to_vec();
    for_windows.retain(|package| package.platform == Platform::WindowsX86_64);
    let with_rx_6600 = for_windows.iter().find(|package| package.archs.contains(&rx_6600()));
    let with_any_arch = for_windows.iter().find(|package| !package.archs.is_empty());
    with_rx_6600.or(with_any_arch).or(for_windows.first()).copied()
}

/// The one arch of that package that the job builds.
pub fn arch<'a>(package: &'a Package) -> Option<&'a Arch> {
    package.archs.iter().find(|&arch| *arch == rx_6600()).or(package.archs.first())
}

fn rx_6600() -> Arch {
    Arch::amd("gfx1032")
}
