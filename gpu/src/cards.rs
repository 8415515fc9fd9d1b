//! Looks up cards and series of cards by their product names.

use crate::{Arch, Catalog};

/// A product with a GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Card<'a> {
    /// The card's name, such as `RX 6600`.
    pub name: &'a str,
    /// The series that it belongs to, such as `RX 6000`.
    pub series: &'a str,
    /// Its arch.
    pub arch: &'a Arch,
}

/// Removes brand words, spacing and case: `AMD Radeon(TM) RX 6600XT` becomes `rx6600xt`.
pub(crate) fn normalize(name: &str) -> String {
    const BRAND_WORDS: &[&str] = &[
        "amd", "radeon", "nvidia", "geforce", "instinct", "tesla", "jetson", "pro", "graphics",
        "series", "tm", "gpu", "laptop",
    ];
    let lower = name.to_lowercase();
    let words = || lower.split(|c: char| !c.is_alphanumeric());
    let short: String = words().filter(|word| !BRAND_WORDS.contains(word)).collect();
    if short.is_empty() { words().collect() } else { short }
}

impl Catalog {
    /// Every card.
    pub fn cards(&self) -> impl Iterator<Item = Card<'_>> {
        self.archs().iter().flat_map(|info| {
            info.cards.iter().flat_map(move |(series, names)| {
                names.iter().map(move |name| Card { name, series, arch: &info.name })
            })
        })
    }

    /// The card with this name, with or without its brand, in any case and spacing.
    pub fn card(&self, name: &str) -> Option<Card<'_>> {
        let wanted = normalize(name);
        self.cards().find(|card| normalize(card.name) == wanted)
    }

    /// The card with this name, or else every card of the series with this name.
    pub fn cards_named(&self, name: &str) -> Vec<Card<'_>> {
        if let Some(card) = self.card(name) {
            return vec![card];
        }
        let wanted = normalize(name);
        self.cards().filter(|card| normalize(card.series) == wanted).collect()
    }

    /// The cards and series that someone who typed this unknown name may have meant.
    pub fn similar_cards(&self, name: &str) -> Vec<&str> {
        let wanted = normalize(name);
        let mut names: Vec<&str> = self.cards().flat_map(|card| [card.name, card.series]).collect();
        names.sort_unstable();
        names.dedup();
        // A very short text is part of too many names to suggest anything.
        if wanted.len() >= 4 {
            let containing = names.iter().filter(|name| normalize(name).contains(&wanted));
            let containing: Vec<&str> = containing.copied().take(4).collect();
            if !containing.is_empty() {
                return containing;
            }
        }
        let near = crate::nearest(&wanted, names.iter().map(|name| normalize(name)));
        names.into_iter().filter(|name| Some(normalize(name)) == near).take(1).collect()
    }
}
