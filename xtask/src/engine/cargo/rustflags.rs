//! The matrix's own RUSTFLAGS, and the CPU that they need.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_gpu::Platform;
use fatship_packaging::Cpu;

use super::target::rustc;
use crate::plan::Package;
use crate::term::{self, Problem};

pub const VARIABLE: &str = "RUSTFLAGS";

/// Each level, from the highest down, and the starts of the features that only it has.
const LEVELS: [(Cpu, &[&str]); 3] = [
    (Cpu::V4, &["avx512"]),
    (Cpu::V3, &["avx", "bmi", "f16c", "fma", "lzcnt", "movbe"]),
    (Cpu::V2, &["sse3", "ssse3", "sse4", "popcnt", "cmpxchg16b"]),
];

/// The level that the flags need, if it is above the target's own. It is an error if the matrix
/// declares a lower one.
pub fn cpu_floor(
    package: &Package,
    flags: &[String],
    triple: &str,
    dir: &Path,
) -> Result<Option<Cpu>> {
    let is_x86 = matches!(package.platform, Platform::LinuxX86_64 | Platform::WindowsX86_64);
    if flags.is_empty() || !is_x86 {
        return Ok(None);
    }
    let features = |flags: &[String]| -> Result<BTreeSet<String>> {
        let cfg = rustc(dir).args(["--print", "cfg", "--target", triple]).args(flags).read()?;
        let names = cfg.lines().filter_map(|line| line.strip_prefix("target_feature=\""));
        Ok(names.map(str::to_owned).collect())
    };
    let added = &features(flags)? - &features(&[])?;
    let is_needed = |start: &&str| added.iter().any(|feature| feature.starts_with(start));
    let Some(&(level, _)) = LEVELS.iter().find(|(_, starts)| starts.iter().any(is_needed)) else {
        return Ok(None);
    };
    let message = format!("{} needs an {level} CPU, because of its {VARIABLE}", package.name);
    match package.declared.system.cpu {
        Some(declared) if declared < level => {
            let help =
                format!("change the flags, or raise `floors.cpu` from {declared} to {level}");
            return Err(Problem::new(message).help(help).into());
        }
        Some(_) => {}
        None => term::step("Note", message),
    }
    Ok(Some(level))
}
