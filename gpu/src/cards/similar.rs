//! Suggests names for one that is unknown.
//!
//! A card with another number is another card, and often of another arch: an RTX 2050 is no RTX
//! 2060. So a suggestion keeps the number, and says what arch it leads to.

use super::name::Name;
use super::names::{Names, series_key};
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
        let mut found = Vec::new();
        for entry in self.products().filter(|entry| name.fits_vendor(entry.card.arch.vendor())) {
            if is_similar(&name.model, &entry.name.model) {
                found.push(Similar { name: entry.card.name, arch: Some(entry.card.arch) });
            }
        }
        for card in self.listed.iter().map(|entry| entry.card) {
            let is_new = found.iter().all(|similar| similar.name != card.series);
            if is_new
                && name.fits_vendor(card.arch.vendor())
                && is_similar(&name.model, &series_key(card.series))
            {
                found.push(Similar { name: card.series, arch: None });
            }
        }
        found.truncate(MAX_SUGGESTIONS);
        found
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

fn first_number(model: &str) -> &str {
    model.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).unwrap_or_default()
}

fn is_similar(typed: &str, known: &str) -> bool {
    // A very short text is part of too many names to suggest anything.
    if typed.len() < 4 || known.len() < 3 {
        return false;
    }
    let is_typo = || typed.len().abs_diff(known.len()) <= 1 && strsim::osa_distance(typed, known) <= 1;
    let number = first_number(typed);
    if number.len() > LONGEST_NUMBER {
        return is_typo();
    }
    number == first_number(known) && (known.contains(typed) || typed.starts_with(known) || is_typo())
}
