//! Packages, made and opened through the public API.

mod archive;
#[cfg(target_os = "linux")]
mod binaries;
#[cfg(target_os = "linux")]
mod smoke;
