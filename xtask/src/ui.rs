//! All printing: results on stdout; progress and warnings on stderr. A closed pipe is ignored.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::actions;

/// Work that ends sooner than this gets no line of progress in a log.
const FIRST_LINE: Duration = Duration::from_secs(10);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn out(text: impl Display) {
    let text = text.to_string();
    actions::result(&text);
    let _ = writeln!(anstream::stdout(), "{}", actions::printable(text));
}

pub fn err(text: impl Display) {
    let text = actions::printable(text.to_string());
    BARS.suspend(|| {
        let _ = writeln!(anstream::stderr(), "{text}");
    });
}

/// Prints a command's one JSON document.
pub fn json(document: &impl Serialize) -> anyhow::Result<()> {
    let mut all = serde_json::json!({ "schema": 1 });
    if let (Some(all), serde_json::Value::Object(members)) =
        (all.as_object_mut(), serde_json::to_value(document)?)
    {
        all.extend(members);
    }
    json_text(format!("{all:#}"));
    Ok(())
}

/// The same, for a document that is text already.
pub fn json_text(text: String) {
    let _ = writeln!(std::io::stdout(), "{}", actions::printable_json(text));
}

/// A line of progress, in cargo's manner.
pub fn step(verb: &str, text: impl Display) {
    actions::step(verb, &text.to_string());
    err(format_args!("\x1b[1;32m{verb:>12}\x1b[0m {text}"));
}

pub fn warn(text: impl Display) {
    err(format_args!("\x1b[1;33mwarning\x1b[0m: {text}"));
    actions::warning(&text.to_string());
}

/// Progress that goes when dropped. `counts` is an indicatif template.
pub fn bar(verb: &'static str, total: u64, counts: &str) -> ProgressBar {
    show(ProgressBar::new(total), verb, &format!("[{{bar:28}}] {counts} {{wide_msg}}"))
}

/// The same for work of unknown length.
pub fn busy(verb: &'static str, what: impl Display) -> ProgressBar {
    show(ProgressBar::no_length().with_message(what.to_string()), verb, "{elapsed} {wide_msg}")
}

/// A terminal gets a bar, and a log a plain line now and then.
fn show(bar: ProgressBar, verb: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{prefix:>12.cyan.bold}} {template}"));
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar =
        BARS.add(bar.with_style(style).with_prefix(verb).with_finish(ProgressFinish::AndClear));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(500));
        return bar;
    }
    let weak = bar.downgrade();
    std::thread::spawn(move || {
        let mut wait = FIRST_LINE;
        loop {
            std::thread::sleep(wait);
            let Some(bar) = weak.upgrade().filter(|bar| !bar.is_finished()) else { return };
            let done = bar.length().and_then(|total| (bar.position() * 100).checked_div(total));
            let done = done.map(|percent| format!(", {percent}% done")).unwrap_or_default();
            let line = format!("{verb:>12} {} s{done}: {}", bar.elapsed().as_secs(), bar.message());
            err(line.trim_end_matches([':', ' ']));
            wait = (wait * 2).min(Duration::from_secs(60));
        }
    });
    bar
}

/// `1 unit`, `2 units`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Rows as aligned columns.
pub fn table(indent: &str, rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        let padded = rows.iter().filter(|row| column + 1 < row.len());
        padded.map(|row| row[column].chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        format!("{indent}{}", cells.collect::<String>()).trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The size of a download.
pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1_000_000))
}
