//! Reads arch lists in the spellings of CMake, PyTorch, nvcc, clang and TheRock, and card names.

use std::ops::Range;

use crate::{Arch, Catalog, NvidiaArch, Suffix, join, nearest};

/// The most words in one list.
const MAX_WORDS: usize = 1024;
/// The most words in a card's name, brand included.
const LONGEST_CARD: usize = 7;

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

/// A word of the list. A comma or another separator starts a new `group`, and only words of one
/// group can form a card's name.
struct Word<'a> {
    text: &'a str,
    span: Range<usize>,
    group: usize,
}

fn words(list: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut start = 0;
    let mut group = 0;
    for (at, c) in list.char_indices().chain([(list.len(), ',')]) {
        let is_separator = ",;[]\"'".contains(c);
        if is_separator || c.is_whitespace() {
            if start < at {
                words.push(Word { text: &list[start..at], span: start..at, group });
            }
            start = at + c.len_utf8();
            group += usize::from(is_separator);
        }
    }
    words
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
        let mut rest = &words[..];
        while !rest.is_empty() {
            let (used, result) = self.item(list, rest);
            let span = rest[0].span.start..rest[used - 1].span.end;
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

    /// Reads the item that `words` start with. Also returns how many words the item has.
    fn item(&self, list: &str, words: &[Word]) -> (usize, Result<Option<Meaning>, BadItem>) {
        if let Some(item) = self.compiler_flag(words) {
            return item;
        }
        let first = self.word(words[0].text);
        if let Ok(Meaning::Native | Meaning::All { .. }) = first {
            return (1, first.map(Some));
        }

        let is_arch = |word: &Word| word.text.parse::<Arch>().is_ok();
        let phrase = |length: usize| &list[words[0].span.start..words[length - 1].span.end];
        let in_group = words.iter().take_while(|word| word.group == words[0].group);
        let longest = in_group.take(LONGEST_CARD).count();
        if !is_arch(&words[0]) {
            // The longest name wins, so that `RX 6600 XT` is not read as `RX 6600`.
            for length in (1..=longest).rev() {
                let cards = self.cards_named(phrase(length));
                if !cards.is_empty() {
                    let archs = cards.iter().map(|card| card.arch.clone()).collect();
                    return (length, Ok(Some(Meaning::Archs(archs))));
                }
            }
        }
        // A word of only letters, such as `RX`, starts a card's name, so the error quotes the whole
        // name.
        if first.is_err() && longest > 1 && words[0].text.chars().all(char::is_alphabetic) {
            let length = words[..longest].iter().take_while(|word| !is_arch(word)).count();
            return (length, Err(self.unknown(phrase(length))));
        }
        (1, first.map(Some))
    }

    /// Like [`Self::item`], if `words` start with one of nvcc's or clang's options for archs.
    fn compiler_flag(&self, words: &[Word]) -> Option<(usize, Result<Option<Meaning>, BadItem>)> {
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
        let info = self.info(arch).ok_or_else(|| self.unknown(word))?;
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
        let guesses = match prefixed.or_else(|| nearest(word, &names)) {
            Some(name) => vec![name.as_str()],
            None => self.similar_cards(word),
        };
        let help = match guesses.as_slice() {
            [] => "write an arch (gfx1032, sm_86, 8.6+PTX) or a card (RX 6600)".to_owned(),
            [guess] => format!("did you mean `{guess}`?"),
            several => format!("did you mean one of {}?", join(several)),
        };
        BadItem { problem: format!("unknown arch or card `{word}`"), help }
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
