//! Makes text from an untrusted file safe to print, and keeps fatship's own colours apart from it.

use std::fmt::Display;
use std::ops::Deref;

use fatship_gpu::printable::lines;
pub use fatship_gpu::printable::{is_unsafe, line as printable};

const BOLD: &str = "\x1b[1m";
const RESET: &str = "\x1b[0m";

/// Text whose only escape codes are fatship's own. Nothing else can be printed.
///
/// Any other text becomes this by having its unsafe characters escaped.
pub struct Styled(pub(super) String);

impl Styled {
    /// Keeps the style of each line that is bold as a whole, and of nothing else.
    pub fn with_bold_lines(text: &str) -> Self {
        let safe_line =
            |line: &str| match line.strip_prefix(BOLD).and_then(|rest| rest.strip_suffix(RESET)) {
                Some(title) => format!("{BOLD}{}{RESET}", lines(title)),
                None => lines(line),
            };
        Self(text.lines().map(safe_line).collect::<Vec<_>>().join("\n"))
    }
}

impl<T: Display> From<T> for Styled {
    fn from(text: T) -> Self {
        Self(lines(&text.to_string()))
    }
}

impl Deref for Styled {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
