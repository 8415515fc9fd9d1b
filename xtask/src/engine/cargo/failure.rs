//! Finds in cargo's log what failed, and the likeliest fix.

use std::path::Path;
use std::process::ExitStatus;

use fatship_gpu::{Backend, arch_lists, join};

use super::toolchain::COMPUTE_CAP;
use crate::compile::diagnose::{names_hip_header, reports_full_disk, switch_to_rocm, was_killed};
use crate::engine::native::cuda_libraries;
use crate::engine::native::excerpt::{MAX_LINES, excerpt, is_error};
use crate::matrix::ToolchainKind;
use crate::plan::Package;
use crate::plan::split_help;
use crate::term::{DISK_FULL, Problem};

const SCRIPT_FAILED: &str = "error: failed to run custom build command for `";
/// How cargo reports a script that printed `cargo::error`.
const SCRIPT_REFUSED: &str = "error: build script logged errors";

/// `text` is all that cargo printed, which is also in the file `log`.
pub fn explain(package: &Package, status: ExitStatus, text: &str, log: &Path) -> Problem {
    let lines: Vec<&str> = text.lines().skip_while(|line| !line.starts_with("error")).collect();
    let name = &package.name;
    let (message, shown) = match failed_script(&lines) {
        Some((owner, shown)) => (format!("the build script of `{owner}` fails for {name}"), shown),
        None => (format!("cargo cannot build {name}"), compiler_lines(&lines)),
    };
    let unindented: Vec<&str> = lines.iter().map(|line| line.trim_start()).collect();
    let help = if was_killed(status, &unindented.join("\n")) {
        "a compiler was killed, probably because memory ran out: raise the engine's `memory`, or lower --jobs".into()
    } else {
        help(package, &shown.join("\n"))
    };
    Problem::new(message).output(excerpt(&shown, log)).help(help)
}

/// The crate whose build script failed, and the lines that say why.
fn failed_script<'a>(lines: &[&'a str]) -> Option<(&'a str, Vec<&'a str>)> {
    let first = lines.first()?;
    if lines.contains(&SCRIPT_REFUSED) {
        let owner = first.strip_prefix("error: ")?.split('@').next()?;
        let errors = lines.iter().take_while(|line| **line != SCRIPT_REFUSED);
        return Some((owner, errors.copied().collect()));
    }
    let owner = first.strip_prefix(SCRIPT_FAILED)?.split(' ').next()?;
    let is_noise = |line: &str| {
        let starts = ["cargo:", "--- std", "note: run with `RUST_BACKTRACE", "running: "];
        line.is_empty() || starts.iter().any(|start| line.starts_with(start))
    };
    // cargo indents all that the script printed.
    let own = lines.iter().skip_while(|line| **line != "Caused by:").skip(1);
    let own = own.take_while(|line| line.is_empty() || line.starts_with(' '));
    let own = own.take_while(|line| line.trim() != "stack backtrace:");
    // The `cc` crate passes a compiler's messages on as warnings.
    let own = own.map(|line| line.trim()).map(|line| line.trim_start_matches("cargo:warning="));
    let own: Vec<&str> = own.filter(|line| !is_noise(line)).collect();
    let is_cause = |line: &&str| {
        is_error(line)
            || line.starts_with("CMake Error")
            || line.contains("' panicked at ")
            || line.contains(") panicked at ")
    };
    let start = own.iter().position(is_cause).unwrap_or(own.len().saturating_sub(MAX_LINES / 2));
    Some((owner, own[start..].to_vec()))
}

/// rustc's first errors. Of a failed link, that is the linker's own lines without its command.
fn compiler_lines<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let is_command = |line: &&str| line.contains("= note: ") && line.contains("\" \"");
    lines.iter().copied().filter(|line| !is_command(line)).collect()
}

fn help(package: &Package, text: &str) -> String {
    let llvm = package.toolchains().find(|toolchain| toolchain.kind == ToolchainKind::Llvm);
    let names_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let has_several_caps = arch_lists::compute_caps(&package.archs).len() > 1;
    if reports_full_disk(text) {
        DISK_FULL.into()
    } else if !package.engine_takes_toolchain && names_any(&["nvcc", "NVCC", "hipcc", COMPUTE_CAP])
    {
        "if its build scripts compile GPU code, declare the compiler under `toolchains` and set `engine.cargo.own_kernels: true`".into()
    } else if package.backend == Backend::Cpu
        && names_any(&["nvcc", "NVCC", "hipcc", "CUDA", "ROCm"])
    {
        "this package has no GPU compiler: turn the GPU's feature on only under `backends`, and if it is a default one, set `default_features: false`".into()
    } else if let Some(help) = cuda_libraries::help_if_missing(package, text) {
        help
    } else if let Some(llvm) = llvm.filter(|_| names_hip_header(text)) {
        switch_to_rocm(&llvm.name)
    } else if let Some(help) = failing_arch(package, text) {
        help
    } else if has_several_caps && names_any(&[COMPUTE_CAP, "nvidia-smi", "NotPresent"]) {
        format!(
            "{COMPUTE_CAP} takes one arch, so it is not set for {}: {}",
            join(&package.archs),
            split_help(package)
        )
    } else if package.engine_takes_toolchain
        && names_any(&["pkg-config", "unable to find library", "cannot find -l"])
    {
        "a package for another system does not see this machine's libraries: have the crate build its own copy, or raise `floors.glibc` to this machine's".into()
    } else {
        format!(
            "fix that error; the package's features and variables are in `fatship plan --variant {}`",
            package.settings_variant
        )
    }
}

/// The help if clang names the arch that it failed on.
fn failing_arch(package: &Package, text: &str) -> Option<String> {
    let mut archs = package.archs.iter().map(fatship_gpu::Arch::base);
    let arch = archs.find(|arch| text.contains(&format!(" when compiling for {arch}.")))?;
    Some(format!(
        "if only {arch} is at fault, leave it out, or give the source's component `exclude: {{ {arch}: <reason> }}`"
    ))
}
