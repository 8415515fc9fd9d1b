//! Tells the libraries of a GPU's driver by their files' names.

use crate::library_name::{COMGR, HIP};

/// How the names of a driver's libraries start, in lower case and without `lib`.
const DRIVER: &[&str] = &[
    // NVIDIA's.
    "cuda.",
    "cudadebugger.",
    "nvcuda.",
    "nvcuvid.",
    "nvidia-",
    "nvml.",
    "nvoptix.",
    "glx_nvidia.",
    "egl_nvidia.",
    // NVIDIA's for Tegra.
    "nvos.",
    "nvrm_",
    // WSL's, and AMD's bridge to it.
    "d3d12",
    "dxcore.",
    "rocdxg.",
    // Linux's.
    "drm.",
    "drm_",
    // Intel's.
    "igc.",
    "igdfcl.",
    "igdgmm.",
    "igdrcl.",
    "ze_intel_",
    "ze_loader.",
    // The loaders that every vendor's driver comes with.
    "egl.",
    "gl.",
    "gldispatch.",
    "glx.",
    "opencl.",
    "vulkan",
];

/// The same, for HIP's runtime and the libraries that must be of its version.
const HIP_RUNTIME: &[&str] =
    &[HIP, COMGR, "hsa-runtime64.", "hsakmt.", "rocm_kpack", "rocprofiler-register."];

fn starts_with_one_of(file: &str, starts: &[&str]) -> bool {
    let file = file.to_ascii_lowercase();
    let is_library = file.ends_with(".dll") || file.ends_with(".so") || file.contains(".so.");
    let name = file.strip_prefix("lib").unwrap_or(&file);
    is_library && starts.iter().any(|start| name.starts_with(start))
}

pub fn is_driver_library(file: &str) -> bool {
    starts_with_one_of(file, DRIVER)
}

pub fn is_hip_runtime(file: &str) -> bool {
    starts_with_one_of(file, &[HIP])
}

pub fn is_hip_runtime_part(file: &str) -> bool {
    starts_with_one_of(file, HIP_RUNTIME)
}
