//! This PC's glibc, libstdc++ and CPU level, which a package's floors are held against.

use fatship_gpu::{Os, Platform, Version};
use fatship_packaging::{Cpu, Floors};

pub fn floors() -> Floors {
    let linux = Platform::host().is_some_and(|host| host.os() == Os::Linux);
    Floors {
        glibc: linux.then(glibc).flatten(),
        glibcxx: linux.then(glibcxx).flatten(),
        cpu: cpu(),
    }
}

/// The highest symbol version with this prefix in the system's copy of a library.
fn newest_version(library: &str, prefix: &str) -> Option<Version> {
    let triple = format!("{}-linux-gnu", std::env::consts::ARCH);
    let folders = [
        format!("/usr/lib/{triple}"),
        format!("/lib/{triple}"),
        "/usr/lib64".into(),
        "/lib64".into(),
        "/usr/lib".into(),
    ];
    let bytes =
        folders.iter().find_map(|folder| std::fs::read(format!("{folder}/{library}")).ok())?;
    let names =
        bytes.split(|byte| *byte == 0).filter_map(|name| name.strip_prefix(prefix.as_bytes()));
    names.filter_map(|number| std::str::from_utf8(number).ok()?.parse().ok()).max()
}

fn glibc() -> Option<Version> {
    // A release of glibc that adds no symbol has no symbol version, so its own word comes first.
    let said = std::process::Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok();
    said.and_then(|said| {
        String::from_utf8(said.stdout).ok()?.strip_prefix("glibc ").and_then(Version::leading)
    })
    .or_else(|| newest_version("libc.so.6", "GLIBC_"))
}

fn glibcxx() -> Option<Version> {
    newest_version("libstdc++.so.6", "GLIBCXX_")
}

#[cfg(target_arch = "x86_64")]
fn cpu() -> Option<Cpu> {
    macro_rules! has {
        ($($feature:tt),+) => { $(is_x86_feature_detected!($feature))&&+ };
    }
    let steps = [
        has!("sse4.2", "ssse3", "popcnt", "cmpxchg16b"),
        has!("avx2", "bmi1", "bmi2", "fma", "f16c", "lzcnt", "movbe"),
        has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"),
    ];
    Cpu::ALL.get(steps.into_iter().take_while(|has| *has).count()).copied()
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu() -> Option<Cpu> {
    None
}
