//! Finds the first real error in a failed step's output, and whose it is.

use std::path::Path;

use fatship_gpu::{Arch, Backend, join};

use super::log::{FailedStep, progress};
use crate::compile::diagnose::{names_hip_header, reports_full_disk, switch_to_rocm, was_killed};
use crate::engine::native::cuda_libraries;
use crate::engine::native::excerpt::{MAX_LINES, excerpt, is_error};
use crate::matrix::ToolchainKind;
use crate::plan::{Decision, Package};
use crate::term::{DISK_FULL, Problem};

/// A failure of CMake itself, which was to `verb` the package.
pub fn of_cmake(verb: &str, package: &Package, failed: &FailedStep, log: &Path) -> Problem {
    let lines: Vec<&str> = failed.output.lines().filter(|line| !line.trim().is_empty()).collect();
    let start = lines.iter().position(|line| line.starts_with("CMake Error"));
    let shown = match start {
        Some(start) => {
            let body = lines[start + 1..].iter().take_while(|line| line.starts_with(' '));
            let body: Vec<&str> = body.copied().collect();
            let (head, rest) = body.split_at(body.len().min(MAX_LINES / 2));
            let mut shown = vec![lines[start]];
            shown.extend(head);
            // If a compiler fails CMake's test, its own error comes after a page of command lines.
            shown.extend(rest.iter().filter(|line| is_error(line)));
            shown
        }
        None => lines[lines.len().saturating_sub(MAX_LINES)..].to_vec(),
    };
    let help = cuda_libraries::help_if_missing(package, &shown.join("\n")).unwrap_or_else(|| {
        format!(
            "the project's options go under `defines`; `fatship plan --variant {}` shows what CMake was given",
            package.settings_variant
        )
    });
    Problem::new(format!("CMake cannot {verb} {}", package.name))
        .output(excerpt(&shown, log))
        .help(help)
}

/// The first command that failed in Ninja's output.
struct FailedCommand<'a> {
    /// Ninja's `FAILED:` line, which names the command's outputs. It is empty if there is none.
    outputs: &'a str,
    command: &'a str,
    /// What the command printed, or all but the progress if no command is named.
    diagnostics: Vec<&'a str>,
}

impl<'a> FailedCommand<'a> {
    fn find(log: &'a str) -> Self {
        let mut lines = log.lines().skip_while(|line| !line.starts_with("FAILED: "));
        let Some(outputs) = lines.next() else {
            let diagnostics = log.lines().filter(|line| progress(line).is_none()).collect();
            return Self { outputs: "", command: "", diagnostics };
        };
        let command = lines.next().unwrap_or_default();
        let is_end =
            |line: &str| progress(line).is_some() || line.starts_with("ninja: build stopped");
        Self { outputs, command, diagnostics: lines.take_while(|line| !is_end(line)).collect() }
    }

    /// The lines worth showing: those from the first error on, or else the last ones.
    fn relevant_lines(&self) -> &[&'a str] {
        let lines = &self.diagnostics;
        let start = match lines.iter().position(|line| is_error(line)) {
            // A linker names the function on the line before.
            Some(first) if first > 0 && lines[first - 1].ends_with("':") => first - 1,
            Some(first) => first,
            None => lines.len().saturating_sub(MAX_LINES),
        };
        &lines[start..]
    }

    /// Whether Ninja reports that the command was killed.
    fn reports_kill(&self) -> bool {
        self.outputs.contains("[code=137]")
    }
}

/// A failure of Ninja, which ran `jobs` commands at once, each assumed to need `memory_mib`.
pub fn of_build(
    package: &Package,
    failed: &FailedStep,
    log: &Path,
    jobs: usize,
    memory_mib: u64,
) -> Problem {
    let command = FailedCommand::find(&failed.output);
    let text = command.diagnostics.join("\n");
    let name = &package.name;
    let llvm = package.toolchains().find(|toolchain| toolchain.kind == ToolchainKind::Llvm);

    let problem = if command.reports_kill() || was_killed(failed.status, &text) {
        let message = format!("a compiler was killed in {name}, probably because memory ran out");
        let help = format!(
            "{jobs} ran at once, at an assumed {memory_mib} MiB each: raise the engine's `memory`, or lower --jobs"
        );
        Problem::new(message).help(help)
    } else if reports_full_disk(&text) {
        does_not_build(package).help(DISK_FULL)
    } else if let Some(llvm) = llvm
        && package.sdk().is_none()
        && names_hip_header(&text)
    {
        does_not_build(package).help(switch_to_rocm(&llvm.name))
    } else if package.backend == Backend::Hip && compiles_hip_as_plain_cxx(&text) {
        does_not_build(package).help(
            "the project seems to expect hipcc as its C++ compiler: under the variant's `cmake.defines`, write `CMAKE_CXX_COMPILER: \"{hipcc}\"`",
        )
    } else if let Some(help) = cuda_libraries::help_if_missing(package, &text) {
        does_not_build(package).help(help)
    } else {
        compile_error(package, &command)
    };
    problem.output(excerpt(command.relevant_lines(), log))
}

/// Whether a source included HIP's header without being compiled as HIP. GCC then lacks the header,
/// and with clang the header refuses.
fn compiles_hip_as_plain_cxx(output: &str) -> bool {
    output.contains("hip/hip_runtime.h: No such file")
        || output.contains("Must define exactly one of __HIP_PLATFORM_")
}

fn does_not_build(package: &Package) -> Problem {
    Problem::new(format!("{} does not build", package.name))
}

/// Names the component and the archs that failed, as far as the output shows them.
fn compile_error(package: &Package, failed: &FailedCommand) -> Problem {
    let archs = failing_archs(package, failed);
    match (owner(package, failed.outputs), archs.as_slice()) {
        (None, []) => does_not_build(package),
        (None, archs) => {
            Problem::new(format!("{} does not compile for {}", package.name, join(archs)))
        }
        (Some(owner), []) => {
            Problem::new(format!("component `{}` of {} does not build", owner.name, package.name))
        }
        (Some(owner), archs) => {
            let entries = join(archs.iter().map(|arch| format!("{}: <reason>", arch.base())));
            // A compiler stops at the first arch that fails, so the others may be no better.
            let help = format!(
                "if only that arch is at fault, go without it: give the component `exclude: {{ {entries} }}`"
            );
            let message =
                format!("component `{}` does not compile for {}", owner.name, join(archs));
            Problem::new(message).help(help).at(owner.component.span.clone())
        }
    }
}

/// The component whose target has these outputs. Its name is the target's unless it lists some.
fn owner<'p>(package: &'p Package, outputs: &str) -> Option<&'p Decision<'p>> {
    let fold = |name: &str| name.to_lowercase().replace('_', "-");
    let parts = outputs.split(['/', '\\', ' ']);
    let stems = parts.filter_map(|part| part.strip_suffix(".dir").or(part.strip_suffix(".o")));
    let stems: Vec<String> = stems.map(fold).collect();
    package.components.iter().filter(|decision| decision.enabled).find(|decision| {
        let targets = &decision.component.cmake.targets;
        targets.iter().any(|target| stems.contains(&fold(&target.value)))
            || (targets.is_empty() && stems.contains(&fold(decision.name)))
    })
}

/// The package's archs that a compiler's errors name.
fn failing_archs<'p>(package: &'p Package, failed: &FailedCommand) -> Vec<&'p Arch> {
    let mut words = Vec::new();
    for line in failed.diagnostics.iter().skip_while(|line| !is_error(line)) {
        let is_summary = line.contains("error") && line.contains(" when compiling for ");
        if is_error(line) || is_summary {
            words.extend(line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
        }
    }
    let is_named = |arch: &&Arch| match arch {
        Arch::Amd(amd) => {
            words.contains(&amd.processor.as_str()) && failed.command.contains(&amd.processor)
        }
        // ptxas names its input, which is PTX even where machine code is made of it.
        Arch::Nvidia(nvidia) => ["sm", "compute"].iter().any(|form| {
            words.contains(&format!("{form}_{}{}", nvidia.sm, nvidia.suffix.letter()).as_str())
        }),
    };
    package.archs.iter().filter(is_named).collect()
}
