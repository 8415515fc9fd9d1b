//! Builds the link that opens a repository's issue form with a report filled in.

use fatship_feed_gen::Repository;
use fatship_feed_gen::report::CardReport;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// The most bytes in a link. GitHub refuses an address that is much longer.
const MAX_LINK: usize = 8000;
/// The most characters of a card's name that go into the issue's title.
const MAX_CARD_NAME: usize = 100;
/// The characters to escape. JSON is full of `:` and `,`, which a query may hold as they are.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':').remove(b',').remove(b'/');

/// A link to the issue form for card reports.
pub struct IssueLink {
    pub url: String,
    /// False if the report is too long for a link, so that the owner must paste it into the form.
    pub holds_report: bool,
}

impl IssueLink {
    pub fn new(repository: &Repository, report: &CardReport) -> Self {
        let title = issue_title(report);
        let empty_form = format!(
            "https://github.com/{repository}/issues/new?template=card-report.yml&title={}",
            utf8_percent_encode(&title, ESCAPED)
        );
        if let Ok(json) = serde_json::to_string(report) {
            let url = format!("{empty_form}&report={}", utf8_percent_encode(&json, ESCAPED));
            if url.len() <= MAX_LINK {
                return Self { url, holds_report: true };
            }
        }
        Self { url: empty_form, holds_report: false }
    }
}

fn issue_title(report: &CardReport) -> String {
    let card = report.gpu.as_ref().map_or("no GPU", |card| &card.name);
    let card: String = card.chars().take(MAX_CARD_NAME).collect();
    let arch = report.arch().map(|arch| format!(" ({arch})")).unwrap_or_default();
    let verdict = if report.passed { "passed" } else { "failed" };
    format!("Card report: {card}{arch} on {}, {verdict}", report.package.platform)
}
