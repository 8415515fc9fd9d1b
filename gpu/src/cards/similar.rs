//! Suggests names for one that is unknown.
//!
//! A card with another number is another card, and often of another arch: an RTX 2050 is no RTX
//! 2060. So a suggestion keeps the number, and says what arch it leads to.

use super::name::Name;
use super::names::{KnownName, Names};
use crate::{Arch, join};

const MAX_SUGGESTIONS: usize = 4;
/// No card has a longer number, so a longer one is a typo.
const LONGEST_NUMBER: usize = 4;

/// A suggested card, or a series, which has no one arch.
pub struct Similar<'a> {
    pub name: &'a str,
    arch: Option<&'a Arch>,
}

impl<'a> Names<'a> {
    pub fn similar(&self, text: &str) -> Vec<Similar<'a>> {
        let name = Name::parse(text);
        // A very short text is part of too many names to suggest anything.
        if name.model.len() < 4 {
            return Vec::new();
        }
        let overlapping = self.matching(&name, overlaps);
        if overlapping.is_empty() { self.matching(&name, is_typo) } else { overlapping }
    }

    fn matching(&self, name: &Name, is_similar: fn(&str, &str) -> bool) -> Vec<Similar<'a>> {
        let mut found = Vec::new();
        for entry in self.products().filter(|entry| name.fits_vendor(entry.card.arch.vendor())) {
            let card = entry.card;
            if is_similar(&name.model, &entry.name.model) {
                found.push(Similar { name: card.name, arch: Some(card.arch) });
            }
            if entry.series_key.as_ref().is_some_and(|key| is_similar(&name.model, key))
                && found.iter().all(|similar| similar.name != card.series)
            {
                found.push(Similar { name: card.series, arch: None });
            }
        }
        found.truncate(MAX_SUGGESTIONS);
        found
    }

    /// Whether a text is meant as a card's name: it has several words, or starts as `RTX4` does.
    pub fn looks_like_card(&self, text: &str) -> bool {
        let lower = text.to_lowercase();
        let letters = before_number(&lower).filter(|letters| !letters.is_empty());
        let starts_alike = |entry: &KnownName| before_number(&entry.name.model) == letters;
        text.contains(char::is_whitespace)
            || (letters.is_some() && self.products().any(starts_alike))
    }

    /// A question such as "did you mean `RTX 4090` (sm_89)?".
    pub fn suggestion(&self, text: &str) -> Option<String> {
        let describe = |similar: &Similar| match similar.arch {
            Some(arch) => format!("`{}` ({arch})", similar.name),
            None => format!("the series `{}`", similar.name),
        };
        match &self.similar(text)[..] {
            [] => None,
            [only] => Some(format!("did you mean {}?", describe(only))),
            several => Some(format!("did you mean one of {}?", join(several.iter().map(describe)))),
        }
    }
}

fn before_number(model: &str) -> Option<&str> {
    model.split_once(|c: char| c.is_ascii_digit()).map(|(letters, _)| letters)
}

fn first_number(model: &str) -> &str {
    model.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).unwrap_or_default()
}

/// Whether a model was typed with a part missing, or with something after it.
fn overlaps(typed: &str, known: &str) -> bool {
    let has_more = known.len() >= 3 && typed.starts_with(known);
    first_number(typed) == first_number(known) && (known.contains(typed) || has_more)
}

fn is_typo(typed: &str, known: &str) -> bool {
    let number = first_number(typed);
    (number == first_number(known) || number.len() > LONGEST_NUMBER)
        && typed.len().abs_diff(known.len()) <= 1
        && strsim::osa_distance(typed, known) <= 1
}
