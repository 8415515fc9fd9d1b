//! The link to a repository's issue form, filled in.

use std::fmt;

use fatship_feed_gen::report::Report;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// GitHub refuses an address that is much longer.
const MAX_LINK: usize = 8000;
const MAX_NAME: usize = 100;
/// JSON is full of `:` and `,`, which a query may hold as they are.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':').remove(b',').remove(b'/');

/// A repository on GitHub, written `OWNER/REPO`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository(String);

pub struct Link {
    pub url: String,
    /// If not, the owner must paste it.
    pub holds_report: bool,
}

impl Repository {
    /// Reads `OWNER/REPO`.
    pub fn named(name: &str) -> Option<Self> {
        let is_part = |part: &str| {
            part.len() <= MAX_NAME
                && !part.trim_matches('.').is_empty()
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (owner, repository) = name.trim().split_once('/')?;
        let repository = repository.trim_end_matches(".git");
        // No owner has a dot, and `gitlab.com/acme` must not pass for one.
        (is_part(owner) && !owner.contains('.') && is_part(repository))
            .then(|| Self(format!("{owner}/{repository}")))
    }

    /// The repository behind `github:OWNER/REPO`, or behind a web or git address on github.com.
    pub fn at(address: &str) -> Option<Self> {
        let address = address.trim();
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let (before_path, _) = address.split_once('/')?;
        let address = &address[before_path.rfind('@').map_or(0, |at| at + 1)..];
        let hosts = ["github:", "github.com:", "github.com/"];
        let mut parts = hosts.iter().find_map(|host| address.strip_prefix(host))?.split('/');
        Self::named(&format!("{}/{}", parts.next()?, parts.next()?))
    }

    pub(super) fn link(&self, report: &Report) -> Link {
        let card = report.gpu.as_ref().map_or("no GPU", |card| &card.name);
        let card: String = card.chars().take(MAX_NAME).collect();
        let arch = report.arch().map(|arch| format!(" ({arch})")).unwrap_or_default();
        let verdict = if report.passed { "passed" } else { "failed" };
        let title = format!("Card report: {card}{arch} on {}, {verdict}", report.package.platform);
        let form = format!(
            "https://github.com/{self}/issues/new?template=card-report.yml&title={}",
            utf8_percent_encode(&title, ESCAPED)
        );
        let filled = serde_json::to_string(report)
            .map(|json| format!("{form}&report={}", utf8_percent_encode(&json, ESCAPED)));
        match filled {
            Ok(url) if url.len() <= MAX_LINK => Link { url, holds_report: true },
            _ => Link { url: form, holds_report: false },
        }
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
