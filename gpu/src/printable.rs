//! Makes text from a file or a server safe to show. Each program calls it where its text leaves.

use std::fmt::Write;

/// Whether a character controls a terminal, or reorders or breaks the line around it.
pub fn is_unsafe(c: char) -> bool {
    let is_bidi_mark = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}');
    let is_bidi_control = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_separator = matches!(c, '\u{2028}' | '\u{2029}');
    c.is_control() || is_bidi_mark || is_bidi_control || is_separator
}

/// The text on one line, with each unsafe character written as an escape such as `\u{1b}`.
pub fn line(text: &str) -> String {
    escaped(text, &[])
}

/// Like [`line()`], but line ends and tabs stay.
pub fn lines(text: &str) -> String {
    escaped(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

fn escaped(text: &str, kept: &[char]) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) && !kept.contains(&c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// JSON that parses to the same value, with each unsafe character written as a `\u` escape.
///
/// JSON itself escapes only the characters below the space, and terminals obey others too.
pub fn json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c >= ' ' && is_unsafe(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}
