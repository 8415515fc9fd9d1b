//! Knows libraries by their names, which differ between systems and versions.

use fatship_gpu::Arch;

use crate::OptionalLibrary;

/// The HIP runtime's own library.
pub const HIP: &str = "amdhip64";
/// AMD's compiler library, which the HIP runtime opens by name to read device code.
pub const COMGR: &str = "amd_comgr";

/// The HIP runtime, and the libraries that must be of its own version.
const HIP_RUNTIME: &[&str] = &[HIP, "hsa-runtime64", COMGR, "rocm_kpack"];

/// The libraries whose DLLs may have a version right after the name, as in `hiprtc0702.dll`. For
/// any other DLL, such as `kernels_gfx1030.dll`, the digits at the end are part of the name.
const JOINED_VERSION: &[&str] = &[COMGR, "hiprtc", "hiprtc-builtins"];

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

/// The last part of a path in a package.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A library's file name in lower case, without `lib` and without what follows the first dot.
pub fn stem(path: &str) -> String {
    let name = file_name(path).to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    stem.strip_prefix("lib").unwrap_or(stem).to_owned()
}

/// A DLL's stem without the last part of its version, if it has one.
fn without_version(stem: &str) -> Option<&str> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    if let Some((name, version)) = stem.rsplit_once('_')
        && is_number(version)
    {
        return Some(name);
    }
    // The build of comgr for AMD's driver has a word where the others have their version.
    if stem.strip_prefix(COMGR) == Some("_drivers") {
        return Some(COMGR);
    }
    JOINED_VERSION.iter().copied().find(|name| stem.strip_prefix(name).is_some_and(is_number))
}

/// The names that a library goes by, the shortest last: `nvrtc64_120_0`, `nvrtc64_120`, `nvrtc64`.
fn names(path: &str) -> Vec<String> {
    let stem = stem(path);
    if !path.to_lowercase().ends_with(".dll") {
        return vec![stem];
    }
    let shorter = std::iter::successors(Some(stem.as_str()), |name| without_version(name));
    shorter.map(str::to_owned).collect()
}

/// A library's name on any system: `rocblas` for `lib/librocblas.so.4`, `amdhip64` for
/// `amdhip64_7.dll`, `amd_comgr` for `amd_comgr0702.dll`.
pub fn short_name(path: &str) -> String {
    names(path).pop().unwrap_or_default()
}

/// Whether a file is the library that the matrix calls `name`: by its file's name, or a shorter
/// one.
pub fn is_called(path: &str, name: &str) -> bool {
    if name.contains('.') {
        return file_name(path).eq_ignore_ascii_case(name);
    }
    let wanted = stem(name);
    names(path).iter().any(|own| *own == wanted || own.strip_suffix("64") == Some(&wanted))
}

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
