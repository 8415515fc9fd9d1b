//! Thins an update's events out to a few lines for a log.

use crate::Event;

/// Turns events into lines for a log: one for each step, and a few for a download.
pub fn progress_lines(mut print: impl FnMut(String)) -> impl FnMut(Event) {
    let mut quarters = 0;
    let mut doublings = 0;
    move |event| {
        let is_worth_a_line = match event {
            // A whole archive gets a line for each quarter.
            Event::Downloading { done, total } => {
                advance(&mut quarters, done.saturating_mul(4) / total.max(1))
            }
            // The total of the changes is not known, so they get a line at 1 MiB, 2 MiB, 4 MiB...
            Event::DownloadingChanges { done } => {
                let mebibytes = done >> 20;
                let step = mebibytes.checked_ilog2().map_or(0, |log| log + 1);
                advance(&mut doublings, step.into())
            }
            _ => true,
        };
        if is_worth_a_line {
            print(event.to_string());
        }
    }
}

/// Stores the step that a download is at, and returns whether that is further than before.
fn advance(last_step: &mut u64, step: u64) -> bool {
    let is_further = step > *last_step;
    *last_step = step;
    is_further
}
