//! Recognises the usual causes of a failed compile, whether fatship or an engine's build ran it.

use std::process::ExitStatus;

/// Whether the system killed a compiler or one of its programs, or one ran out of memory.
pub fn was_killed(status: ExitStatus, output: &str) -> bool {
    const SIGKILL: i32 = 9;
    #[cfg(unix)]
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    #[cfg(not(unix))]
    let signal = None;
    // A driver, or the shell that it uses, reports its child's death in words or in its status.
    let reported = output.lines().any(reports_kill);
    signal == Some(SIGKILL) || status.code() == Some(128 + SIGKILL) || reported
}

/// Whether a line is a program's own report of a kill, or of having no more memory.
///
/// The same words in a diagnostic, or in the source that it quotes, are the user's.
fn reports_kill(line: &str) -> bool {
    const REPORTS: [&str; 4] = [
        "error: unable to execute command: Killed",
        "fatal error: Killed signal",
        "internal compiler error: Killed",
        "out of memory",
    ];
    let Some((speaker, report)) = line.split_once(": ") else { return line == "Killed" };
    match speaker.trim_end() {
        "nvcc error" => report.contains("died due to signal 9"),
        "LLVM ERROR" | "Catastrophic error" => report.starts_with("out of memory"),
        program => is_program(program) && REPORTS.iter().any(|start| report.starts_with(start)),
    }
}

/// Whether a text is a program's name or path, and not a place such as `a.hip:3:1` or `a.cu(3)`.
fn is_program(text: &str) -> bool {
    text.chars().all(|c| c.is_alphanumeric() || "+-_./".contains(c))
}

/// Whether a compiler could not write for lack of space. A line of source that it quotes is indented.
pub fn reports_full_disk(output: &str) -> bool {
    output
        .lines()
        .any(|line| line.contains("No space left on device") && !line.starts_with([' ', '\t']))
}

/// Whether a compiler missed one of ROCm's headers, or failed in a copy that the system has.
pub fn names_hip_header(output: &str) -> bool {
    const STARTS: [&str; 3] = ["hip", "roc", "ck/"];
    let is_missing = |line: &str| {
        let names_header = STARTS.iter().any(|start| line.contains(&format!("'{start}")));
        line.ends_with("file not found") && names_header
    };
    output.lines().any(|line| is_missing(line) || line.contains("/include/hip/"))
}

/// The fix for a toolchain of kind `llvm` that is given such a header.
pub fn switch_to_rocm(toolchain: &str) -> String {
    format!(
        "`kind: llvm` has no HIP headers: under `toolchains`, write `{toolchain}: {{ kind: rocm }}`, which installs itself"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_programs_own_words_report_a_kill() {
        for line in [
            "clang++: error: unable to execute command: Killed",
            "x86_64-conda-linux-gnu-g++: fatal error: Killed signal terminated program cc1plus",
            "cc1plus: out of memory allocating 65536 bytes after a total of 3161886720 bytes",
            "nvcc error   : 'cicc' died due to signal 9 (Kill signal)",
            "LLVM ERROR: out of memory",
            "Killed",
        ] {
            assert!(reports_kill(line), "{line}");
        }
        for line in [
            r#"    3 |   puts("out of memory")"#,
            r#"    3 | // clang: error: unable to execute command: Killed"#,
            r#"  puts("g++: fatal error: Killed signal");"#,
            "k/a.hip:3:2: error: out of memory",
            "k/a.cu(3): error: died due to signal 9",
            "k/a.hip:3:1: warning: signal 9 cannot be caught",
            "  Killed",
        ] {
            assert!(!reports_kill(line), "{line}");
        }
    }

    #[test]
    fn a_quoted_line_of_source_does_not_report_a_full_disk() {
        assert!(reports_full_disk("error: IO failure on output stream: No space left on device"));
        assert!(!reports_full_disk(
            "a.hip:3:1: error: no\n    3 | puts(\"No space left on device\")"
        ));
    }
}
