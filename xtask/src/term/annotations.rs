//! Under GitHub Actions, errors and warnings become annotations, and each command adds to the step summary.

use std::io::Write;
use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use anstream::adapter::strip_str;
use fatship_packaging::text::markdown;

use super::problem::{Place, Problem, Problems};

/// GitHub drops a step's summary that is over 1 MiB, and a step may run several commands.
const MAX_SECTION: usize = 32 << 10;

static ACTIVE: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("GITHUB_ACTIONS").is_some_and(|v| v == "true"));

#[derive(Default)]
struct Log {
    /// Markdown list items.
    steps: String,
    results: String,
    /// What was last said, which is the reason if a command reports its failure by itself.
    last: String,
}

fn log() -> Option<MutexGuard<'static, Log>> {
    static LOG: LazyLock<Mutex<Log>> = LazyLock::new(Mutex::default);
    ACTIVE.then(|| LOG.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Text for the job's log. A file's name or a compiler's message in it cannot command the runner.
pub fn printable(text: String) -> String {
    let Some(mut log) = log() else { return text };
    log.last = strip_str(&text).to_string();
    let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
    if !log.last.split(['\n', '\r']).any(is_command) {
        return text;
    }
    let lines = log.last.split_inclusive(['\n', '\r']);
    let quoted = lines.map(|line| format!("{}{line}", if is_command(line) { "> " } else { "" }));
    quoted.collect::<String>().replace("##[", "## [")
}

/// The same for JSON, whose meaning stays.
pub fn printable_json(text: String) -> String {
    if *ACTIVE { text.replace("##[", "#\\u0023[") } else { text }
}

pub fn result(text: &str) {
    if let Some(mut log) = log().filter(|log| log.results.len() < MAX_SECTION) {
        log.results += &format!("{}\n", strip_str(text));
    }
}

pub fn step(verb: &str, text: &str) {
    if let Some(mut log) = log().filter(|log| log.steps.len() < MAX_SECTION) {
        log.steps += &format!("- **{verb}** {}\n", markdown(cut(&strip_str(text).to_string())));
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
    summary += &code(&log.results);
    if let Some(problems) = problems {
        for problem in problems.shown() {
            annotate_error(problem, problems.place_of(problem));
        }
        summary += &code(&strip_str(&problems.render()).to_string());
    } else if !succeeded {
        let reason = log.last.trim().trim_start_matches("error: ");
        annotate("error", "", &format!("{title} failed: {reason}"));
        if !log.results.contains(reason) {
            summary += &code(reason);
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
        text += &format!("\n{}", output.trim_end());
    }
    if let Some(help) = &problem.help {
        text += &format!("\nhelp: {}", help.trim_end());
    }
    let mut properties = String::new();
    if let Some(Place { file, line, column }) = place {
        let file = escape(&in_workspace(file)).replace(':', "%3A").replace(',', "%2C");
        properties = format!(" file={file},line={line},col={column}");
    }
    annotate("error", &properties, &text);
}

/// GitHub marks a line only in a file that is named from the repository's root.
fn in_workspace(file: &str) -> String {
    let inner = std::env::var_os("GITHUB_WORKSPACE").and_then(|root| {
        let (file, root) = (dunce::canonicalize(file).ok()?, dunce::canonicalize(root).ok()?);
        file.strip_prefix(root).ok().map(Path::to_owned)
    });
    inner.map_or_else(|| file.to_owned(), |path| path.to_string_lossy().replace('\\', "/"))
}

/// The runner reads commands on stderr too, so stdout stays one document under `--json`.
fn annotate(level: &str, properties: &str, message: &str) {
    let message = escape(cut(&strip_str(message).to_string()));
    let _ = writeln!(std::io::stderr(), "::{level}{properties}::{message}");
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn cut(text: &str) -> &str {
    text.char_indices().nth(MAX_SECTION).map_or(text, |(end, _)| &text[..end])
}

/// A code block whose fence is longer than any run of backticks in it.
fn code(text: &str) -> String {
    let text = cut(text).trim_end();
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    if text.is_empty() { String::new() } else { format!("\n{fence}\n{text}\n{fence}\n") }
}
