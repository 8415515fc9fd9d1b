//! Progress bars. A log that is not a terminal gets a plain line now and then.

use std::fmt::Display;
use std::ops::Deref;
use std::time::Duration;

use fatship_gpu::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};

use super::output::{BARS, err};

/// Work that ends sooner than this gets no line of progress in a log.
const FIRST_LINE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// A bar that disappears when it is dropped. Its message is made safe to print.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn set_message(&self, message: impl Display) {
        self.0.set_message(printable::line(&message.to_string()));
    }
}

impl Deref for Bar {
    type Target = ProgressBar;

    fn deref(&self) -> &ProgressBar {
        &self.0
    }
}

/// A bar for work of known length. `counts` is an indicatif template.
pub fn bar(verb: &'static str, total: u64, counts: &str) -> Bar {
    show(ProgressBar::new(total), verb, &format!("[{{bar:28}}] {counts} {{wide_msg}}"))
}

/// A bar that counts the bytes of a download.
pub fn download_bar(bytes: u64) -> Bar {
    bar("Downloading", bytes, "{decimal_bytes}/{decimal_total_bytes}")
}

/// A timer for work of unknown length.
pub fn busy(verb: &'static str, what: impl Display) -> Bar {
    let message = printable::line(&what.to_string());
    show(ProgressBar::no_length().with_message(message), verb, "{elapsed} {wide_msg}")
}

fn show(bar: ProgressBar, verb: &'static str, template: &str) -> Bar {
    let style = ProgressStyle::with_template(&format!("{{prefix:>12.cyan.bold}} {template}"));
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let bar = bar.with_style(style).with_prefix(verb).with_finish(ProgressFinish::AndClear);
    let bar = BARS.add(bar);
    if bar.is_hidden() {
        let weak = bar.downgrade();
        std::thread::spawn(move || log_until_finished(verb, &weak));
    } else {
        bar.enable_steady_tick(Duration::from_millis(500));
    }
    Bar(bar)
}

fn log_until_finished(verb: &str, bar: &WeakProgressBar) {
    let mut pause = FIRST_LINE;
    loop {
        std::thread::sleep(pause);
        let Some(bar) = bar.upgrade().filter(|bar| !bar.is_finished()) else { return };
        let percent = bar.length().and_then(|total| (bar.position() * 100).checked_div(total));
        let done = percent.map(|percent| format!(", {percent}% done")).unwrap_or_default();
        let line = format!("{verb:>12} {} s{done}: {}", bar.elapsed().as_secs(), bar.message());
        err(line.trim_end_matches([':', ' ']));
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bars_message_controls_no_terminal() {
        let bar = busy("Reading", "a\x1b[2J");
        assert_eq!(bar.message(), r"a\u{1b}[2J");
        bar.set_message("b\x1b[2J");
        assert_eq!(bar.message(), r"b\u{1b}[2J");
    }
}
