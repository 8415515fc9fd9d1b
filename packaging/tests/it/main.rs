//! Packages, made and opened through the public API.

mod archive;
mod atomic;
#[cfg(target_os = "linux")]
mod binaries;
mod bundle;
mod cpu;
mod errors;
#[cfg(target_os = "linux")]
mod smoke;
mod text;
