//! The messages that the page of troubleshooting quotes.

use super::{files, read};
use crate::harness::repository;

/// The product's source, with each string that is continued over lines joined again.
fn product_source() -> String {
    let source: String = files(&["*/src/**/*.rs"]).iter().map(|file| read(file)).collect();
    let continuation = regex_lite::Regex::new(r"\\\n\s*").unwrap();
    continuation.replace_all(&source, "").into_owned()
}

#[test]
fn every_message_in_the_troubleshooting_is_one_that_the_product_has() {
    let source = product_source();
    let page = read(&repository().join("docs/troubleshooting.md"));
    let (own, _) = page.split_once("## Messages of other programs").unwrap();
    let mut checked = 0;
    let mut unknown = Vec::new();
    for row in own.lines().filter_map(|line| line.strip_prefix("| `")) {
        let (message, _) = row.split_once("` |").unwrap();
        checked += 1;
        // An ellipsis stands for a name or a number.
        if !message.split('…').all(|part| source.contains(part.trim_matches([' ', '`']))) {
            unknown.push(message);
        }
    }
    assert!(unknown.is_empty(), "{unknown:#?}");
    assert!(checked > 30, "only {checked} messages were found");
}
