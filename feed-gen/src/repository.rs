//! A repository on GitHub, and the ways in which people write one.

use std::fmt;

use crate::{Error, Result};

/// The start of a feed's address that names a repository.
const SCHEME: &str = "github:";
/// The most bytes in the name of an owner or of a repository.
const MAX_NAME: usize = 100;

/// A repository on GitHub. It displays as `OWNER/REPO`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Repository(String);

impl Repository {
    /// Reads `OWNER/REPO`.
    pub fn named(name: &str) -> Option<Self> {
        let (owner, repository) = name.trim().split_once('/')?;
        let repository = repository.trim_end_matches(".git");
        // No owner has a dot in its name, so `gitlab.com/acme` is not taken for a repository.
        if owner.contains('.') || !is_valid_name(owner) || !is_valid_name(repository) {
            return None;
        }
        Some(Self(format!("{owner}/{repository}")))
    }

    /// Finds the repository in `github:OWNER/REPO`, or in a web or git address on github.com.
    pub fn at(address: &str) -> Option<Self> {
        let address = without_scheme_and_user(address.trim())?;
        let hosts = [SCHEME, "github.com:", "github.com/"];
        let path = hosts.iter().find_map(|host| address.strip_prefix(host))?;
        let mut parts = path.split('/');
        let owner = parts.next()?;
        let repository = parts.next()?;
        Self::named(&format!("{owner}/{repository}"))
    }

    /// Reads a feed's address of the form `github:OWNER/REPO`.
    ///
    /// `github:` may be in any case, and the address may end in a slash. Returns `None` for an
    /// address that starts otherwise, such as a folder or a web address, and
    /// [`Error::NotARepository`] if what follows `github:` is not `OWNER/REPO`.
    pub fn from_feed_address(address: &str) -> Option<Result<Self>> {
        let (scheme, name) = address.split_at_checked(SCHEME.len())?;
        if !scheme.eq_ignore_ascii_case(SCHEME) {
            return None;
        }
        let repository = Self::named(name.trim().trim_end_matches('/'));
        Some(repository.ok_or_else(|| Error::NotARepository { text: name.to_owned() }))
    }

    /// The address of the feed in this repository's releases: `github:OWNER/REPO`.
    pub fn feed_address(&self) -> String {
        format!("{SCHEME}{self}")
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn is_valid_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let has_more_than_dots = name.chars().any(|c| c != '.');
    name.len() <= MAX_NAME && has_more_than_dots && name.chars().all(is_allowed)
}

/// Turns `https://user@host/path` into `host/path`. Returns `None` if there is no path.
fn without_scheme_and_user(address: &str) -> Option<&str> {
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (authority, _) = address.split_once('/')?;
    let host_start = authority.rfind('@').map_or(0, |at| at + 1);
    Some(&address[host_start..])
}
