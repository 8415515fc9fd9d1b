//! Which release of ROCm a toolchain stands for, and which of AMD's indexes has it.

use std::fmt;

use anyhow::{Context, Result};
use pep440_rs::Version;

const RELEASES: &str = "https://stable.repo.amd.com/rocm/whl-next/";
const NIGHTLIES: &str = "https://nightly.repo.amd.com/rocm/whl-next/";
/// Versions before this one are on indexes of their own.
const FIRST_ON_CURRENT_INDEXES: u64 = 10;
const OLDER_RELEASES: &str = "https://repo.amd.com/rocm/whl-multi-arch/";
const OLDER_NIGHTLIES: &str = "https://rocm.nightlies.amd.com/whl-multi-arch/";

/// The versions of ROCm that a toolchain accepts.
#[derive(Clone)]
pub enum Wanted {
    /// Any version on AMD's index of releases.
    Current,
    /// The versions that start with these numbers.
    Series(Version),
    Exact(Version),
}

impl Wanted {
    pub fn parse(text: &str) -> Result<Self> {
        let version = text.parse().ok().with_context(|| format!("{text} is no version of ROCm"))?;
        let is_numbers = text.chars().all(|c| c.is_ascii_digit() || c == '.');
        Ok(if is_numbers { Self::Series(version) } else { Self::Exact(version) })
    }

    /// The newest release that fits; if there is none yet, the newest nightly.
    pub fn best(&self, versions: impl IntoIterator<Item = Version>) -> Option<Version> {
        let fitting = versions.into_iter().filter(|version| match self {
            Self::Current => true,
            Self::Series(series) => version.release().starts_with(series.release()),
            Self::Exact(exact) => version == exact,
        });
        fitting.max_by_key(|version| (!version.any_prerelease(), version.clone()))
    }

    /// AMD's indexes that may have it, in the order in which to ask them.
    pub fn default_indexes(&self) -> Vec<&'static str> {
        let (Self::Series(version) | Self::Exact(version)) = self else { return vec![RELEASES] };
        let (releases, nightlies) = if version.release()[0] < FIRST_ON_CURRENT_INDEXES {
            (OLDER_RELEASES, OLDER_NIGHTLIES)
        } else {
            (RELEASES, NIGHTLIES)
        };
        match self {
            Self::Exact(_) if version.any_prerelease() => vec![nightlies],
            Self::Exact(_) => vec![releases],
            _ => vec![releases, nightlies],
        }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Current => f.write_str("ROCm"),
            Self::Series(version) | Self::Exact(version) => write!(f, "ROCm {version}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(wanted: &Wanted, versions: &str) -> Option<String> {
        let versions = versions.split(' ').map(|text| text.parse().unwrap());
        wanted.best(versions).map(|version| version.to_string())
    }

    #[test]
    fn a_release_comes_before_any_nightly_and_a_series_may_have_only_nightlies() {
        let all = "7.14.0 10.0.0 10.0.1a20261001 10.2.0a20260930 10.2.0a20261201 10.20.0a1";
        let cases = [
            ("10", Some("10.0.0")),
            ("10.2", Some("10.2.0a20261201")),
            ("10.2.0a20260930", Some("10.2.0a20260930")),
            ("7.1", None),
        ];
        for (wanted, expected) in cases {
            assert_eq!(best(&Wanted::parse(wanted).unwrap(), all).as_deref(), expected, "{wanted}");
        }
        assert_eq!(best(&Wanted::Current, all).unwrap(), "10.0.0");
    }

    #[test]
    fn a_nightly_is_asked_of_the_nightly_index() {
        let indexes = |text| Wanted::parse(text).unwrap().default_indexes();
        assert_eq!(Wanted::Current.default_indexes(), [RELEASES]);
        assert_eq!(indexes("10.2.0a20260930"), [NIGHTLIES]);
        assert_eq!(indexes("10.2"), [RELEASES, NIGHTLIES]);
        assert_eq!(indexes("7.14"), [OLDER_RELEASES, OLDER_NIGHTLIES]);
    }
}
