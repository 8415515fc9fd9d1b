//! Under GitHub Actions, errors and warnings become annotations, and each command adds to the step summary.

use std::io::Write;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use anstream::adapter::strip_str;
use fatship_gpu::printable::lines;
use fatship_packaging::text::markdown;

use super::problem::{Place, Problem, Problems};

/// GitHub drops a step's summary that is over 1 MiB, and a step may run several commands.
const MAX_SECTION: usize = 32 << 10;

static ACTIVE: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true"));

/// What the command has printed so far, kept for the step's summary.
#[derive(Default)]
struct Log {
    /// Markdown list items.
    steps: String,
    results: String,
    /// The text that was printed last, which is the reason if a command reports its failure by itself.
    last: String,
}

/// The log, or `None` outside GitHub Actions.
fn log() -> Option<MutexGuard<'static, Log>> {
    static LOG: LazyLock<Mutex<Log>> = LazyLock::new(Mutex::default);
    ACTIVE.then(|| LOG.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Makes text safe for the job's log, where the runner would obey `::` or `##[` in a file's name or
/// a compiler's message.
pub fn printable(text: String) -> String {
    let Some(mut log) = log() else { return text };
    log.last = strip_str(&text).to_string();
    let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
    if !log.last.split(['\n', '\r']).any(is_command) {
        return text;
    }
    let mut quoted = String::new();
    for line in log.last.split_inclusive(['\n', '\r']) {
        if is_command(line) {
            quoted += "> ";
        }
        quoted += line;
    }
    quoted.replace("##[", "## [")
}

/// Makes JSON safe for the job's log, without changing what it parses to.
pub fn printable_json(text: String) -> String {
    if *ACTIVE { text.replace("##[", "#\\u0023[") } else { text }
}

/// Notes a command's result for the summary.
pub fn result(text: &str) {
    if let Some(mut log) = log().filter(|log| log.results.len() < MAX_SECTION) {
        log.results += &format!("{}\n", strip_str(text));
    }
}

/// Notes a line of progress for the summary.
pub fn step(verb: &str, text: &str) {
    if let Some(mut log) = log().filter(|log| log.steps.len() < MAX_SECTION) {
        log.steps +=
            &format!("- **{verb}** {}\n", markdown(truncated(&strip_str(text).to_string())));
    }
}

pub fn warning(text: &str) {
    step("Warning", text);
    if *ACTIVE {
        annotate("warning", "", text);
    }
}

/// Adds the command called `title` to the step's summary, and annotates its errors.
///
/// `problems` is the command's error, unless the command has printed that by itself.
pub fn finish(title: &str, succeeded: bool, problems: Option<&Problems>) {
    let Some(log) = log() else { return };
    let outcome = if succeeded { "done" } else { "failed" };
    let mut summary = format!("### {title}: {outcome}\n\n");
    summary += &log.steps;
    summary += &code_block(&log.results);
    if let Some(problems) = problems {
        for problem in problems.shown() {
            annotate_error(problem, problems.place_of(problem));
        }
        summary += &code_block(&strip_str(&problems.render()).to_string());
    } else if !succeeded {
        let reason = log.last.trim().trim_start_matches("error: ");
        annotate("error", "", &format!("{title} failed: {reason}"));
        if !log.results.contains(reason) {
            summary += &code_block(reason);
        }
    }
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
        // A summary is not worth failing for.
        let file = std::fs::File::options().append(true).create(true).open(path);
        let _ = file.and_then(|mut file| writeln!(file, "{summary}"));
    }
}

fn annotate_error(problem: &Problem, place: Option<Place>) {
    let mut text = problem.message.trim_end().to_owned();
    if let Some(output) = &problem.output {
        text += &format!("\n{}", strip_str(output.trim_end()));
    }
    if let Some(help) = &problem.help {
        text += &format!("\nhelp: {}", help.trim_end());
    }
    let mut properties = String::new();
    if let Some(Place { file, line, column }) = place {
        let file = in_workspace(file).unwrap_or_else(|| file.to_owned());
        let file = escape(&lines(&file)).replace(':', "%3A").replace(',', "%2C");
        properties = format!(" file={file},line={line},col={column}");
    }
    annotate("error", &properties, &text);
}

/// GitHub marks a line only in a file that is named from the repository's root.
fn in_workspace(file: &str) -> Option<String> {
    let root = dunce::canonicalize(std::env::var_os("GITHUB_WORKSPACE")?).ok()?;
    let file = dunce::canonicalize(file).ok()?;
    let relative = file.strip_prefix(root).ok()?;
    Some(relative.to_string_lossy().replace('\\', "/"))
}

/// The runner reads commands on stderr too, so stdout stays one document under `--json`.
fn annotate(level: &str, properties: &str, message: &str) {
    let message = escape(truncated(&lines(message)));
    let _ = writeln!(std::io::stderr(), "::{level}{properties}::{message}");
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn truncated(text: &str) -> &str {
    text.char_indices().nth(MAX_SECTION).map_or(text, |(end, _)| &text[..end])
}

/// A code block whose fence is longer than any run of backticks in it.
fn code_block(text: &str) -> String {
    let text = truncated(text).trim_end();
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    if text.is_empty() { String::new() } else { format!("\n{fence}\n{text}\n{fence}\n") }
}
