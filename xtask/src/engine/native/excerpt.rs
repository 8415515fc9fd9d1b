//! The lines of a failed build's output that an error shows.

use std::path::Path;

pub const MAX_LINES: usize = 16;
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

/// Whether a line is a compiler's or a linker's error.
pub fn is_error(line: &str) -> bool {
    !line.contains("warning:") && ERROR_WORDS.iter().any(|words| line.contains(words))
}

/// The first of these lines, and where the rest are.
pub fn excerpt(lines: &[&str], log: &Path) -> String {
    let cut = |line: &&str| match line.char_indices().nth(MAX_WIDTH) {
        Some((end, _)) => format!("{}…\n", &line[..end]),
        None => format!("{line}\n"),
    };
    let shown: String = lines.iter().take(MAX_LINES).map(cut).collect();
    format!("{shown}the whole log is {}", log.display())
}
