//! Finds the first real error in a failed step's output, and whose it is.

use std::path::Path;

use fatship_gpu::{Arch, join};

use super::log::{Failed, progress};
use crate::compile::failure::{Failure, names_hip_header, switch_to_rocm};
use crate::matrix::ToolchainKind;
use crate::plan::{Decision, Package};
use crate::term::{DISK_FULL, Problem};

const MAX_LINES: usize = 16;
/// A template's error can fill a screen with one line.
const MAX_WIDTH: usize = 400;
const ERROR_WORDS: [&str; 7] = [
    "error:",
    "error :",
    ": error ",
    "error   :",
    "fatal   :",
    "undefined reference",
    "multiple definition",
];

/// A failure of CMake itself, which was to `verb` the package.
pub fn of_cmake(verb: &str, package: &Package, failed: &Failed, log: &Path) -> Problem {
    let lines: Vec<&str> = failed.output.lines().filter(|line| !line.trim().is_empty()).collect();
    let start = lines.iter().position(|line| line.starts_with("CMake Error"));
    let shown = match start {
        Some(start) => {
            let body = lines[start + 1..].iter().take_while(|line| line.starts_with(' '));
            let body: Vec<&str> = body.copied().collect();
            // A compiler that fails CMake's test has its say after a page of command lines.
            let reason = body.iter().skip(MAX_LINES / 2).filter(|line| is_error(line));
            let shown = [&lines[start]].into_iter().chain(body.iter().take(MAX_LINES / 2));
            shown.chain(reason).copied().collect()
        }
        None => lines[lines.len().saturating_sub(MAX_LINES)..].to_vec(),
    };
    Problem::new(format!("CMake cannot {verb} {}", package.name)).output(excerpt(&shown, log))
}

/// A failure of Ninja, which ran `jobs` at once and took each for `memory_mib`.
pub fn of_build(
    package: &Package,
    failed: &Failed,
    log: &Path,
    (jobs, memory_mib): (usize, u64),
) -> Problem {
    let mut lines = failed.output.lines().skip_while(|line| !line.starts_with("FAILED: "));
    let (outputs, command) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let ends = |line: &str| progress(line).is_some() || line.starts_with("ninja: build stopped");
    let mut diagnostics: Vec<&str> = lines.take_while(|line| !ends(line)).collect();
    if outputs.is_empty() {
        diagnostics = failed.output.lines().filter(|line| progress(line).is_none()).collect();
    }
    let text = diagnostics.join("\n");
    let first = diagnostics.iter().position(|line| is_error(line));
    // A linker names the function on the line before.
    let start = first.map_or(diagnostics.len().saturating_sub(MAX_LINES), |first| {
        first - usize::from(first > 0 && diagnostics[first - 1].ends_with("':"))
    });
    let output = excerpt(&diagnostics[start..], log);

    let killed = outputs.contains("[code=137]")
        || diagnostics.iter().any(|line| line.trim() == "Killed" || line.contains("Killed signal"));
    if killed || Failure::of(failed.status, text.clone()) == Failure::Killed {
        let name = &package.name;
        return Problem::new(format!("a compiler was killed in {name}, probably because memory ran out"))
            .output(output)
            .help(format!("{jobs} ran at once, at an assumed {memory_mib} MiB each: raise the engine's `memory`, or lower --jobs"));
    }
    if text.contains("No space left") {
        let problem = Problem::new(format!("{} does not build", package.name)).output(output);
        return problem.help(DISK_FULL);
    }

    let bare = package.toolchains().find(|toolchain| toolchain.kind == ToolchainKind::Llvm);
    if let Some(bare) = bare.filter(|_| package.sdk().is_none() && names_hip_header(&text)) {
        let problem = Problem::new(format!("{} does not build", package.name)).output(output);
        return problem.help(switch_to_rocm(&bare.name));
    }

    let archs = blamed(package, &diagnostics[first.unwrap_or(diagnostics.len())..], command);
    let of = |archs: &[&Arch]| format!("does not compile for {}", join(archs));
    let problem = match (owner(package, outputs), archs.as_slice()) {
        (None, []) => Problem::new(format!("{} does not build", package.name)),
        (None, archs) => Problem::new(format!("{} {}", package.name, of(archs))),
        (Some(owner), []) => {
            Problem::new(format!("component `{}` of {} does not build", owner.name, package.name))
        }
        (Some(owner), archs) => {
            let entries = join(archs.iter().map(|arch| format!("{}: <reason>", arch.base())));
            // A compiler stops at the first arch that fails, so the others may be no better.
            let help = format!(
                "if only that arch is at fault, go without it: give the component `exclude: {{ {entries} }}`"
            );
            let message = format!("component `{}` {}", owner.name, of(archs));
            Problem::new(message).help(help).at(owner.component.span.clone())
        }
    };
    problem.output(output)
}

fn is_error(line: &str) -> bool {
    !line.contains("warning:") && ERROR_WORDS.iter().any(|words| line.contains(words))
}

fn excerpt(lines: &[&str], log: &Path) -> String {
    let cut = |line: &&str| match line.char_indices().nth(MAX_WIDTH) {
        Some((end, _)) => format!("{}…\n", &line[..end]),
        None => format!("{line}\n"),
    };
    let shown: String = lines.iter().take(MAX_LINES).map(cut).collect();
    format!("{shown}the whole log is {}", log.display())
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
fn blamed<'p>(package: &'p Package, errors: &[&str], command: &str) -> Vec<&'p Arch> {
    let telling = errors.iter().filter(|line| {
        is_error(line) || (line.contains("error") && line.contains(" when compiling for "))
    });
    let words =
        telling.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)));
    let words: Vec<&str> = words.collect();
    let is_named = |arch: &&Arch| match arch {
        Arch::Amd(amd) => {
            words.contains(&amd.processor.as_str()) && command.contains(&amd.processor)
        }
        // ptxas names its input, which is PTX even where machine code is made of it.
        Arch::Nvidia(nvidia) => ["sm", "compute"].iter().any(|form| {
            words.contains(&format!("{form}_{}{}", nvidia.sm, nvidia.suffix.letter()).as_str())
        }),
    };
    package.archs.iter().filter(is_named).collect()
}
