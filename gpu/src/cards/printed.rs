//! Reads what a system prints for a card, which has more than the product's name:
//!
//! ```text
//! 01:00.0 VGA compatible controller [0300]: NVIDIA Corporation GA102 [GeForce RTX 3090] [10de:2204] (rev a1)
//! deviceName = AMD Radeon Graphics (RADV GFX1151)
//! ```
//!
//! PCI ids take precedence over the chip's code name, and that over the product's name.

use super::card::{Card, Reading};
use super::name::Name;
use super::names::Names;
use crate::{Arch, Vendor};

/// No system prints a longer line for a card.
const MAX_BYTES: usize = 400;
/// The most words in a chip's code name.
const LONGEST_CHIP: usize = 3;

/// A line, taken apart.
#[derive(Default)]
struct Line {
    /// What comes before the name, such as `Marketing Name`.
    label: String,
    /// What is in neither brackets nor parentheses.
    outside: String,
    bracketed: Vec<String>,
    parenthesized: Vec<String>,
}

impl Line {
    fn parse(text: &str) -> Self {
        let mut line = Self::default();
        let mut inside = String::new();
        let mut depth = 0usize;
        for (at, c) in text.char_indices() {
            match c {
                '(' | '[' if depth == 0 => depth = 1,
                ')' | ']' if depth == 1 => {
                    depth = 0;
                    let list = if c == ']' { &mut line.bracketed } else { &mut line.parenthesized };
                    list.push(std::mem::take(&mut inside));
                    line.outside.push(' ');
                }
                _ if depth > 0 => {
                    depth += usize::from("([".contains(c));
                    depth -= usize::from(")]".contains(c));
                    inside.push(c);
                }
                ':' | '=' if text[at + 1..].starts_with(char::is_whitespace) => {
                    line = Self { label: line.outside, ..Self::default() };
                }
                _ => line.outside.push(c),
            }
        }
        // A text that ends inside brackets is kept, so that its words are not overlooked.
        line.outside += &inside;
        line
    }
}

impl<'a> Names<'a> {
    /// Reads a text that is all about one card or series.
    pub fn printed(&self, text: &str) -> Option<Reading<'a>> {
        if let Some(card) = self.listed_as(text) {
            return Some(Reading::Card(card));
        }
        if text.len() > MAX_BYTES {
            return None;
        }
        let line = Line::parse(text);
        if self.plain(&line.label).is_some() {
            return None;
        }
        let named = self.named(&line);
        match pci_ids(&line).and_then(|(vendor, device)| self.catalog.by_pci(vendor, device)) {
            Some(info) => Some(with_arch(named, &info.name)),
            None => named,
        }
    }

    fn named(&self, line: &Line) -> Option<Reading<'a>> {
        let is_product =
            |text: &&String| !Name::parse(text).model.is_empty() && colon_ids(text).is_none();
        if let Some(product) = line.bracketed.iter().find(is_product) {
            return self.chip_and_product(&line.outside, product);
        }

        // rocminfo has `Name: gfx1100` and `Name: amdgcn-amd-amdhsa--gfx1100`.
        let target = line.outside.trim().trim_start_matches("amdgcn-amd-amdhsa--");
        if let Some(info) = target.parse().ok().and_then(|arch| self.catalog.info(&arch)) {
            return Some(Reading::Arch(&info.name));
        }

        let mut outside = without_cpu(&line.outside).to_owned();
        // `TITAN X (Pascal)` and `RX 6750 GRE (12GB)` need the word in their parentheses.
        for remark in line.parenthesized.iter().filter(|text| Name::parse(text).model.is_empty()) {
            outside += &format!(" {remark}");
        }
        let reading = self.product_or_chip(&outside);
        if matches!(reading, Some(Reading::Ambiguous(_))) && self.is_list(&outside) {
            return None;
        }
        // `Strix` is a chip of AMD's, and also a brand of other makers' cards.
        let vendors = Name::parse(&line.outside).vendors;
        let is_credible = |chip: &Card| reading.is_some() || vendors.contains(&chip.arch.vendor());
        let mut chips = line.parenthesized.iter().filter_map(|remark| self.chip_in(remark));
        let chip = chips.find(is_credible);
        match (reading, chip) {
            (None, None) => {
                // A driver on top of another names the card: `Microsoft Direct3D12 (AMD Radeon …)`.
                let mut remarks = line.parenthesized.iter();
                self.printed(remarks.find(|text| !Name::parse(text).vendors.is_empty())?)
            }
            (reading, None) => reading,
            (Some(Reading::Card(card)), Some(chip)) => Reading::one_of(vec![card, chip]),
            (reading, Some(chip)) => Some(with_arch(reading, chip.arch)),
        }
    }

    /// Reads lspci's `Navi 23 [Radeon RX 6600/6600 XT]`.
    fn chip_and_product(&self, chip: &str, product: &str) -> Option<Reading<'a>> {
        let words = Name::parse(chip).words;
        let product = self.alternatives(product);
        if words.is_empty() {
            return product;
        }
        let chips = (1..=words.len().min(LONGEST_CHIP))
            .rev()
            .map(|length| self.chips(&words[..length].concat()))
            .find(|chips| !chips.is_empty())?;
        let mut cards = product.map(Reading::into_cards).unwrap_or_default();
        cards.retain(|card| chips.iter().any(|chip| chip.arch == card.arch));
        Reading::one_of(if cards.is_empty() { chips } else { cards })
    }

    fn product_or_chip(&self, text: &str) -> Option<Reading<'a>> {
        let name = Name::parse(text);
        let mut chips = self.chips(&name.model);
        chips.retain(|chip| self.may_be(&name, *chip));
        match self.alternatives(text) {
            // `Vega 10` is a chip, and `Radeon Vega 10` is an integrated GPU with another chip.
            Some(Reading::Card(card)) if name.vendors.is_empty() && name.qualifiers.is_empty() => {
                Reading::one_of([vec![card], chips].concat())
            }
            None => Reading::one_of(chips),
            reading => reading,
        }
    }

    /// Whether a text is whole names with ` / ` between them, each of which is meant.
    fn is_list(&self, text: &str) -> bool {
        // The `860M` of `Radeon 840M / 860M` goes on from the name before it.
        let is_whole = |part: &str| {
            let is_clear = matches!(self.plain(part), Some(Reading::Card(_) | Reading::Series(_)));
            is_clear && part.starts_with(char::is_alphabetic)
        };
        text.contains(" / ") && text.split(" / ").all(is_whole)
    }

    /// Reads a name that may list products, as `Radeon RX 7700 XT / 7800 XT` does.
    fn alternatives(&self, text: &str) -> Option<Reading<'a>> {
        let mut parts = text.split('/').filter(|part| !Name::parse(part).model.is_empty());
        let (Some(first), Some(second)) = (parts.next(), parts.next()) else {
            return self.plain(text);
        };
        let brand = first.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
        let mut cards = self.plain(first)?.into_cards();
        for part in std::iter::once(second).chain(parts) {
            let part = part.trim();
            let reading = self.plain(&format!("{brand}{part}")).or_else(|| self.plain(part))?;
            cards.extend(reading.into_cards());
        }
        Reading::one_of(cards)
    }

    /// The chip that a driver names in parentheses: `RADV NAVI23`, or `radeonsi, gfx1151, LLVM 19`.
    fn chip_in(&self, remark: &str) -> Option<Card<'a>> {
        // With a vendor's name, the remark is a product's name, whose words may look like chips.
        if !Name::parse(remark).vendors.is_empty() {
            return None;
        }
        remark.split([' ', ',']).find_map(|word| {
            // Mesa has `GFX1103_R1`.
            let arch = word.parse::<Arch>().ok().or_else(|| word.split('_').next()?.parse().ok());
            if let Some(info) = arch.and_then(|arch| self.catalog.info(&arch)) {
                return Some(Card { name: &info.family, series: &info.family, arch: &info.name });
            }
            match self.chips(&Name::parse(word).model)[..] {
                [chip] => Some(chip),
                _ => None,
            }
        })
    }
}

/// The card of this arch among those that a name may be, or else the arch alone.
fn with_arch<'a>(named: Option<Reading<'a>>, arch: &'a Arch) -> Reading<'a> {
    let cards = named.map(Reading::into_cards).unwrap_or_default();
    match cards.into_iter().find(|card| card.arch == arch) {
        Some(card) => Reading::Card(card),
        None => Reading::Arch(arch),
    }
}

/// The GPU of `AMD Ryzen 7 7840HS w/ Radeon 780M Graphics`.
fn without_cpu(text: &str) -> &str {
    let lower = text.to_ascii_lowercase();
    let found = [" w/ ", " with radeon"].iter().find_map(|mark| lower.find(mark));
    match found.and_then(|at| text[at + 1..].split_once(' ')) {
        Some((_, gpu)) => gpu,
        None => text,
    }
}

/// The ids in `[10de:2204]`, in Windows' `PCI\VEN_10DE&DEV_2204`, or in `NVIDIA Corporation Device
/// 2204`, which lspci prints for a card that is newer than its database.
fn pci_ids(line: &Line) -> Option<(Vendor, u16)> {
    let mut texts = line.bracketed.iter().chain([&line.outside]);
    if let Some((vendor, device)) = texts.find_map(|text| colon_ids(text)) {
        return Some((Vendor::from_pci_id(vendor)?, device));
    }
    let upper = line.outside.to_ascii_uppercase();
    let after = |key: &str| hex_id(upper.split_once(key)?.1.get(..4)?);
    if let (Some(vendor), Some(device)) = (after("VEN_"), after("&DEV_")) {
        return Some((Vendor::from_pci_id(vendor)?, device));
    }
    let name = Name::parse(&format!("{} {}", line.bracketed.join(" "), line.outside));
    match &name.words[..] {
        [word, device] if word == "device" => Some((*name.vendors.first()?, hex_id(device)?)),
        _ => None,
    }
}

fn colon_ids(text: &str) -> Option<(u16, u16)> {
    let (vendor, device) = text.trim().split_once(':')?;
    Some((hex_id(vendor)?, hex_id(device)?))
}

fn hex_id(text: &str) -> Option<u16> {
    u16::from_str_radix(text, 16).ok().filter(|_| text.len() == 4)
}
