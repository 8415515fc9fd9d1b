//! Knows libraries by their names, which differ between systems and versions.

/// The HIP runtime's own library.
pub const HIP: &str = "amdhip64";

/// AMD's compiler library, which the HIP runtime opens by name to read device code.
pub const COMGR: &str = "amd_comgr";

/// The libraries whose DLLs may have a version right after the name, as in `hiprtc0702.dll`. For
/// any other DLL, such as `kernels_gfx1030.dll`, the digits at the end are part of the name.
const JOINED_VERSION: &[&str] = &[COMGR, "hiprtc", "hiprtc-builtins"];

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
#[cfg(feature = "build")]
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
