//! Orders a product's versions, and tells which are pre-releases.
//!
//! It reads SemVer (`1.2.0-rc.1`), Python's forms (`1.2.0rc1`, `1.2.dev3`, `1.2.post1`), build
//! numbers (`b10000`) and dates (`2026-01-15`). A leading `v`, letter case and whatever follows a
//! `+` make no difference.

use std::cmp::Ordering;

/// Whether `version` is older than `other` (`Less`), as old, or newer.
///
/// It is `None` if their names do not tell, as with `nightly`, a commit's hash, or `b100` and `1.0`.
pub fn compare(version: &str, other: &str) -> Option<Ordering> {
    if version == other {
        return Some(Ordering::Equal);
    }
    let version = Parsed::read(version)?;
    let other = Parsed::read(other)?;
    if version.series != other.series {
        return None;
    }
    Some(version.cmp(&other))
}

/// Whether a version is an alpha, a beta, a candidate or a development build.
pub fn is_prerelease(version: &str) -> bool {
    match Parsed::read(version) {
        Some(parsed) => parsed.stage == Stage::Before || parsed.suffix.contains(&Part::Dev),
        // As in SemVer, a hyphen marks one, such as `nightly-abc`.
        None => without_metadata(version).contains('-'),
    }
}

/// Sorts versions from the oldest to the newest. Those that have no order come first, by name.
#[cfg(feature = "release")]
pub(crate) fn sort(versions: &mut [String]) {
    versions.sort_by_cached_key(|version| (Parsed::read(version), version.clone()));
}

/// A version, with its fields in the order of their weight.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Parsed {
    /// The letters before the first number, such as `b`.
    series: String,
    /// Without zeros at the end, so that `1.0` equals `1.0.0`.
    numbers: Vec<Number>,
    stage: Stage,
    suffix: Vec<Part>,
}

/// Where a version stands to the release that has the same numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Before,
    Release,
    After,
}

/// A part of what follows the numbers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// Python's `dev`, which comes before the version that it is added to.
    Dev,
    /// The last part of every suffix.
    End,
    Number(Number),
    Word(String),
}

/// A number of any length, without leading zeros.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Number {
    length: usize,
    digits: String,
}

impl Number {
    fn new(digits: &str) -> Self {
        let digits = digits.trim_start_matches('0');
        Self { length: digits.len(), digits: digits.to_owned() }
    }
}

impl Parsed {
    fn read(version: &str) -> Option<Self> {
        let text = without_metadata(version).to_ascii_lowercase();
        if is_commit_hash(&text) {
            return None;
        }
        let (series, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let series = series.strip_prefix('v').unwrap_or(series).trim_end_matches('.').to_owned();
        let (numbers, suffix) = rest.split_at(length_of_numbers(rest));
        let mut numbers: Vec<Number> = numbers.split(['.', '-']).map(Number::new).collect();
        while numbers.last().is_some_and(|number| number.length == 0) {
            numbers.pop();
        }
        let (stage, mut suffix) = read_suffix(suffix);
        suffix.push(Part::End);
        Some(Self { series, numbers, stage, suffix })
    }
}

fn without_metadata(version: &str) -> &str {
    version.split('+').next().unwrap_or(version)
}

fn is_commit_hash(text: &str) -> bool {
    const SHORTEST_HASH: usize = 7;
    let is_number = text.strip_prefix('b').unwrap_or(text).bytes().all(|b| b.is_ascii_digit());
    text.len() >= SHORTEST_HASH && !is_number && text.bytes().all(|b| b.is_ascii_hexdigit())
}

/// The length of the dotted numbers, or the date, that a text starts with.
fn length_of_numbers(text: &str) -> usize {
    const DATE: &str = "0000-00-00";
    let shape = text.replace(|c: char| c.is_ascii_digit(), "0");
    if shape.starts_with(DATE) {
        return DATE.len();
    }
    let end = shape.find(|c| c != '0' && c != '.').unwrap_or(shape.len());
    shape[..end].trim_end_matches('.').len()
}

fn read_suffix(suffix: &str) -> (Stage, Vec<Part>) {
    if suffix.starts_with('-') {
        return (Stage::Before, parts(suffix).collect());
    }
    let parts: Vec<Part> = parts(suffix).map(as_python_means_it).collect();
    let stage = match parts.first() {
        None => Stage::Release,
        Some(Part::Dev) => Stage::Before,
        Some(Part::Word(word)) if ["alpha", "beta", "rc"].contains(&word.as_str()) => Stage::Before,
        Some(_) => Stage::After,
    };
    (stage, parts)
}

/// Each run of digits and each run of letters, so that `rc10` comes after `rc9`.
fn parts(suffix: &str) -> impl Iterator<Item = Part> {
    let is_same_kind = |a: &u8, b: &u8| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    };
    let runs = suffix.as_bytes().chunk_by(is_same_kind);
    runs.filter(|run| run[0].is_ascii_alphanumeric()).map(|run| {
        let text = String::from_utf8_lossy(run);
        if run[0].is_ascii_digit() {
            Part::Number(Number::new(&text))
        } else {
            Part::Word(text.into_owned())
        }
    })
}

fn as_python_means_it(part: Part) -> Part {
    let Part::Word(word) = &part else { return part };
    let usual = match word.as_str() {
        "dev" => return Part::Dev,
        "a" => "alpha",
        "b" => "beta",
        "c" | "pre" | "preview" => "rc",
        "r" | "rev" => "post",
        _ => return part,
    };
    Part::Word(usual.to_owned())
}
