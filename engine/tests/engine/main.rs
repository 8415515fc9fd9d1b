//! The real engine, run from a package in a temporary folder.

mod cli;
mod cpu;
mod harness;
#[cfg(target_os = "linux")]
mod hip;
#[cfg(target_os = "linux")]
mod library;
#[cfg(target_os = "linux")]
mod real_hip;
#[path = "../standin/mod.rs"]
mod standin;
