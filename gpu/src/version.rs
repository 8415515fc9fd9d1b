//! Dotted version numbers, compared as numbers and printed as written.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

/// A version such as `7.10` or `575.51.03`. `12` equals `12.0`, and `2.9` is below `2.28`.
#[derive(Debug, Clone)]
pub struct Version {
    text: Box<str>,
    parts: Box<[u32]>,
}

/// Text that is not a version.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", crate::with_fix(self.problem(), self.fix()))]
pub struct VersionError(pub String);

impl VersionError {
    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        format!("`{}` is not a version", self.0)
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<String> {
        Some("write numbers with dots between them, such as 12.9".to_owned())
    }
}

impl Version {
    /// The version with these numbers.
    pub fn new(parts: &[u32]) -> Self {
        let text: Vec<String> = parts.iter().map(u32::to_string).collect();
        Self { text: text.join(".").into(), parts: parts.into() }
    }

    /// The numbers that `text` starts with: `5.2.21153` of `5.2.21153-0`.
    pub fn leading(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        text[..end].trim_end_matches('.').parse().ok()
    }

    /// The first number.
    pub fn major(&self) -> u32 {
        self.part(0)
    }

    /// The second number, or 0.
    pub fn minor(&self) -> u32 {
        self.part(1)
    }

    /// Whether this is a release of `series`: `22.1.6` is one of `22` and of `22.1`.
    pub fn is_in(&self, series: &Self) -> bool {
        series.parts.iter().enumerate().all(|(i, part)| self.part(i) == *part)
    }

    /// Whether this version, or some release that starts with it, is at least `floor`. For example,
    /// `580` reaches `580.65`.
    pub fn reaches(&self, floor: &Self) -> bool {
        self >= floor || floor.is_in(self)
    }

    /// Whether this version is at most `last`, or is a release of it. For example, `12.9.86` is
    /// within `12.9`.
    pub fn is_within(&self, last: &Self) -> bool {
        last.reaches(self)
    }

    fn part(&self, index: usize) -> u32 {
        self.parts.get(index).copied().unwrap_or(0)
    }
}

impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        let text = text.trim();
        let number = |part: &str| {
            // `parse` alone would also accept a plus sign.
            let is_digits = part.bytes().all(|b| b.is_ascii_digit());
            if is_digits { part.parse().ok() } else { None }
        };
        let parts = text.split('.').map(number).collect::<Option<Vec<u32>>>();
        let parts = parts.ok_or_else(|| VersionError(text.to_owned()))?;
        Ok(Self { text: text.into(), parts: parts.into() })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        let length = self.parts.len().max(other.parts.len());
        (0..length).map(|i| self.part(i)).cmp((0..length).map(|i| other.part(i)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

crate::serde_as_text!(Version);
