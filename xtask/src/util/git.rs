//! Runs git, and reads versions from its tags.

use std::cmp::Ordering;
use std::path::Path;

use fatship_feed_gen::version;

use super::process::Tool;

/// git, for the repository that holds `dir`. It never waits for a password.
pub fn git(dir: &Path) -> Tool {
    let mut git = Tool::new("git").dir(dir).env("GIT_TERMINAL_PROMPT", "0");
    // Within one of git's hooks, these would lead to another repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git = git.without_env(name);
    }
    git
}

/// The version that a tag names, if it names one: `1.2.0` for `v1.2.0`, and `b7000` for itself.
///
/// The tags that a release of a version from git leaves behind name none.
pub fn version_in<'a>(tag: &'a str, prefix: Option<&str>) -> Option<&'a str> {
    let version = match prefix {
        Some(prefix) => tag.strip_prefix(prefix)?,
        None => tag.strip_prefix(['v', 'V']).unwrap_or(tag),
    };
    let numbers = version.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(version);
    let is_version = numbers.starts_with(|c: char| c.is_ascii_digit()) && !version.contains('/');
    (is_version && !version::is_after_tag(version)).then_some(version)
}

/// The item with the highest version. Where names tell no order, the earlier item wins.
pub fn highest<T>(items: impl Iterator<Item = T>, version_of: impl Fn(&T) -> &str) -> Option<T> {
    items.reduce(|best, other| match version::compare(version_of(&other), version_of(&best)) {
        Some(Ordering::Greater) => other,
        _ => best,
    })
}
