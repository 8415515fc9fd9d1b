//! All printing: results on stdout; progress and warnings on stderr. A closed pipe is ignored.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::actions;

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
    let _ = writeln!(std::io::stdout(), "{}", actions::printable_json(format!("{all:#}")));
    Ok(())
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

/// A bar that shows on a terminal only, and goes when dropped. `counts` is an indicatif template.
pub fn bar(verb: &'static str, total: u64, counts: &str) -> ProgressBar {
    let template = format!("{{prefix:>12.cyan.bold}} [{{bar:28}}] {counts} {{wide_msg}}");
    let style =
        ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(total).with_style(style.progress_chars("=> ")).with_prefix(verb);
    BARS.add(bar.with_finish(ProgressFinish::AndClear))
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
