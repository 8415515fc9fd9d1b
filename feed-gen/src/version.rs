//! Orders a product's versions, and tells which are pre-releases.
//!
//! It reads SemVer (`1.2.0-rc.1`), Python's forms (`1.2.0rc1`, `1.2.dev3`, `1.2.post1`), build
//! numbers (`b10000`), dates (`2026-01-15`) and what `git describe` adds to any of them
//! (`1.2.0-5-gabc1234`). A leading `v`, letter case and whatever follows a `+` make no difference.

use std::cmp::Ordering;

/// Python's word for a build that follows the release with the same numbers.
const POST: &str = "post";

/// Whether `version` is older than `other` (`Less`), as old, or newer.
///
/// It is `None` if their names do not tell, as with `b100` and `1.0`, or if the first part in which
/// they differ is a commit's hash or an unknown word.
pub fn compare(version: &str, other: &str) -> Option<Ordering> {
    if version == other {
        return Some(Ordering::Equal);
    }
    Parsed::read(version)?.compare(&Parsed::read(other)?)
}

/// Whether a version is an alpha, a beta, a candidate or a development build.
pub fn is_prerelease(version: &str) -> bool {
    match Parsed::read(version) {
        Some(Parsed { stage: Some(stage), suffix, since_tag, .. }) => {
            stage == Stage::Before || suffix.contains(&Part::Dev) || since_tag.is_some()
        }
        // As in SemVer, a hyphen marks one, such as `nightly-abc`.
        _ => without_metadata(version).contains('-'),
    }
}

/// Whether a version is some commits after a tag, as `1.2.0-5-gabc1234` is.
pub fn is_after_tag(version: &str) -> bool {
    Parsed::read(version).is_some_and(|parsed| parsed.since_tag.is_some())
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
    /// It is `None` if the suffix does not tell.
    stage: Option<Stage>,
    suffix: Vec<Part>,
    /// What `git describe` adds to a tag: the number of commits since, and the last one's hash.
    since_tag: Option<(Number, String)>,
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
    /// A word whose place is known. SemVer gives every word one, by the alphabet.
    Word(String),
    UnknownWord(String),
    /// A commit's hash, and whatever follows it.
    Hash(String),
}

/// The form of a version's numbers, which decides what its suffix means.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Three numbers and a hyphen. Any suffix marks a pre-release.
    SemVer,
    /// A date or a single number. A suffix marks a later build, unless it names a pre-release.
    Counter,
    /// Any other dotted numbers.
    Python,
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
        let (text, since_tag) = match split_git_describe(&text) {
            Some((tag, commits, hash)) => (tag, Some((Number::new(commits), hash.to_owned()))),
            None => (text.as_str(), None),
        };
        let (text, hash) = text.split_at(start_of_hash(text).unwrap_or(text.len()));
        let (series, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let series = series.strip_prefix('v').unwrap_or(series).trim_end_matches('.').to_owned();
        let (numbers, suffix) = rest.split_at(length_of_numbers(rest));

        let form = Form::of(numbers, suffix);
        let mut suffix = form.read_suffix(suffix);
        if !hash.is_empty() {
            suffix.push(Part::Hash(hash.to_owned()));
        }
        suffix.push(Part::End);
        let mut numbers: Vec<Number> = numbers.split(['.', '-']).map(Number::new).collect();
        while numbers.last().is_some_and(|number| number.length == 0) {
            numbers.pop();
        }
        Some(Self { series, numbers, stage: form.stage(&suffix[0]), suffix, since_tag })
    }

    fn compare(&self, other: &Self) -> Option<Ordering> {
        if self.series != other.series {
            return None;
        }
        if self.numbers != other.numbers {
            return Some(self.numbers.cmp(&other.numbers));
        }
        if let (Some(own), Some(others)) = (&self.stage, &other.stage)
            && own != others
        {
            return Some(own.cmp(others));
        }
        let mut pairs = self.suffix.iter().zip(&other.suffix);
        if let Some((own, others)) = pairs.find(|(own, others)| own != others) {
            return (own.has_order() && others.has_order()).then(|| own.cmp(others));
        }
        match (&self.since_tag, &other.since_tag) {
            (Some(own), Some(others)) if own.0 == others.0 && own.1 != others.1 => None,
            (own, others) => Some(own.cmp(others)),
        }
    }
}

impl Part {
    fn has_order(&self) -> bool {
        !matches!(self, Self::UnknownWord(_) | Self::Hash(_))
    }
}

impl Form {
    fn of(numbers: &str, suffix: &str) -> Self {
        let has_leading_zero = |number: &str| number.len() > 1 && number.starts_with('0');
        match numbers.split('.').count() {
            1 => Self::Counter,
            3 if suffix.starts_with('-') && !numbers.split('.').any(has_leading_zero) => {
                Self::SemVer
            }
            _ => Self::Python,
        }
    }

    fn read_suffix(self, suffix: &str) -> Vec<Part> {
        match self {
            Self::SemVer => parts(suffix).collect(),
            // The letter of `2026-01-15b` counts that day's builds, and does not mean "beta".
            Self::Counter if suffix.len() == 1 && suffix.starts_with(char::is_alphabetic) => {
                vec![Part::UnknownWord(suffix.to_owned())]
            }
            _ => parts(suffix).map(as_python_means_it).collect(),
        }
    }

    /// The stage of a version whose suffix starts with this part.
    fn stage(self, first: &Part) -> Option<Stage> {
        match first {
            Part::End => Some(Stage::Release),
            Part::Hash(_) => None,
            _ if self == Self::SemVer => Some(Stage::Before),
            Part::UnknownWord(_) => (self == Self::Counter).then_some(Stage::After),
            Part::Number(_) => Some(Stage::After),
            Part::Word(word) if word == POST => Some(Stage::After),
            Part::Word(_) | Part::Dev => Some(Stage::Before),
        }
    }
}

fn without_metadata(version: &str) -> &str {
    version.split('+').next().unwrap_or(version)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_hex(text: &str, shortest: usize) -> bool {
    text.len() >= shortest && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Splits `1.2.0-5-gabc1234` into the tag, the number of commits, and the hash with any `-dirty`.
fn split_git_describe(text: &str) -> Option<(&str, &str, &str)> {
    const SHORTEST_ABBREVIATION: usize = 4;
    let (rest, hash) = text.rsplit_once("-g")?;
    let (tag, commits) = rest.rsplit_once('-')?;
    let digits = hash.split('-').next()?;
    // In `2026-01-15-gabc1234`, the last number is the date's.
    let is_described = is_number(commits)
        && is_hex(digits, SHORTEST_ABBREVIATION)
        && !rest.get(rest.find(|c: char| c.is_ascii_digit())?..).is_some_and(is_date);
    is_described.then_some((tag, commits, hash))
}

/// Where the first word starts that is a commit's hash.
fn start_of_hash(text: &str) -> Option<usize> {
    const SHORTEST_HASH: usize = 7;
    let mut start = 0;
    for word in text.split(['.', '-', '_']) {
        let digits = word.strip_prefix("git").or(word.strip_prefix('g')).unwrap_or(word);
        let end = start + word.len();
        if is_hex(digits, SHORTEST_HASH) && !is_number(word) && !is_numbered_build(&text[..end]) {
            return Some(start);
        }
        start = end + 1;
    }
    None
}

/// Whether a text is like `b1234567` or `7.10.0a20251120`, whose last word only looks like a hash.
fn is_numbered_build(text: &str) -> bool {
    let text = text.strip_prefix('v').unwrap_or(text);
    let Some((numbers, build)) = text.split_once(['a', 'b', 'c']) else { return false };
    let is_dotted = numbers.contains('.') && numbers.split_terminator('.').all(is_number);
    is_number(build) && (is_dotted || text.starts_with('b'))
}

fn is_date(text: &str) -> bool {
    let fields: Vec<&str> = text.split('-').collect();
    let lengths: Vec<usize> = fields.iter().map(|field| field.len()).collect();
    fields.iter().all(|field| is_number(field)) && matches!(lengths[..], [4, 1 | 2, 1 | 2])
}

/// The length of the date, or else the dotted numbers, that a text starts with.
fn length_of_numbers(text: &str) -> usize {
    let leading = |separator: char| {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != separator);
        text[..end.unwrap_or(text.len())].trim_end_matches(separator)
    };
    let date = leading('-').split('-').take(3).collect::<Vec<_>>().join("-");
    if is_date(&date) { date.len() } else { leading('.').len() }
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
    let Part::Word(word) = part else { return part };
    let usual = match word.as_str() {
        "dev" => return Part::Dev,
        "a" | "alpha" => "alpha",
        "b" | "beta" => "beta",
        "c" | "rc" | "pre" | "preview" => "rc",
        "r" | "rev" | POST => POST,
        _ => return Part::UnknownWord(word),
    };
    Part::Word(usual.to_owned())
}
