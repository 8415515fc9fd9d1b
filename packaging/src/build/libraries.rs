//! Knows what the GPU libraries need beside them: the runtime's parts, plug-ins and data.

use fatship_gpu::Arch;

use crate::OptionalLibrary;
use crate::library_name::{COMGR, HIP, is_called, short_name};

/// The HIP runtime, and the libraries that must be of its own version.
const HIP_RUNTIME: &[&str] = &[HIP, "hsa-runtime64", COMGR, "rocm_kpack"];

/// Libraries, each with the plug-ins that it opens by name. SYCL's runtime starts without its
/// adapters, but then finds no device, and so does AMD's under WSL without rocdxg.
const PLUG_INS: &[(&str, &[&str])] = &[
    ("hiprtc", &["hiprtc-builtins"]),
    ("hsa-runtime64", &["librocdxg.so", "librocdxg.so.1"]),
    ("nvrtc", &["nvrtc-builtins"]),
    ("ur_win_proxy_loader", &["ur_loader"]),
    ("ur_loader", &["ur_adapter_level_zero", "ur_adapter_level_zero_v2", "ur_adapter_opencl"]),
];

/// The libraries that keep a set of kernels for each arch, in a folder with the library's name.
const WITH_DATA: &[&str] = &["rocblas", "hipblaslt", "hipsparselt"];

/// In each pair, the first library imports the second, but uses its own kernels on archs that the
/// second is not built for.
const DOES_WITHOUT: &[(&str, &str)] = &[("rocblas", "hipblaslt")];

pub fn is_hip_runtime(path: &str) -> bool {
    HIP_RUNTIME.contains(&short_name(path).as_str())
}

/// The libraries that one opens at run time, if they are there.
pub fn plug_ins(path: &str) -> &'static [&'static str] {
    PLUG_INS.iter().find(|(name, _)| is_called(path, name)).map_or(&[], |(_, names)| names)
}

pub fn has_arch_data(short: &str) -> bool {
    WITH_DATA.contains(&short)
}

/// The library that imports this one, and works on the archs that this one is not built for.
pub fn importer_that_does_without(path: &str) -> Option<&'static str> {
    let name = short_name(path);
    DOES_WITHOUT.iter().find(|(_, library)| *library == name).map(|(importer, _)| *importer)
}

/// The entry of `optional` that declares this library optional on a device, if there is one.
pub fn declared_optional<'a>(
    optional: &'a [OptionalLibrary],
    path: &str,
    device: &Arch,
) -> Option<&'a OptionalLibrary> {
    optional.iter().find(|entry| is_called(path, &entry.library) && entry.arch.stands_for(device))
}
