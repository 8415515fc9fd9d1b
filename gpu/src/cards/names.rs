//! Finds the card, series or chip that has a plain name, such as `GeForce RTX 3060 12GB`.

use std::borrow::Cow;
use std::sync::LazyLock;

use super::card::{Card, Reading};
use super::name::Name;
use super::table::{ArchNames, TABLE};
use crate::Catalog;

/// A card's or a chip's name from the catalog or from `names.toml`.
#[derive(Clone)]
pub struct KnownName<'a> {
    pub card: Card<'a>,
    pub name: Name,
    /// The [`series_key`] of a card that the catalog lists.
    pub series_key: Option<String>,
}

static BUILT_IN: LazyLock<Vec<KnownName>> = LazyLock::new(|| listed_in(Catalog::builtin()));
static OTHER_CARDS: LazyLock<Vec<KnownName>> = LazyLock::new(|| entries(|names| &names.cards));
static CHIPS: LazyLock<Vec<KnownName>> = LazyLock::new(|| entries(|names| &names.chips));

fn listed_in(catalog: &Catalog) -> Vec<KnownName<'_>> {
    let mut entries = Vec::new();
    for card in catalog.cards() {
        let series_key = Some(series_key(card.series));
        entries.push(KnownName { card, name: Name::parse(card.name), series_key });
    }
    entries
}

fn entries(list: fn(&ArchNames) -> &Vec<String>) -> Vec<KnownName<'static>> {
    let mut entries = Vec::new();
    for (arch, names) in &TABLE.arch {
        let series = Catalog::builtin().info(arch).map_or("", |info| &info.family);
        for name in list(names) {
            let card = Card { name, series, arch };
            entries.push(KnownName { card, name: Name::parse(name), series_key: None });
        }
    }
    entries
}

/// The names of a catalog's cards, and those of `names.toml`.
pub struct Names<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) listed: Cow<'a, [KnownName<'a>]>,
}

impl<'a> Names<'a> {
    pub fn of(catalog: &'a Catalog) -> Self {
        // A matrix has its own copy of the catalog, which seldom adds a card.
        let listed = if catalog.cards().eq(Catalog::builtin().cards()) {
            Cow::Borrowed(BUILT_IN.as_slice())
        } else {
            Cow::Owned(listed_in(catalog))
        };
        Self { catalog, listed }
    }

    /// Whether a word stands before a model, as `AMD` and `Quadro` do.
    pub fn is_brand(&self, word: &str) -> bool {
        let known = &TABLE.words;
        let word = word.to_lowercase();
        [&known.amd, &known.nvidia, &known.lines].iter().any(|list| list.contains(&word))
    }

    /// Whether a word is a family that ends some cards' names, as `Ada` does.
    pub fn is_family(&self, word: &str) -> bool {
        TABLE.words.families.contains(&word.to_lowercase())
    }

    pub(super) fn products(&self) -> impl Iterator<Item = &KnownName<'a>> {
        self.listed.iter().chain(OTHER_CARDS.iter())
    }

    /// The card that the catalog lists under this very text. A matrix may declare any name.
    pub(super) fn listed_as(&self, text: &str) -> Option<Card<'a>> {
        let mut cards = self.listed.iter().map(|entry| entry.card);
        cards.find(|card| card.name.eq_ignore_ascii_case(text.trim()))
    }

    /// Reads the name of one card or of a series.
    pub fn plain(&self, text: &str) -> Option<Reading<'a>> {
        if let Some(card) = self.listed_as(text) {
            return Some(Reading::Card(card));
        }
        // A number alone is one of CMake's archs.
        if !text.contains(char::is_alphabetic) {
            return None;
        }
        let mut name = Name::parse(text);
        let laptop_model = format!("{}m", name.model);
        if name.is_for_laptops && self.products().any(|entry| entry.name.model == laptop_model) {
            name.model = laptop_model;
        }
        let same_model: Vec<&KnownName> = self
            .products()
            .filter(|entry| entry.name.model == name.model && self.may_be(&name, entry.card))
            .collect();
        if let Some(reading) = Reading::one_of(self.fully_named(&name, &same_model)) {
            return Some(reading);
        }
        let series = self.series(text, &name);
        if !series.is_empty() {
            return Some(Reading::Series(series));
        }
        if name.model.is_empty() {
            return None;
        }
        // `RTX 8000` is the Quadro, but `RTX PRO 8000` is not.
        let lines = || TABLE.words.lines.iter().filter(|line| name.qualifiers.contains(*line));
        let in_line = |entry: &&KnownName| lines().all(|line| entry.name.qualifiers.contains(line));
        Reading::one_of(same_model.into_iter().filter(in_line).map(|entry| entry.card).collect())
    }

    /// Whether a card is of the vendor and the family that a name states.
    pub(super) fn may_be(&self, name: &Name, card: Card) -> bool {
        let family = self.catalog.info(card.arch).map_or("", |info| &info.family);
        let mut families = name.qualifiers.iter().filter(|word| self.is_family(word));
        name.fits_vendor(card.arch.vendor())
            && families.all(|word| word.eq_ignore_ascii_case(family))
    }

    /// The cards whose qualifiers are all in the name, and of those the ones with the most.
    fn fully_named(&self, name: &Name, same_model: &[&KnownName<'a>]) -> Vec<Card<'a>> {
        let mut named = same_model.to_vec();
        named.retain(|entry| entry.name.qualifiers.is_subset(&name.qualifiers));
        let most = named.iter().map(|entry| entry.name.qualifiers.len()).max();
        named.retain(|entry| Some(entry.name.qualifiers.len()) == most);
        // What a matrix declares outweighs `names.toml`.
        let is_listed =
            |entry: &&KnownName| self.listed.iter().any(|listed| listed.card == entry.card);
        if named.iter().any(is_listed) {
            named.retain(is_listed);
        }
        named.into_iter().map(|entry| entry.card).collect()
    }

    fn series(&self, text: &str, name: &Name) -> Vec<Card<'a>> {
        let wanted = Some(series_key(text));
        let members = self.listed.iter().filter(|entry| entry.series_key == wanted);
        members
            .map(|entry| entry.card)
            .filter(|card| name.fits_vendor(card.arch.vendor()))
            .collect()
    }

    /// The chips that have this code name, with or without a suffix such as `GL`.
    pub(super) fn chips(&self, model: &str) -> Vec<Card<'a>> {
        // The catalog lists an integrated GPU that has no name of its own by its code name.
        let is_code_name = |entry: &&KnownName| {
            self.catalog.info(entry.card.arch).is_some_and(|info| info.is_integrated())
                && entry.name.model.chars().all(char::is_alphabetic)
        };
        let has_name = |entry: &&KnownName| match model.strip_prefix(&entry.name.model) {
            Some(suffix) => is_chip_suffix(suffix),
            None => false,
        };
        let listed = self.listed.iter().filter(has_name).filter(is_code_name);
        CHIPS.iter().filter(has_name).chain(listed).map(|entry| entry.card).collect()
    }
}

/// Whether a text is empty, or is one or two of a chip's suffixes.
fn is_chip_suffix(text: &str) -> bool {
    let suffixes = &TABLE.words.chip_suffixes;
    let is_last = |rest: &str| rest.is_empty() || suffixes.iter().any(|suffix| suffix == rest);
    text.is_empty() || suffixes.iter().any(|suffix| text.strip_prefix(suffix).is_some_and(is_last))
}

/// A series' name without brand and spacing. One that is only a brand, such as `Jetson`, keeps it.
fn series_key(text: &str) -> String {
    let name = Name::parse(text);
    if name.model.is_empty() {
        return text.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
    }
    let families = name.qualifiers.iter().filter(|word| TABLE.words.families.contains(word));
    families.fold(name.model.clone(), |key, family| key + family)
}
