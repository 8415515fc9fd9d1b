//! Reads the user's text for the workflows, and refuses what could mean anything there.

use crate::matrix::syntax::{Node, Reader};

/// Whether quotes are enough to keep this text from meaning anything in a workflow.
pub fn is_quotable(text: &str) -> bool {
    let unprintable = |c: char| c.is_control() || "\u{2028}\u{2029}\u{fffe}\u{ffff}".contains(c);
    !text.contains("${{") && !text.chars().any(|c| unprintable(c) && c != '\n' && c != '\t')
}

/// Whether it starts with a letter or digit, and has only those, `-`, `_`, `.` and any of `more`.
pub fn is_word(text: &str, more: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c) || more.contains(c))
}

impl Reader<'_> {
    pub(super) fn word(&mut self, node: &Node, more: &str, help: &str) -> Option<String> {
        if !is_word(node.text(), more) {
            self.refuse(
                node,
                format!("`{}` is not a name that a workflow can use", node.text()),
                help,
            );
            return None;
        }
        Some(node.text().to_owned())
    }

    pub(super) fn quotable(&mut self, node: &Node) -> Option<String> {
        let (message, help) = match node.text() {
            text if text.trim().is_empty() => ("this is empty", "fill it in, or remove it"),
            text if text.contains("${{") => (
                "GitHub would expand the `${{` in this text",
                "use a variable such as $GITHUB_SHA, or move the text into a script",
            ),
            text if !is_quotable(text) => ("this text has a control character", "remove it"),
            text => return Some(text.to_owned()),
        };
        self.refuse(node, message, help);
        None
    }

    pub(super) fn cargo_name(&mut self, node: &Node) -> Option<String> {
        self.word(node, "", "write the name as Cargo.toml has it")
    }
}
