//! What the user should check after `init`.

use super::dry_run::UNKNOWN;
use crate::term::printable::is_unsafe;

/// The notes in the order in which they were added, each once.
#[derive(Default)]
pub struct Notes(Vec<String>);

impl Notes {
    /// Adds a note unless it is there already. Control characters are removed, since a note may
    /// quote the project's own text.
    pub fn add(&mut self, note: impl AsRef<str>) {
        let note = one_line(&note.as_ref().replace(UNKNOWN, "…"));
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    pub fn into_list(self) -> Vec<String> {
        self.0
    }
}

/// The start of a project's own message.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 100;
    text.trim().lines().next().unwrap_or_default().chars().take(LONGEST).collect()
}

/// Text without what would end a line, or change how a terminal shows the rest of it.
pub fn one_line(text: &str) -> String {
    text.replace(is_unsafe, " ")
}
