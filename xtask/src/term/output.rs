//! Prints results on stdout, and progress and warnings on stderr. Nothing unsafe gets past here.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::Context;
use fatship_gpu::printable;
use indicatif::MultiProgress;
use serde::Serialize;
use serde_json::{Map, Value};

use super::annotations;
use super::printable::Styled;

/// The progress bars on the screen, which a line of text must not tear.
pub(super) static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The first write to stdout that failed.
static FAILURE: Mutex<Option<io::Error>> = Mutex::new(None);

pub fn out(text: impl Into<Styled>) {
    let Styled(text) = text.into();
    annotations::result(&text);
    note_write(writeln!(anstream::stdout(), "{}", annotations::printable(text)));
}

/// Keeps the failure of a write to stdout for [`check_written`].
fn note_write(result: io::Result<()>) {
    // A closed pipe is no failure: a reader such as `head` has seen all that it wants.
    if let Err(error) = result
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        FAILURE.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    }
}

/// Fails if any of the command's result could not be written.
pub fn check_written() -> anyhow::Result<()> {
    note_write(io::stdout().flush());
    match FAILURE.lock().unwrap_or_else(PoisonError::into_inner).take() {
        Some(error) => Err(error).context("cannot write to stdout"),
        None => Ok(()),
    }
}

pub fn err(text: impl Into<Styled>) {
    let text = annotations::printable(text.into().0);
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
    let text = annotations::printable_json(printable::json(&text));
    note_write(writeln!(io::stdout(), "{text}"));
}

/// Prints a line of progress, as cargo does.
pub fn step(verb: &str, text: impl Display) {
    let Styled(text) = text.into();
    annotations::step(verb, &text);
    err(Styled(format!("\x1b[1;32m{verb:>12}\x1b[0m {text}")));
}

pub fn warn(text: impl Display) {
    let Styled(text) = text.into();
    err(Styled(format!("\x1b[1;33mwarning\x1b[0m: {text}")));
    annotations::warning(&text);
}
