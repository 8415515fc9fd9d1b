//! Finds this PC's glibc, libstdc++, CPU level and macOS, which are compared with a package's floors.

use std::process::Command;

use fatship_gpu::{Os, Platform, Version};
use fatship_packaging::{Cpu, Floors};

/// What this PC has. Anything that cannot be found out is `None`.
pub fn floors() -> Floors {
    let mut floors = Floors { cpu: cpu_level(), ..Floors::default() };
    if Platform::host().is_some_and(|host| host.os() == Os::Linux) {
        // `getconf` is asked first, since a glibc that adds no symbol has no symbol version.
        floors.glibc = glibc_from_getconf().or_else(|| newest_symbol("libc.so.6", "GLIBC_"));
        floors.glibcxx = newest_symbol("libstdc++.so.6", "GLIBCXX_");
    }
    floors
}

/// This Mac's version of macOS. Returns `None` on any other system.
pub fn macos() -> Option<Version> {
    if !cfg!(target_os = "macos") {
        return None;
    }
    let output = Command::new("/usr/bin/sw_vers").arg("-productVersion").output().ok()?;
    Version::leading(std::str::from_utf8(&output.stdout).ok()?)
}

fn glibc_from_getconf() -> Option<Version> {
    let output = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    Version::leading(text.strip_prefix("glibc ")?)
}

/// The highest symbol version with this prefix in the system's copy of a library.
fn newest_symbol(library: &str, prefix: &str) -> Option<Version> {
    let bytes = read_system_library(library)?;
    let start = format!("\0{prefix}");
    let version_at = |at: usize| {
        let number = bytes[at + start.len()..].split(|byte| *byte == 0).next()?;
        std::str::from_utf8(number).ok()?.parse().ok()
    };
    memchr::memmem::find_iter(&bytes, &start).filter_map(version_at).max()
}

fn read_system_library(library: &str) -> Option<Vec<u8>> {
    let triple = format!("{}-linux-gnu", std::env::consts::ARCH);
    let folders = [
        format!("/usr/lib/{triple}"),
        format!("/lib/{triple}"),
        "/usr/lib64".into(),
        "/lib64".into(),
        "/usr/lib".into(),
    ];
    folders.iter().find_map(|folder| std::fs::read(format!("{folder}/{library}")).ok())
}

#[cfg(target_arch = "x86_64")]
fn cpu_level() -> Option<Cpu> {
    macro_rules! has {
        ($($feature:tt),+) => { $(is_x86_feature_detected!($feature))&&+ };
    }
    let level = if !has!("sse4.2", "ssse3", "popcnt", "cmpxchg16b") {
        Cpu::V1
    } else if !has!("avx2", "bmi1", "bmi2", "fma", "f16c", "lzcnt", "movbe") {
        Cpu::V2
    } else if !has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl") {
        Cpu::V3
    } else {
        Cpu::V4
    };
    Some(level)
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu_level() -> Option<Cpu> {
    None
}
