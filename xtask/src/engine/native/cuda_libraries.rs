//! Tells from a failed build's output that the CUDA toolchain lacks a library which it could install.

use fatship_gpu::join;

use crate::matrix::{CUDA_DRIVER, ToolchainKind, cuda_libraries};
use crate::plan::Package;

/// What compilers, linkers and CMake say without NVML, which comes with any of the libraries.
const WITHOUT_NVML: [&str; 3] = ["nvml.h: No such file", "-lnvidia-ml", "CUDA::nvml"];

/// The help if `output` shows that a header or a library is missing.
pub fn help_if_missing(package: &Package, output: &str) -> Option<String> {
    let toolchain = package.toolchain.filter(|toolchain| toolchain.kind == ToolchainKind::Cuda)?;
    let mut missing: Vec<&str> = cuda_libraries()
        .filter(|library| !toolchain.libraries.iter().any(|listed| listed == library))
        .filter(|library| output.lines().any(|line| reports_missing(line, library)))
        .collect();
    let lacks_nvml = WITHOUT_NVML.iter().any(|words| output.contains(words));
    if lacks_nvml && missing.is_empty() && toolchain.libraries.is_empty() {
        missing.push(CUDA_DRIVER);
    }
    if missing.is_empty() {
        return None;
    }
    Some(format!("add {} to the `libraries` of toolchain `{}`", join(missing), toolchain.name))
}

fn reports_missing(line: &str, library: &str) -> bool {
    let is_unlinked = line.split([' ', ':']).any(|word| word == format!("-l{library}"));
    let target = if library == CUDA_DRIVER { "cuda_driver" } else { library };
    let is_unknown_target = line.trim().starts_with(&format!("CUDA::{target}"));
    // The driver's header is always there, and other headers start with its name.
    let lacks_header = library != CUDA_DRIVER
        && line.contains(&format!(" {library}"))
        && line.contains(".h: No such file");
    is_unlinked || is_unknown_target || lacks_header
}
