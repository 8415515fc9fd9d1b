//! What compilers said, told once and not once for each arch.

use std::process::ExitStatus;

use fatship_gpu::join;

use super::recipe::Unit;
use crate::matrix::ToolchainKind;
use crate::term;
use crate::term::Problem;

const MAX_LINES: usize = 60;

#[derive(PartialEq)]
pub enum Failure {
    /// It reported an error.
    Refused(String),
    /// The system killed it or one of its programs.
    Killed,
    /// It reported success and made this.
    WrongOutput(String),
}

impl Failure {
    pub fn of(status: ExitStatus, output: String) -> Self {
        const SIGKILL: i32 = 9;
        #[cfg(unix)]
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        #[cfg(not(unix))]
        let signal = None;
        // A driver, or the shell that it uses, reports its child's death in words or in its status.
        let reported = ["command: Killed", "signal 9", "out of memory"]
            .iter()
            .any(|words| output.contains(words));
        if signal == Some(SIGKILL) || status.code() == Some(128 + SIGKILL) || reported {
            Self::Killed
        } else if output.trim().is_empty() {
            Self::Refused(format!("the compiler printed nothing ({status})"))
        } else {
            Self::Refused(output)
        }
    }
}

/// Whether a compiler missed one of ROCm's headers, or failed in a copy that the system has.
pub fn names_hip_header(output: &str) -> bool {
    const STARTS: [&str; 3] = ["hip", "roc", "ck/"];
    let is_missing = |line: &str| {
        line.ends_with("file not found") && STARTS.iter().any(|s| line.contains(&format!("'{s}")))
    };
    output.lines().any(|line| is_missing(line) || line.contains("/include/hip/"))
}

/// The fix for a toolchain of kind `llvm` that is given such a header.
pub fn switch_to_rocm(toolchain: &str) -> String {
    format!(
        "`kind: llvm` has no HIP headers: under `toolchains`, write `{toolchain}: {{ kind: rocm }}`, which installs itself"
    )
}

/// A compiler's output without what differs from arch to arch and says nothing.
fn essence(output: &str) -> String {
    // Debian's hipcc prints a Python traceback on every PC that has no AMD GPU.
    let output = match output.split_once("Traceback (most recent call last):\n") {
        Some((before, rest)) if rest.contains("rocm_agent_enumerator") => {
            let after = rest.lines().skip_while(|line| line.starts_with(' ')).skip(1);
            format!("{before}{}", after.collect::<Vec<_>>().join("\n"))
        }
        _ => output.to_owned(),
    };
    let lines = output.lines().filter(|line| !line.contains(" generated when compiling for "));
    let mut lines: Vec<&str> = lines.take(MAX_LINES + 1).collect();
    if let Some(last) = lines.get_mut(MAX_LINES) {
        *last = "…";
    }
    lines.join("\n").trim().to_owned()
}

fn by_source<'a, T>(results: &'a [(&'a Unit<'a>, T)]) -> Vec<Vec<&'a (&'a Unit<'a>, T)>> {
    let source = |(unit, _): &&(&'a Unit, T)| (&unit.component.name, unit.source);
    let mut results: Vec<_> = results.iter().collect();
    results.sort_by_key(source);
    results.chunk_by(|a, b| source(a) == source(b)).map(<[_]>::to_vec).collect()
}

/// Prints each source's warnings, those of the first arch that has any.
pub fn warn(outputs: &[(&Unit, String)]) {
    for group in by_source(outputs) {
        let diagnostics: Vec<_> = group
            .iter()
            .map(|(unit, output)| (unit, essence(output)))
            .filter(|(_, text)| !text.is_empty())
            .collect();
        if let Some((unit, text)) = diagnostics.first() {
            let archs = join(diagnostics.iter().map(|(unit, _)| unit.arch));
            term::warn(format_args!(
                "{} of component `{}`, for {archs}:\n{text}",
                unit.source, unit.component.name
            ));
        }
    }
}

/// One problem for each source. `built` says whether the unit's source compiled for another arch.
pub fn problems(
    failures: &[(&Unit, Failure)],
    workers: usize,
    built: impl Fn(&Unit) -> bool,
) -> Vec<Problem> {
    let problem = |group: Vec<&(&Unit, Failure)>| {
        let (unit, failure) = group[0];
        let alike = group
            .iter()
            .filter(|(_, other)| std::mem::discriminant(other) == std::mem::discriminant(failure));
        let archs: Vec<_> = alike.map(|(unit, _)| unit.arch).collect();
        let what = format!("{} of component `{}`", unit.source, unit.component.name);
        match failure {
            Failure::Killed => {
                let mib = unit.component.memory_mib;
                Problem::new(format!("the compiler was killed on {what} for {}, probably because memory ran out", join(&archs)))
                    .help(format!("{workers} ran at once, at an assumed {mib} MiB each: raise the component's `memory`, or lower --jobs"))
            }
            Failure::WrongOutput(made) => Problem::new(format!(
                "{} reported success on {what} for {}, but made {made}",
                unit.compiler, unit.arch
            ))
            .help("check the flags, and any wrapper around the compiler"),
            Failure::Refused(output) => {
                let problem = Problem::new(format!("{what} does not compile for {}", join(&archs)))
                    .output(essence(output));
                if unit.compiler.kind == ToolchainKind::Llvm && names_hip_header(output) {
                    return problem.help(switch_to_rocm(unit.toolchain));
                }
                let entries = join(archs.iter().map(|arch| format!("{arch}: <reason>")));
                match output.contains("No space left") {
                    true => problem.help(term::DISK_FULL),
                    false if built(unit) => problem.help(format!(
                        "it compiles for other archs; to go without it, give the component `exclude: {{ {entries} }}`"
                    )),
                    false => problem,
                }
            }
        }
    };
    by_source(failures).into_iter().map(problem).collect()
}
