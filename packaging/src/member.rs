//! The names that a file in a package may have: those that unpack the same on every system.

use std::collections::HashSet;

use crate::{Error, Result};

/// Windows' 259 characters, less an install folder of 100.
pub const MAX_PATH: usize = 159;

/// Why a path cannot be in a package, if it cannot.
pub fn problem(path: &str) -> Option<String> {
    let length = path.encode_utf16().count();
    if length > MAX_PATH {
        return Some(format!(
            "it has {length} characters; the limit is {MAX_PATH}, to fit Windows' 259 under an install folder of 100"
        ));
    }
    if let Some(c) = path.chars().find(|&c| c.is_control() || "<>:\"\\|?*".contains(c)) {
        return Some(format!("Windows allows no {c:?} in a name"));
    }
    path.split('/').find_map(|part| {
        let stem = part.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
        let port =
            |name| stem.strip_prefix(name).is_some_and(|n| matches!(n.as_bytes(), [b'0'..=b'9']));
        match part {
            "" | "." | ".." => Some("it is not a plain path within the package".to_owned()),
            _ if part.ends_with(['.', ' ']) => {
                Some("Windows drops a dot or space at the end of a name".to_owned())
            }
            _ if ["CON", "PRN", "AUX", "NUL"].contains(&&*stem) || port("COM") || port("LPT") => {
                Some(format!("{stem} is the name of a device on Windows"))
            }
            _ => None,
        }
    })
}

/// Like [`problem`], and also if Windows or macOS would take it for a path that was `seen` before.
pub(crate) fn problem_among(path: &str, seen: &mut HashSet<String>) -> Option<String> {
    let twin = !seen.insert(path.to_lowercase());
    problem(path).or_else(|| twin.then(|| "another file has this name, in some letter case".into()))
}

/// Checks each path, and that no two are the same file to Windows or macOS.
pub fn check_all<'a>(paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let mut seen = HashSet::new();
    paths.into_iter().try_for_each(|path| match problem_among(path, &mut seen) {
        Some(problem) => Err(Error::Member { path: path.to_owned(), problem }),
        None => Ok(()),
    })
}
