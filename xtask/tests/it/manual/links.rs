//! Every link between the pages, and every page that the source names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::{files, read};
use crate::harness::repository;

const PAGES: [&str; 5] = [
    "README.md",
    "CONTRIBUTING.md",
    "docs/**/*.md",
    "examples/*/README.md",
    "xtask/tests/released/README.md",
];

/// The only addresses outside the repository that a page may link to. No test can fetch them.
const OUTSIDE: [&str; 6] = [
    "https://github.com/Niko1221/Strata",
    "https://github.com/huggingface/candle",
    "https://github.com/rust-fuzz/cargo-fuzz",
    "https://jedisct1.github.io/minisign/",
    "https://keats.github.io/tera/",
    "https://rustup.rs",
];

fn links(page: &Path) -> Vec<String> {
    let mut links = Vec::new();
    for event in Parser::new_ext(&read(page), Options::ENABLE_TABLES) {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
            links.push(dest_url.into_string());
        }
    }
    links
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut title = String::new();
    for event in Parser::new(&read(page)) {
        match event {
            Event::Start(Tag::Heading { .. }) => title.clear(),
            Event::Text(text) | Event::Code(text) => title.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let mut anchor = title.to_lowercase().replace(' ', "-");
                anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                anchors.push(anchor);
            }
            _ => {}
        }
    }
    anchors
}

/// The file or folder that a link leads to, or why it leads nowhere.
fn follow(page: &Path, link: &str) -> Result<PathBuf, &'static str> {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let target = target.canonicalize().map_err(|_| "there is no such file")?;
    if !anchor.is_empty() && !anchors(&target).iter().any(|own| own == anchor) {
        return Err("there is no such heading");
    }
    Ok(target)
}

#[test]
fn every_link_leads_somewhere() {
    let mut checked = 0;
    let mut broken = Vec::new();
    for page in files(&PAGES) {
        for link in links(&page).iter().filter(|link| !OUTSIDE.contains(&link.as_str())) {
            checked += 1;
            if let Err(reason) = follow(&page, link) {
                broken.push(format!("{}: {link}: {reason}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
    assert!(checked > 300, "only {checked} links were found");
}

#[test]
fn every_page_of_the_manual_is_listed_in_the_readme_or_in_the_index_of_the_reference() {
    let mut listed = BTreeSet::new();
    for index in files(&["README.md", "docs/reference/README.md"]) {
        listed.extend(links(&index).iter().filter_map(|link| follow(&index, link).ok()));
    }
    let mut unlisted = files(&["docs/**/*.md"]);
    unlisted.retain(|page| !listed.contains(page));
    assert!(unlisted.is_empty(), "{unlisted:#?}");
}

#[test]
fn every_page_that_the_source_names_exists() {
    let mention = regex_lite::Regex::new(r"\bdocs/[a-z/-]+\.md").unwrap();
    let mut checked = 0;
    for source in files(&["*/src/**/*.rs", "*/benches/**/*.rs"]) {
        for page in mention.find_iter(&read(&source)).map(|found| found.as_str()) {
            checked += 1;
            assert!(repository().join(page).is_file(), "{} names {page}", source.display());
        }
    }
    assert!(checked > 5, "only {checked} mentions were found");
}
