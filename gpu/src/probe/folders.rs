//! The folders that the system's loader searches without being told to.

use std::env::consts::ARCH;
use std::path::Path;

/// Whether the loader searches this folder in any environment.
pub fn is_system_folder(folder: &Path) -> bool {
    if cfg!(windows) {
        return folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("System32"));
    }
    let multiarch = format!("lib/{ARCH}-linux-gnu");
    let is_under = |root: &str| {
        ["lib", "lib64", &multiarch].iter().any(|name| Path::new(root).join(name) == folder)
    };
    is_under("/") || is_under("/usr")
}
