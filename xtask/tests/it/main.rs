//! The `fatship` binary, run as users run it, with real compilers.

mod ci;
mod harness;
mod init;
mod manual;
mod matrix;
mod modules;
mod plan;
mod terminal;

// These use shell scripts as compilers and engines that misbehave.
#[cfg(target_os = "linux")]
mod audit;
#[cfg(target_os = "linux")]
mod bundle;
#[cfg(target_os = "linux")]
mod cache;
#[cfg(target_os = "linux")]
mod cargo;
#[cfg(target_os = "linux")]
mod cmake;
#[cfg(target_os = "linux")]
mod compile;
#[cfg(target_os = "linux")]
mod evidence;
#[cfg(target_os = "linux")]
mod gc;
#[cfg(target_os = "linux")]
mod github;
#[cfg(target_os = "linux")]
mod inspect;
#[cfg(target_os = "linux")]
mod inspect_peers;
#[cfg(target_os = "linux")]
mod installer;
#[cfg(target_os = "linux")]
mod launch;
#[cfg(target_os = "linux")]
mod peers;
#[cfg(target_os = "linux")]
mod places;
#[cfg(target_os = "linux")]
mod prebuilt;
#[cfg(target_os = "linux")]
mod release;
#[cfg(target_os = "linux")]
mod released;
#[cfg(target_os = "linux")]
mod report;
#[cfg(target_os = "linux")]
mod safety;
#[cfg(target_os = "linux")]
mod sdk;
#[cfg(target_os = "linux")]
mod sdks;
#[cfg(target_os = "linux")]
mod shared_cache;
#[cfg(target_os = "linux")]
mod shipping;
#[cfg(target_os = "linux")]
mod siblings;
#[cfg(target_os = "linux")]
mod smoke;
#[cfg(target_os = "linux")]
mod stale;
#[cfg(target_os = "linux")]
#[path = "../../../engine/tests/standin/mod.rs"]
mod standin;
#[cfg(target_os = "linux")]
mod toolchains;
#[cfg(target_os = "linux")]
mod versions;
#[cfg(target_os = "linux")]
mod vulkan;
#[cfg(target_os = "linux")]
mod windows;
