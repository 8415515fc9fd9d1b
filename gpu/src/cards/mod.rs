//! Looks up cards and series of cards by their names, as people write them and systems print them.

mod ambiguous;
mod card;
mod name;
mod names;
mod printed;
mod similar;
mod table;

pub use ambiguous::AmbiguousName;
pub use card::Card;
pub(crate) use card::Reading;
pub(crate) use names::Names;

use crate::Catalog;

impl Catalog {
    /// The cards that the catalog lists by series. [`Self::card`] knows many more.
    pub fn cards(&self) -> impl Iterator<Item = Card<'_>> {
        self.archs().iter().flat_map(|info| {
            info.cards.iter().flat_map(move |(series, names)| {
                names.iter().map(move |name| Card { name, series, arch: &info.name })
            })
        })
    }

    /// The card with this name: with or without its brand, in any case and spacing, or as a system
    /// prints it. A name that cards of several archs share gives none.
    pub fn card(&self, name: &str) -> Option<Card<'_>> {
        match Names::of(self).printed(name)? {
            Reading::Card(card) => Some(card),
            _ => None,
        }
    }

    /// The card with this name, or else every card of the series with this name.
    pub fn cards_named(&self, name: &str) -> Vec<Card<'_>> {
        match Names::of(self).printed(name) {
            Some(Reading::Card(card)) => vec![card],
            Some(Reading::Series(cards)) => cards,
            _ => Vec::new(),
        }
    }

    /// The refusal of a name that cards of several archs share, if this is such a name.
    pub fn ambiguity(&self, name: &str) -> Option<AmbiguousName> {
        match Names::of(self).printed(name)? {
            Reading::Ambiguous(cards) => Some(AmbiguousName::new(name, &cards)),
            _ => None,
        }
    }

    /// The cards and series that someone who typed this unknown name may have meant.
    pub fn similar_cards(&self, name: &str) -> Vec<&str> {
        Names::of(self).similar(name).into_iter().map(|similar| similar.name).collect()
    }

    /// A question that suggests the cards of [`Self::similar_cards`], each with its arch.
    pub fn suggest_card(&self, name: &str) -> Option<String> {
        Names::of(self).suggestion(name)
    }
}
