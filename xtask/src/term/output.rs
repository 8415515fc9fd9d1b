//! Prints results on stdout, and progress and warnings on stderr. A closed pipe is ignored.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;

use indicatif::MultiProgress;
use serde::Serialize;
use serde_json::{Map, Value};

use super::annotations;

/// The progress bars on the screen, which a line of text must not tear.
pub(super) static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn out(text: impl Display) {
    let text = text.to_string();
    annotations::result(&text);
    let _ = writeln!(anstream::stdout(), "{}", annotations::printable(text));
}

pub fn err(text: impl Display) {
    let text = annotations::printable(text.to_string());
    BARS.suspend(|| {
        let _ = writeln!(anstream::stderr(), "{text}");
    });
}

/// Prints a command's one JSON document, with the format's version as its first member.
pub fn json(document: &impl Serialize) -> anyhow::Result<()> {
    let mut members = Map::new();
    members.insert("schema".into(), 1.into());
    if let Value::Object(own) = serde_json::to_value(document)? {
        members.extend(own);
    }
    json_text(format!("{:#}", Value::Object(members)));
    Ok(())
}

/// Prints a JSON document that is text already.
pub fn json_text(text: String) {
    let _ = writeln!(std::io::stdout(), "{}", annotations::printable_json(text));
}

/// Prints a line of progress, as cargo does.
pub fn step(verb: &str, text: impl Display) {
    annotations::step(verb, &text.to_string());
    err(format_args!("\x1b[1;32m{verb:>12}\x1b[0m {text}"));
}

pub fn warn(text: impl Display) {
    err(format_args!("\x1b[1;33mwarning\x1b[0m: {text}"));
    annotations::warning(&text.to_string());
}
