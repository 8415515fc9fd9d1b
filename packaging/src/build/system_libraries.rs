//! Lists the libraries that a clean PC has: those of its system, and those of its GPU's driver.

use fatship_gpu::{Backend, Os};

use super::libraries::is_hip_runtime;
use crate::library_name::short_name;
use crate::{HipRuntime, Policy};

/// The libraries of a clean Linux: glibc's, and the few others that every distribution installs.
const LINUX: &[&str] = &[
    "libc.so.6",
    "libm.so.6",
    "libmvec.so.1",
    "libdl.so.2",
    "libpthread.so.0",
    "librt.so.1",
    "libutil.so.1",
    "libresolv.so.2",
    "libanl.so.1",
    "ld-linux-x86-64.so.2",
    "ld-linux-aarch64.so.1",
    "libgcc_s.so.1",
    "libstdc++.so.6",
    "libz.so.1",
];

/// The DLLs of a clean Windows 10. The Visual C++ runtime is not among them.
const WINDOWS: &[&str] = &[
    "aclui",
    "activeds",
    "advapi32",
    "authz",
    "avicap32",
    "avifil32",
    "avrt",
    "bcrypt",
    "bcryptprimitives",
    "cabinet",
    "cfgmgr32",
    "combase",
    "comctl32",
    "comdlg32",
    "credui",
    "crypt32",
    "cryptbase",
    "cryptui",
    "d2d1",
    "d3d10",
    "d3d10_1",
    "d3d11",
    "d3d11on12",
    "d3d12",
    "d3d9",
    "d3dcompiler_47",
    "dbgcore",
    "dbghelp",
    "dcomp",
    "ddraw",
    "dhcpcsvc",
    "dinput8",
    "directml",
    "dnsapi",
    "dsound",
    "dwmapi",
    "dwrite",
    "dxcore",
    "dxgi",
    "dxva2",
    "esent",
    "evr",
    "fwpuclnt",
    "gdi32",
    "gdiplus",
    "glu32",
    "hid",
    "httpapi",
    "icu",
    "imagehlp",
    "imm32",
    "iphlpapi",
    "kernel32",
    "kernelbase",
    "ktmw32",
    "loadperf",
    "lz32",
    "mf",
    "mfplat",
    "mfreadwrite",
    "mpr",
    "msacm32",
    "mscoree",
    "msi",
    "msimg32",
    "msvcp_win",
    "msvcrt",
    "msvfw32",
    "mswsock",
    "ncrypt",
    "netapi32",
    "netutils",
    "normaliz",
    "ntdll",
    "ntdsapi",
    "ntmarta",
    "odbc32",
    "ole32",
    "oleacc",
    "oleaut32",
    "opengl32",
    "pdh",
    "powrprof",
    "propsys",
    "psapi",
    "query",
    "rasapi32",
    "rpcrt4",
    "rstrtmgr",
    "sechost",
    "secur32",
    "setupapi",
    "sfc",
    "shcore",
    "shell32",
    "shlwapi",
    "sspicli",
    "tbs",
    "tdh",
    "ucrtbase",
    "uiautomationcore",
    "urlmon",
    "user32",
    "userenv",
    "usp10",
    "uxtheme",
    "version",
    "wer",
    "wevtapi",
    "windowscodecs",
    "winhttp",
    "wininet",
    "winmm",
    "winscard",
    "wintrust",
    "winusb",
    "wlanapi",
    "wldap32",
    "ws2_32",
    "wsock32",
    "wtsapi32",
    "xinput1_4",
    "xinput9_1_0",
    "xmllite",
];
/// The libraries of Windows whose names do not end in `.dll`.
const WINDOWS_OTHERS: &[&str] = &["bthprops.cpl", "winspool.drv"];

/// The libraries that come with a GPU's driver. They must match it, so they are never bundled.
const NVIDIA_DRIVER: &[&str] = &[
    "cuda",
    "nvcuda",
    "nvidia-ml",
    "nvml",
    "nvapi64",
    "nvcuvid",
    "nvencodeapi64",
    "nvofapi64",
    "nvidia-encode",
    "nvidia-ptxjitcompiler",
];
const AMD_DRIVER: &[&str] = &["amfrt64", "atiadlxx", "drm_amdgpu"];
const INTEL_DRIVER: &[&str] = &["ze_loader"];
const ANY_DRIVER: &[&str] = &["drm", "dxcore", "vulkan", "vulkan-1", "opencl", "gl", "egl"];

/// Whether the user's PC is expected to have this import, so that it need not be bundled.
pub fn is_provided(import: &str, os: Os, policy: &Policy) -> bool {
    let is_bare = !import.contains('/');
    let is_system_hip = policy.hip_runtime == Some(HipRuntime::System) && is_hip_runtime(import);
    is_system_library(import, os)
        || (is_bare && (is_driver(import) || is_system_hip))
        || policy.lists_as_system(import)
}

/// Whether the operating system itself has this library.
pub fn is_system_library(import: &str, os: Os) -> bool {
    match os {
        Os::Linux => LINUX.contains(&import),
        Os::Windows => {
            let name = import.to_lowercase();
            name.starts_with("api-ms-win-")
                || name.starts_with("ext-ms-")
                || name.strip_suffix(".dll").is_some_and(|name| WINDOWS.contains(&name))
                || WINDOWS_OTHERS.contains(&name.as_str())
        }
        Os::Macos => import.starts_with("/usr/lib/") || import.starts_with("/System/Library/"),
    }
}

/// Whether it is a library of Linux that gives each of its symbols a version.
pub fn versions_all_symbols(import: &str) -> bool {
    LINUX.contains(&import) && import != "libz.so.1"
}

pub fn is_visual_cpp_runtime(import: &str) -> bool {
    let name = import.to_lowercase();
    ["vcruntime140", "msvcp140", "vcomp140", "concrt140"].iter().any(|part| name.starts_with(part))
}

fn is_driver(import: &str) -> bool {
    is_driver_of_another(import, Backend::Cpu)
}

/// Whether it is part of a GPU driver that a PC can lack although it runs this backend.
pub fn is_driver_of_another(import: &str, backend: Backend) -> bool {
    let name = short_name(import);
    let is_in = |list: &[&str]| list.contains(&name.as_str());
    (is_in(NVIDIA_DRIVER) && backend != Backend::Cuda)
        || (is_in(AMD_DRIVER) && backend != Backend::Hip)
        || (is_in(INTEL_DRIVER) && backend != Backend::Sycl)
        || (is_in(ANY_DRIVER) && backend == Backend::Cpu)
}
