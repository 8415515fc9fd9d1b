//! Cuts a report down until it is within the format's limits.

use fatship_feed_gen::report::CardReport;
use serde_json::Value;

/// The most bytes in a report's JSON. Half the format's limit leaves room for the rest of an issue.
const MAX_SIZE: u64 = CardReport::LIMIT / 2;
/// Texts are shortened to about this many characters before any list is shortened further.
const SHORT_TEXT: usize = 250;
/// Lists are never cut to fewer items than about this many.
const SHORT_LIST: usize = 16;

/// Shortens the report's texts and lists as far as is needed. Failed kernels are kept longest.
pub fn to_fit(mut report: CardReport) -> serde_json::Result<CardReport> {
    let total = report.kernels.len();
    if total > CardReport::MAX_ITEMS || !fits(&serde_json::to_value(&report)?) {
        report.kernels.sort_by_key(|kernel| kernel.passed);
        let note = format!("Cut to fit. Of {total} checks, the failed ones come first.");
        report.notes.insert(0, note);
    }
    let mut value = serde_json::to_value(&report)?;
    let mut max_chars = CardReport::MAX_TEXT;
    let mut max_items = CardReport::MAX_ITEMS;
    truncate(&mut value, max_chars, max_items);
    while !fits(&value) && max_items > SHORT_LIST {
        if max_chars > SHORT_TEXT {
            max_chars /= 2;
        } else {
            max_items /= 2;
        }
        truncate(&mut value, max_chars, max_items);
    }
    serde_json::from_value(value)
}

fn fits(value: &Value) -> bool {
    format!("{value:#}").len() as u64 <= MAX_SIZE
}

/// Shortens every text and list at or below `value`.
fn truncate(value: &mut Value, max_chars: usize, max_items: usize) {
    match value {
        Value::String(text) if text.chars().count() > max_chars => {
            *text = without_middle(text, max_chars);
        }
        Value::Array(items) => {
            items.truncate(max_items);
            for item in items {
                truncate(item, max_chars, max_items);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                truncate(member, max_chars, max_items);
            }
        }
        _ => {}
    }
}

/// Keeps both ends of a text, since a message starts with what failed and a log ends with why.
fn without_middle(text: &str, max_chars: usize) -> String {
    let chars: Vec<char> = text.chars().collect();
    let half = (max_chars - 1) / 2;
    let start: String = chars[..half].iter().collect();
    let end: String = chars[chars.len() - half..].iter().collect();
    format!("{start}…{end}")
}
