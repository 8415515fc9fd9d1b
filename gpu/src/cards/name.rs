//! Takes a product's name apart into its vendor, its model and the words that qualify the model.

use std::collections::BTreeSet;

use super::table::TABLE;
use crate::Vendor;

/// `NVIDIA Quadro RTX 4000 with Max-Q Design` has the model `rtx4000` and the qualifier `quadro`.
#[derive(Debug, Clone, Default)]
pub struct Name {
    pub vendors: BTreeSet<Vendor>,
    /// The words of the model, in lower case.
    pub words: Vec<String>,
    /// Those words joined, so that spacing makes no difference.
    pub model: String,
    /// The product line, family and memory size, which tell cards of one model apart.
    pub qualifiers: BTreeSet<String>,
    pub is_for_laptops: bool,
}

impl Name {
    pub fn parse(text: &str) -> Self {
        let known = &TABLE.words;
        let all = split(text);
        let mut name = Self::default();
        let mut rest = &all[..];
        while let Some(word) = rest.first() {
            let ignored = ignored_words(rest);
            if ignored > 0 {
                rest = &rest[ignored..];
                continue;
            }
            if known.amd.contains(word) {
                name.vendors.insert(Vendor::Amd);
            } else if known.nvidia.contains(word) {
                name.vendors.insert(Vendor::Nvidia);
            } else if known.laptops.contains(word) {
                name.is_for_laptops = true;
            } else if is_qualifier(word) {
                name.qualifiers.insert(word.clone());
            } else {
                name.words.push(word.clone());
            }
            rest = &rest[1..];
        }
        name.model = name.words.concat();
        name
    }

    /// Whether the name has no word of another vendor's.
    pub fn fits_vendor(&self, vendor: Vendor) -> bool {
        self.vendors.iter().all(|named| *named == vendor)
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_number_with(word: &str, units: &[&str]) -> bool {
    units.iter().any(|unit| word.strip_suffix(unit).is_some_and(is_number))
}

fn is_qualifier(word: &String) -> bool {
    let known = &TABLE.words;
    // `144G` is a memory size, but `2400G` is a Ryzen.
    let is_memory =
        is_number_with(word, &["gb"]) || (word.len() <= 4 && is_number_with(word, &["g"]));
    is_memory
        || [&known.lines, &known.qualifiers, &known.families].iter().any(|list| list.contains(word))
}

/// A text's words in lower case. A memory size is one word, however it is spaced.
fn split(text: &str) -> Vec<String> {
    let lower = text.to_lowercase();
    let mut words: Vec<String> = Vec::new();
    let chunks = lower.split([' ', '/']).map(without_vgpu_profile);
    let parts = chunks.flat_map(|chunk| chunk.split(|c: char| !c.is_alphanumeric()));
    for word in parts.filter(|word| !word.is_empty()) {
        let before_unit = word.strip_suffix("gb").unwrap_or_default();
        let before_size = before_unit.trim_end_matches(|c: char| c.is_ascii_digit());
        match words.last_mut() {
            Some(last) if word == "gb" && is_number(last) => last.push_str(word),
            _ if !before_size.is_empty() && before_size != before_unit => {
                words.push(before_size.to_owned());
                words.push(word[before_size.len()..].to_owned());
            }
            _ => words.push(word.to_owned()),
        }
    }
    words
}

/// Removes the share of a card that a virtual machine has, as in `A10-24Q` and `A100D-7-80C`.
fn without_vgpu_profile(text: &str) -> &str {
    let Some((card, profile)) = text.rsplit_once('-') else { return text };
    // The number in `RX-Vega-56` is the model's, and that in `A40-12` is a share of the memory.
    let has_model = card.contains(|c: char| c.is_ascii_digit());
    let is_size = has_model && profile.len() <= 2 && is_number(profile);
    if !is_size && !is_number_with(profile, &["a", "b", "b4", "c", "cme", "q"]) {
        return text;
    }
    match card.rsplit_once('-') {
        Some((card, slices)) if slices.len() == 1 && is_number(slices) => card,
        _ => card,
    }
}

/// How many words at the start say nothing about the arch.
fn ignored_words(words: &[String]) -> usize {
    let known = &TABLE.words;
    let first = words[0].as_str();
    if first == "rev" {
        return words.len().min(2);
    }
    if first == "mig" {
        // A MIG profile, such as `1c.3g.20gb` or `1g.10gb+me`.
        let is_profile = |word: &&String| is_number_with(word, &["c", "g", "gb"]) || *word == "me";
        return 1 + words[1..].iter().take_while(is_profile).count();
    }
    let is_version = |text: &str| text.is_empty() || text.starts_with(|c: char| c.is_ascii_digit());
    if known.versioned.iter().any(|word| first.strip_prefix(word).is_some_and(is_version)) {
        return 1;
    }
    let mut longest = 0;
    for phrase in known.ignored.iter().filter(|phrase| phrase.starts_with(first)) {
        let length = phrase.split(' ').count();
        if words.iter().take(length).eq(phrase.split(' ')) {
            longest = longest.max(length);
        }
    }
    longest
}
