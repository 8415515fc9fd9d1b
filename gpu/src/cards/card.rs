//! A card, and what a name stands for.

use crate::Arch;

/// A product with a GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Card<'a> {
    /// The card's name, such as `RX 6600`.
    pub name: &'a str,
    /// The series that it belongs to, such as `RX 6000`, or else its arch's family.
    pub series: &'a str,
    /// Its arch.
    pub arch: &'a Arch,
}

/// What a name stands for.
#[derive(Debug, Clone)]
pub enum Reading<'a> {
    Card(Card<'a>),
    /// A card of which only the arch can be told.
    Arch(&'a Arch),
    /// All of these cards.
    Series(Vec<Card<'a>>),
    /// One of these cards, which differ in their archs.
    Ambiguous(Vec<Card<'a>>),
}

impl<'a> Reading<'a> {
    /// The reading of a name that fits each of these cards.
    pub fn one_of(cards: Vec<Card<'a>>) -> Option<Self> {
        let first = *cards.first()?;
        if cards.iter().all(|card| card.arch == first.arch) {
            Some(Self::Card(first))
        } else {
            Some(Self::Ambiguous(cards))
        }
    }

    /// The cards that it may be or includes.
    pub fn into_cards(self) -> Vec<Card<'a>> {
        match self {
            Self::Card(card) => vec![card],
            Self::Arch(_) => Vec::new(),
            Self::Series(cards) | Self::Ambiguous(cards) => cards,
        }
    }
}
