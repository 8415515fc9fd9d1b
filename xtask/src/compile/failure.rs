//! Reports compilers' warnings and errors once for each source, and not once for each arch.

use std::mem::discriminant;
use std::process::ExitStatus;

use anstream::adapter::strip_str;
use fatship_gpu::{Arch, join};

use super::diagnose::{names_hip_header, reports_full_disk, switch_to_rocm, was_killed};
use super::recipe::Unit;
use crate::matrix::ToolchainKind;
use crate::term;
use crate::term::Problem;

const MAX_LINES: usize = 60;

/// How a compiler failed.
#[derive(PartialEq)]
pub enum Failure {
    /// It reported an error.
    Refused(String),
    /// The system killed it or one of its programs, after it had printed this.
    Killed(String),
    /// It reported success, but its output is wrong. The text says what it made.
    WrongOutput(String),
}

impl Failure {
    pub fn of(status: ExitStatus, output: String) -> Self {
        if was_killed(status, &output) {
            Self::Killed(output)
        } else if output.trim().is_empty() {
            Self::Refused(format!("the compiler printed nothing ({status})"))
        } else {
            Self::Refused(output)
        }
    }
}

/// Removes the Python traceback that Debian's hipcc prints on every PC that has no AMD GPU.
fn without_traceback(output: &str) -> String {
    match output.split_once("Traceback (most recent call last):\n") {
        Some((before, rest)) if rest.contains("rocm_agent_enumerator") => {
            let after = rest.lines().skip_while(|line| line.starts_with(' ')).skip(1);
            format!("{before}{}", after.collect::<Vec<_>>().join("\n"))
        }
        _ => output.to_owned(),
    }
}

/// The start of a compiler's output, without the lines that only count each arch's messages.
fn excerpt(output: &str) -> String {
    let output = without_traceback(&strip_str(output).to_string());
    let lines = output.lines().filter(|line| !line.contains(" generated when compiling for "));
    let mut lines: Vec<&str> = lines.take(MAX_LINES + 1).collect();
    if let Some(last) = lines.get_mut(MAX_LINES) {
        *last = "…";
    }
    lines.join("\n").trim().to_owned()
}

/// Groups the units' results by component and source.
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
            .map(|(unit, output)| (unit, excerpt(output)))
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

/// One problem for each source that failed.
///
/// `compiles_elsewhere` says whether a unit's source has compiled for another arch.
pub fn problems(
    failures: &[(&Unit, Failure)],
    workers: usize,
    compiles_elsewhere: impl Fn(&Unit) -> bool,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for group in by_source(failures) {
        // The first failure of a source stands for all those of its kind.
        let (unit, failure) = group[0];
        let alike = group.iter().filter(|(_, other)| discriminant(other) == discriminant(failure));
        let archs: Vec<&Arch> = alike.map(|(unit, _)| unit.arch).collect();
        let what = format!("{} of component `{}`", unit.source, unit.component.name);
        problems.push(match failure {
            Failure::Killed(output) => {
                let archs = join(&archs);
                let mib = unit.component.memory_mib;
                let message = format!("the compiler was killed on {what} for {archs}, probably because memory ran out");
                let help = format!("{workers} ran at once, at an assumed {mib} MiB each: raise the component's `memory`, or lower --jobs");
                let output = Some(excerpt(output)).filter(|text| !text.is_empty());
                Problem { output, ..Problem::new(message).help(help) }
            }
            Failure::WrongOutput(made) => {
                let message = format!("{} reported success on {what} for {}, but made {made}", unit.compiler, unit.arch);
                Problem::new(message).help("check the flags, and any wrapper around the compiler")
            }
            Failure::Refused(output) => {
                let message = format!("{what} does not compile for {}", join(&archs));
                let help = help_for_error(unit, output, &archs, compiles_elsewhere(unit));
                Problem { help, ..Problem::new(message).output(excerpt(output)) }
            }
        });
    }
    problems
}

/// The likely fix for an error that the compiler reported for `archs`.
fn help_for_error(
    unit: &Unit,
    output: &str,
    archs: &[&Arch],
    compiles_elsewhere: bool,
) -> Option<String> {
    if unit.compiler.kind == ToolchainKind::Llvm && names_hip_header(output) {
        Some(switch_to_rocm(unit.toolchain))
    } else if reports_full_disk(output) {
        Some(term::DISK_FULL.into())
    } else if compiles_elsewhere {
        let entries = join(archs.iter().map(|arch| format!("{arch}: <reason>")));
        Some(format!(
            "it compiles for other archs; to go without it, give the component `exclude: {{ {entries} }}`"
        ))
    } else {
        None
    }
}
