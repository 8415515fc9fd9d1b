//! Reads arch lists in the spellings of CMake, PyTorch, nvcc, clang and TheRock, and card names.

use std::cell::LazyCell;
use std::ops::Range;

use crate::cards::{AmbiguousName, Names, Reading};
use crate::{Arch, Catalog, NvidiaArch, Suffix, nearest};

/// The most words in one list.
const MAX_WORDS: usize = 1024;
/// The most words in a card's name, brand included.
const LONGEST_CARD: usize = 12;

/// One item of an arch list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ArchListItem {
    /// Its byte range in the text.
    pub span: Range<usize>,
    /// What it asks for.
    pub meaning: Meaning,
}

/// What an item of an arch list asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Meaning {
    /// These archs, all of them in the catalog.
    Archs(Vec<Arch>),
    /// The cards in this PC.
    Native,
    /// Every arch that the CUDA toolkit has; see [`Catalog::all_cuda`].
    All {
        /// Only one arch of each major.
        majors_only: bool,
    },
}

/// An item of an arch list that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{problem}; {help}")]
pub struct SpellingError {
    /// Its byte range in the text.
    pub span: Range<usize>,
    /// What is wrong, naming the item.
    pub problem: String,
    /// What to write.
    pub help: String,
}

impl SpellingError {
    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        self.problem.clone()
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<String> {
        Some(self.help.clone())
    }
}

/// A [`SpellingError`] whose place in the text is not known yet.
struct BadItem {
    problem: String,
    help: String,
}

/// What an item means, if anything, and how many words it has.
type Item = (usize, Result<Option<Meaning>, BadItem>);

/// A word of the list.
struct Word<'a> {
    text: &'a str,
    span: Range<usize>,
    /// Any separator but a space starts a new group.
    group: usize,
    /// Like `group`, but brackets do not start one, and a new line does. What a system prints for
    /// one card is one field.
    field: usize,
    starts_field: bool,
}

fn words(list: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let mut start = 0;
    let mut group = 0;
    let mut field = 0;
    let mut in_parentheses = false;
    for (at, c) in list.char_indices().chain([(list.len(), ';')]) {
        if "()".contains(c) {
            in_parentheses = c == '(';
        }
        // Mesa lists its versions in parentheses, and lspci has "Advanced Micro Devices, Inc."
        let is_in_name = c == ',' && (in_parentheses || list[at..].starts_with(", Inc."));
        let is_separator = ",;[]\"'".contains(c) && !is_in_name;
        if is_separator || c.is_whitespace() {
            if start < at {
                let starts_field = words.last().is_none_or(|last| last.field != field);
                let text = &list[start..at];
                words.push(Word { text, span: start..at, group, field, starts_field });
            }
            start = at + c.len_utf8();
            group += usize::from(is_separator);
            field += usize::from(c == '\n' || (is_separator && !"[]".contains(c)));
        }
    }
    words
}

/// The place of some words in the list, with the bracket that closes one of theirs.
fn span_of(list: &str, words: &[Word]) -> Range<usize> {
    let span = words[0].span.start..words[words.len() - 1].span.end;
    let text = &list[span.clone()];
    let is_open = text.rfind('[') > text.rfind(']');
    let closes = is_open && list[span.end..].starts_with(']');
    span.start..span.end + usize::from(closes)
}

fn is_arch(word: &Word) -> bool {
    word.text.parse::<Arch>().is_ok()
}

/// The words at the start that are of one group, as far as a card's name can reach.
fn in_group<'w, 'a>(words: &'w [Word<'a>]) -> &'w [Word<'a>] {
    let same = words.iter().take(LONGEST_CARD).take_while(|word| word.group == words[0].group);
    &words[..same.count()]
}

/// The longest name that `words` start with, so that `RX 6600 XT` is not read as `RX 6600`.
fn longest_name<'a>(names: &Names<'a>, list: &str, words: &[Word]) -> Option<(usize, Reading<'a>)> {
    let words = in_group(words);
    (1..=words.len()).rev().find_map(|length| {
        // In `RTX 3090 Quadro RTX 4000`, the brand belongs to the second card.
        if length < words.len() && length > 1 && names.is_brand(words[length - 1].text) {
            return None;
        }
        Some((length, names.plain(&list[span_of(list, &words[..length])])?))
    })
}

impl Catalog {
    /// Reads an arch list. Every item ends up in one of the two results, so none is silently
    /// skipped.
    pub fn parse_list(&self, list: &str) -> (Vec<ArchListItem>, Vec<SpellingError>) {
        let mut entries = Vec::new();
        let mut errors = Vec::new();
        let words = words(list);
        if let Some(word) = words.get(MAX_WORDS) {
            let problem = format!("the arch list has more than {MAX_WORDS} words");
            let help = "list each arch once".to_owned();
            return (entries, vec![SpellingError { span: word.span.clone(), problem, help }]);
        }
        // A list of archs alone never reads the table of names.
        let names = LazyCell::new(|| Names::of(self));
        let mut rest = &words[..];
        while !rest.is_empty() {
            let (used, result) = match self.arch_item(rest) {
                Some(item) => item,
                None => self.name_item(&names, list, rest),
            };
            let span = span_of(list, &rest[..used]);
            match result {
                Ok(None) => {}
                Ok(Some(meaning)) => entries.push(ArchListItem { span, meaning }),
                Err(BadItem { problem, help }) => {
                    errors.push(SpellingError { span, problem, help })
                }
            }
            rest = &rest[used..];
        }
        (entries, errors)
    }

    /// What `all` and `all-major` mean for a toolkit: its archs, and PTX for the newest major.
    pub fn all_cuda(&self, toolkit: &crate::Version, majors_only: bool) -> Vec<Arch> {
        let installable = &self.installable_cuda;
        let toolkit = if installable.is_in(toolkit) { installable } else { toolkit };
        let known = self.archs().iter().filter(|info| self.compiles(toolkit, &info.name));
        let mut real: Vec<NvidiaArch> = known
            .filter_map(|info| match info.name {
                Arch::Nvidia(arch) => Some(arch),
                Arch::Amd(_) => None,
            })
            .collect();
        real.sort();
        let mut majors = real.clone();
        majors.dedup_by_key(|arch| arch.major());
        let ptx = majors.last().map(|newest| NvidiaArch { ptx: true, ..*newest });
        let machine_code = if majors_only { majors } else { real };
        machine_code.into_iter().chain(ptx).map(Arch::Nvidia).collect()
    }

    /// Reads the item that `words` start with, unless it may be a card's name.
    fn arch_item(&self, words: &[Word]) -> Option<Item> {
        if let Some(item) = self.compiler_flag(words) {
            return Some(item);
        }
        let meaning = self.word(words[0].text);
        (meaning.is_ok() || is_arch(&words[0])).then(|| (1, meaning.map(Some)))
    }

    /// Reads the name of a card or a series that `words` start with.
    fn name_item(&self, names: &Names, list: &str, words: &[Word]) -> Item {
        let text = |length: usize| &list[span_of(list, &words[..length])];
        if words[0].starts_field {
            let length = words.iter().take_while(|word| word.field == words[0].field).count();
            if let Some(reading) = names.printed(text(length)) {
                return (length, self.meaning_of(text(length), reading));
            }
            // The product in lspci's brackets may share its name with a card of another chip.
            if text(length).contains('[') {
                return (length, Err(self.unknown(text(length))));
            }
        }

        let group = in_group(words);
        let name = longest_name(names, list, words);
        if let Some((length, reading)) = &name
            && (*length == group.len() || self.may_follow(names, reading, list, &words[*length..]))
        {
            return (*length, self.meaning_of(text(*length), reading.clone()));
        }
        // A word of only letters, such as `RX`, starts a card's name, so the error quotes the whole
        // name.
        let starts_name = name.is_some() || words[0].text.chars().all(char::is_alphabetic);
        if starts_name && group.len() > 1 {
            let length = group.iter().take_while(|word| !is_arch(word)).count();
            return (length, Err(self.unknown(text(length))));
        }
        (1, self.word(words[0].text).map(Some))
    }

    /// Whether `rest` starts a new item, and is not the end of a name that starts like a known one.
    fn may_follow(&self, names: &Names, before: &Reading, list: &str, rest: &[Word]) -> bool {
        // `H100 Blackwell` is a list. `RTX A6000 Ada` is a wrong name for either of two cards.
        if let Reading::Card(card) = before
            && names.is_family(rest[0].text)
        {
            return self.cards().any(|listed| listed == *card);
        }
        self.arch_item(rest).is_some() || longest_name(names, list, rest).is_some()
    }

    fn meaning_of(&self, text: &str, reading: Reading) -> Result<Option<Meaning>, BadItem> {
        let archs: Vec<Arch> = match reading {
            Reading::Card(card) => vec![card.arch.clone()],
            Reading::Arch(arch) => vec![arch.clone()],
            Reading::Series(cards) => cards.iter().map(|card| card.arch.clone()).collect(),
            Reading::Ambiguous(cards) => {
                let name = AmbiguousName::new(text, &cards);
                return Err(BadItem { problem: name.problem(), help: name.help() });
            }
        };
        for arch in &archs {
            self.check(text, arch)?;
        }
        Ok(Some(Meaning::Archs(archs)))
    }

    /// Reads one of nvcc's or clang's options for archs, if `words` start with one.
    fn compiler_flag(&self, words: &[Word]) -> Option<Item> {
        let lowercase = |index: usize| words.get(index).map(|word| word.text.to_lowercase());
        let first = lowercase(0)?;
        let next = lowercase(1);
        let (flag, value) = first.split_once('=').unwrap_or((&first, ""));
        let (used, value) = match &next {
            Some(next) if value.is_empty() => (2, next.as_str()),
            _ => (1, value),
        };
        let code_follows = lowercase(used).is_some_and(|word| word.starts_with("code="));
        let meaning = match flag {
            // Of `-gencode arch=compute_86,code=[…]`, only `code` says what is shipped.
            "-gencode" | "--generate-code" | "arch" if code_follows => {
                return Some((used, Ok(None)));
            }
            _ if value.is_empty() => return None,
            "code" | "-code" | "--offload-arch" | "--amdgpu-target" => self.word(value),
            "-arch" | "--gpu-architecture" => self.word(value).map(with_implied_ptx),
            _ => return None,
        };
        Some((used, meaning.map(Some)))
    }

    fn word(&self, word: &str) -> Result<Meaning, BadItem> {
        let lower = word.to_lowercase();
        match lower.as_str() {
            "native" => return Ok(Meaning::Native),
            "all" => return Ok(Meaning::All { majors_only: false }),
            "all-major" => return Ok(Meaning::All { majors_only: true }),
            "off" => {
                let problem = format!("`{word}` leaves the choice of archs to the compiler");
                let help = "list the archs that the package is for".to_owned();
                return Err(BadItem { problem, help });
            }
            _ => {}
        }
        if let Some(sm) = lower.strip_prefix("lto_") {
            let problem = format!("`{word}` is input for a linker, and no card runs it");
            let help = format!("write sm_{sm} for machine code or compute_{sm} for PTX");
            return Err(BadItem { problem, help });
        }
        if let Some(archs) = self.group(word) {
            return Ok(Meaning::Archs(archs));
        }
        let archs = match (lower.parse::<Arch>(), numeric(&lower)) {
            (Ok(arch), _) => vec![arch],
            (_, Some(archs)) => archs,
            (Err(error), None) if word.contains(':') => {
                let problem = format!("`{word}` is not a target ID");
                return Err(BadItem { problem, help: error.reason.to_owned() });
            }
            _ => return Err(self.unknown(word)),
        };
        for arch in &archs {
            self.check(word, arch)?;
        }
        Ok(Meaning::Archs(archs))
    }

    /// The members of a PyTorch name, a TheRock family or an AMD family.
    fn group(&self, word: &str) -> Option<Vec<Arch>> {
        let named = |name: &String| name.eq_ignore_ascii_case(word);
        if let Some((_, archs)) = self.aliases.iter().find(|(name, _)| named(name)) {
            return Some(archs.clone());
        }
        let kind = self.therock_kinds.iter().find(|(name, _)| named(name)).map(|(_, kind)| *kind);
        let members = self.archs().iter().filter(|info| match kind {
            Some(_) => info.kind == kind && !info.therock.is_empty(),
            None => {
                info.therock.iter().any(named)
                    || (named(&info.family) && !info.is_generic() && info.until.is_none())
            }
        });
        let members: Vec<Arch> = members.map(|info| info.name.clone()).collect();
        (!members.is_empty()).then_some(members)
    }

    /// Refuses an arch that the catalog lacks, or a feature or suffix that it does not take.
    fn check(&self, word: &str, arch: &Arch) -> Result<(), BadItem> {
        let Some(info) = self.info(arch) else {
            return Err(if self.is_older_arch(arch) {
                too_old(word, arch)
            } else {
                self.unknown(word)
            });
        };
        let refuse = |lacking: String| BadItem {
            problem: format!("`{word}`: {} has no {lacking}", info.name),
            help: format!("write {}", info.name),
        };
        match arch {
            Arch::Amd(amd) => {
                for (feature, _) in amd.settings() {
                    if !info.features.contains(&feature) {
                        return Err(refuse(format!("{feature} setting")));
                    }
                }
            }
            Arch::Nvidia(NvidiaArch { suffix, .. }) => {
                if *suffix != Suffix::None && !info.suffixes.contains_key(suffix.letter()) {
                    return Err(refuse(format!("`{}` form", suffix.letter())));
                }
            }
        }
        Ok(())
    }

    /// The error for an unknown name, with a suggestion if a known name is similar.
    fn unknown(&self, word: &str) -> BadItem {
        let archs = self.archs().iter().flat_map(|info| {
            let other_spelling = match info.name {
                Arch::Nvidia(NvidiaArch { sm, .. }) if word.contains('.') => {
                    format!("{}.{}", sm / 10, sm % 10)
                }
                Arch::Nvidia(NvidiaArch { sm, .. }) => format!("compute_{sm}"),
                Arch::Amd(_) => info.family.clone(),
            };
            [info.name.to_string(), other_spelling].into_iter().chain(info.therock.iter().cloned())
        });
        let names: Vec<String> = archs.chain(self.aliases.keys().cloned()).collect();
        let prefixed = names.iter().find(|name| **name == format!("gfx{word}"));
        let cards = Names::of(self);
        // `GTX 2060` is only three letters from `gfx1030`.
        let near = if cards.looks_like_card(word) { None } else { nearest(word, &names) };
        let help = match prefixed.or(near) {
            Some(name) => format!("did you mean `{name}`?"),
            None => cards.suggestion(word).unwrap_or_else(|| {
                "write an arch (gfx1032, sm_86, 8.6+PTX) or a card (RX 6600)".to_owned()
            }),
        };
        BadItem { problem: format!("unknown arch or card `{word}`"), help }
    }
}

fn too_old(word: &str, arch: &Arch) -> BadItem {
    let arch = arch.base();
    BadItem {
        problem: format!("`{word}` is too old: fatship knows no arch as old as {arch}"),
        help: format!("leave it out, or declare {arch} under `catalog` if your compiler has it"),
    }
}

/// Reads CMake's `86`, `86-real` and `86-virtual`, and PyTorch's `8.6` and `8.6+PTX`.
fn numeric(word: &str) -> Option<Vec<Arch>> {
    let (number, ending) = word.split_at(word.find(['-', '+']).unwrap_or(word.len()));
    let dotted = number.split_once('.');
    // One value for each arch that the word stands for, which says whether that arch is PTX.
    let forms: &[bool] = match ending {
        "" if dotted.is_some() => &[false],
        "" | "+ptx" => &[false, true],
        "-real" => &[false],
        "-virtual" => &[true],
        _ => return None,
    };
    let digits = match dotted {
        Some((major, minor)) if minor.trim_end_matches(['a', 'f']).len() == 1 => {
            format!("{major}{minor}")
        }
        Some(_) => return None,
        None => number.strip_prefix("sm_").unwrap_or(number).to_owned(),
    };
    forms.iter().map(|&ptx| NvidiaArch::parse(&digits, ptx).map(Arch::Nvidia)).collect()
}

/// Adds the PTX that nvcc's `-arch` implies: `-arch=sm_120a` also ships `compute_120a` and
/// `compute_120`.
fn with_implied_ptx(meaning: Meaning) -> Meaning {
    let Meaning::Archs(mut archs) = meaning else { return meaning };
    if let [Arch::Nvidia(real @ NvidiaArch { ptx: false, .. })] = archs[..] {
        archs.push(Arch::Nvidia(NvidiaArch { ptx: true, ..real }));
        if real.suffix == Suffix::Exact {
            archs.push(Arch::Nvidia(NvidiaArch { ptx: true, suffix: Suffix::None, ..real }));
        }
    }
    Meaning::Archs(archs)
}
