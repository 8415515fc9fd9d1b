//! Tells which environment variables are settings of a GPU's driver.

use std::ffi::OsStr;

/// How the names of the drivers' settings start.
const PREFIXES: &[&str] = &[
    "AMD_", "CUDA_", "GPU_", "HIP_", "HSA_", "HSAKMT_", "MESA_", "NVIDIA_", "OCL_ICD_", "ONEAPI_",
    "PAL_", "RADV_", "ROC_", "ROCR_", "SYCL_", "UR_", "VK_", "ZE_", "ZES_", "__NV_", "__VK_",
];

/// Other variables that lead to a driver: Vulkan's search, NixOS's loader, and Windows' folders.
const OTHERS: &[&str] = &[
    "DRI_PRIME",
    "NIX_LD",
    "NIX_LD_LIBRARY_PATH",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMW6432",
    "SYSTEMDRIVE",
    "WINDIR",
    "XDG_CONFIG_DIRS",
    "XDG_DATA_DIRS",
];

/// How the names of variables start that lead to an SDK, whose libraries a package must carry.
const SDK_FOLDERS: &[&str] = &[
    "CUDA_BIN_PATH",
    "CUDA_HOME",
    "CUDA_LIB",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDA_TOOLKIT_",
    "HIP_CLANG_PATH",
    "HIP_DEVICE_LIB_PATH",
    "HIP_LIB_PATH",
    "HIP_PATH",
    "HIP_ROOT",
    "HSA_PATH",
    "ONEAPI_ROOT",
    "VK_SDK_PATH",
];

/// Services use the vendors' prefixes too, as in `NVIDIA_API_KEY`. These are in such names.
const SECRET_PARTS: &[&str] = &[
    "AUTH",
    "BEARER",
    "CERT",
    "COOKIE",
    "CRED",
    "KEY",
    "LICENSE",
    "LOGIN",
    "PASSPHRASE",
    "PASSW",
    "SECRET",
    "SESSION",
    "TOKEN",
];

/// The same, for words that are also parts of harmless ones, such as `BYPASS` and `PATH`.
const SECRET_WORDS: &[&str] = &["JWT", "PASS", "PAT", "PW", "PWD"];

pub fn is_driver_setting(name: &str, value: &OsStr) -> bool {
    let name = name.to_ascii_uppercase();
    let starts_with_one_of = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let is_drivers = starts_with_one_of(PREFIXES) || OTHERS.contains(&name.as_str());
    is_drivers && !starts_with_one_of(SDK_FOLDERS) && !may_be_secret(&name, value)
}

fn may_be_secret(name: &str, value: &OsStr) -> bool {
    // No driver takes an address, and one may hold a password.
    let is_address = value.to_string_lossy().contains("://");
    is_address
        || SECRET_PARTS.iter().any(|part| name.contains(part))
        || name.split('_').any(|word| SECRET_WORDS.contains(&word))
}
