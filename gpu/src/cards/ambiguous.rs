//! The refusal of a name that cards of several archs share.

use std::collections::BTreeSet;

use super::card::Card;
use crate::{Arch, join, with_fix};

/// A name that cards of several archs share, such as `RTX 4000`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", with_fix(self.problem(), self.fix()))]
#[non_exhaustive]
pub struct AmbiguousName {
    /// The name as it was given.
    pub text: String,
    /// The full name and the arch of each card that it may be, sorted by name.
    pub candidates: Vec<(String, Arch)>,
}

impl AmbiguousName {
    pub(crate) fn new(text: &str, cards: &[Card]) -> Self {
        let candidates: BTreeSet<(String, Arch)> =
            cards.iter().map(|card| (card.name.to_owned(), card.arch.clone())).collect();
        Self { text: text.to_owned(), candidates: candidates.into_iter().collect() }
    }

    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        let archs: BTreeSet<&Arch> = self.candidates.iter().map(|(_, arch)| arch).collect();
        format!("`{}` is ambiguous: it may be a card of {}", self.text, join(archs))
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<String> {
        Some(self.help())
    }

    /// Lists the cards if their full names tell them apart, and otherwise asks for the arch.
    pub fn help(&self) -> String {
        let names: BTreeSet<&String> = self.candidates.iter().map(|(name, _)| name).collect();
        if names.len() == self.candidates.len() {
            format!("did you mean one of {}?", join(names))
        } else {
            "write the arch of your card instead, or its PCI ids, such as 1002:73ff".to_owned()
        }
    }
}
