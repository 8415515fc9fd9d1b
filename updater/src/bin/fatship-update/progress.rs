//! Shows progress on stderr, without colour: one moving line on a terminal, or else plain lines.

use std::time::Duration;

use fatship_updater::{Event, cli};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const SPINNER: &str = "{spinner} {wide_msg}";
const BAR: &str = "[{bar:28}] {msg}, {decimal_bytes_per_sec}, {eta} left";

/// Runs `work` and shows its events. The moving line is cleared at the end.
pub fn show_during<T>(work: impl FnOnce(&mut dyn FnMut(Event)) -> T) -> T {
    let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    if bar.is_hidden() {
        return work(&mut cli::progress_lines(crate::output::log));
    }
    let style = |template| {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        style.progress_chars("=> ").tick_chars("-\\|/ ")
    };
    let spinner_style = style(SPINNER);
    let bar_style = style(BAR);
    let spin = |message: String| {
        bar.set_style(spinner_style.clone());
        bar.set_message(message);
    };
    // Probing, fetching the feed and hashing the installed engine all come before the first event.
    spin("Checking".into());
    bar.enable_steady_tick(Duration::from_millis(100));
    work(&mut |event| match event {
        Event::Picked { .. } => {
            spin("Connecting".into());
            bar.unset_length();
            bar.println(event.to_string());
        }
        Event::Failed { .. } => bar.println(event.to_string()),
        Event::Downloading { done, total } if done < total => {
            bar.set_position(done);
            if bar.length().is_none() {
                bar.set_length(total);
                // What an earlier run downloaded says nothing of the speed.
                bar.reset_eta();
            }
            bar.set_style(bar_style.clone());
            bar.set_message(event.to_string());
        }
        Event::Downloading { .. } => {
            bar.println(event.to_string());
            spin("Verifying and unpacking".into());
        }
        _ => spin(event.to_string()),
    })
}
