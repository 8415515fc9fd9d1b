//! Arch lists as CMake, PyTorch, nvcc, clang, TheRock and people write them.

use std::ops::Range;

use crate::{Arch, Catalog, NvidiaArch, Suffix, join, nearest};

/// The most words in one list.
const MAX_WORDS: usize = 1024;
/// The most words in a card's name, brand included.
const LONGEST_CARD: usize = 7;

/// One item of an arch list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Where it stands in the text.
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
    /// Where it stands in the text.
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

type Refusal = (String, String);

/// A word of the list. Only words of one `group`, which no comma parts, can form a card's name.
struct Word<'a> {
    text: &'a str,
    span: Range<usize>,
    group: usize,
}

fn words(list: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let (mut start, mut group) = (0, 0);
    for (at, c) in list.char_indices().chain([(list.len(), ',')]) {
        let hard = ",;[]\"'".contains(c);
        if hard || c.is_whitespace() {
            if start < at {
                words.push(Word { text: &list[start..at], span: start..at, group });
            }
            start = at + c.len_utf8();
            group += usize::from(hard);
        }
    }
    words
}

impl Catalog {
    /// Reads an arch list. Every item gives an entry or an error: none is skipped.
    pub fn parse_list(&self, list: &str) -> (Vec<Entry>, Vec<SpellingError>) {
        let (mut entries, mut errors) = (Vec::new(), Vec::new());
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
                Ok(Some(meaning)) => entries.push(Entry { span, meaning }),
                Err((problem, help)) => errors.push(SpellingError { span, problem, help }),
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
        if majors_only { majors } else { real }.into_iter().chain(ptx).map(Arch::Nvidia).collect()
    }

    /// Reads the item that `words` start with, and says how many words it took.
    fn item(&self, list: &str, words: &[Word]) -> (usize, Result<Option<Meaning>, Refusal>) {
        let lower = words[0].text.to_lowercase();
        let next = words.get(1).map(|word| word.text.to_lowercase());
        let (flag, value) = lower.split_once('=').unwrap_or((&lower, ""));
        let (used, value) = match &next {
            Some(next) if value.is_empty() => (2, next.as_str()),
            _ => (1, value),
        };
        match flag {
            // Of `-gencode arch=compute_86,code=[…]`, only `code` says what is shipped.
            "-gencode" | "--generate-code" | "arch"
                if words.get(used).is_some_and(|w| w.text.to_lowercase().starts_with("code=")) =>
            {
                return (used, Ok(None));
            }
            "code" | "-code" | "--offload-arch" | "--amdgpu-target" if !value.is_empty() => {
                return (used, self.word(value).map(Some));
            }
            "-arch" | "--gpu-architecture" if !value.is_empty() => {
                return (used, self.word(value).map(|meaning| Some(with_implied_ptx(meaning))));
            }
            _ => {}
        }

        let first = self.word(words[0].text);
        let phrase = |n: usize| &list[words[0].span.start..words[n - 1].span.end];
        let run = words.iter().take_while(|word| word.group == words[0].group).take(LONGEST_CARD);
        let run = run.count();
        if let Ok(Meaning::Native | Meaning::All { .. }) = first {
            return (1, first.map(Some));
        }
        for n in (1..=run).rev().filter(|_| words[0].text.parse::<Arch>().is_err()) {
            let cards = self.cards_named(phrase(n));
            if !cards.is_empty() {
                let archs = cards.iter().map(|card| card.arch.clone()).collect();
                return (n, Ok(Some(Meaning::Archs(archs))));
            }
        }
        // A word of letters alone, such as `RX`, starts a card's name: refuse the name as a whole.
        if first.is_err() && run > 1 && words[0].text.chars().all(char::is_alphabetic) {
            let n = words[..run].iter().take_while(|w| w.text.parse::<Arch>().is_err()).count();
            return (n, Err(self.unknown(phrase(n))));
        }
        (1, first.map(Some))
    }

    fn word(&self, word: &str) -> Result<Meaning, Refusal> {
        let lower = word.to_lowercase();
        match lower.as_str() {
            "native" => return Ok(Meaning::Native),
            "all" => return Ok(Meaning::All { majors_only: false }),
            "all-major" => return Ok(Meaning::All { majors_only: true }),
            "off" => {
                let problem = format!("`{word}` leaves the choice of archs to the compiler");
                return Err((problem, "list the archs that the package is for".into()));
            }
            _ => {}
        }
        if let Some(sm) = lower.strip_prefix("lto_") {
            let problem = format!("`{word}` is input for a linker, and no card runs it");
            return Err((
                problem,
                format!("write sm_{sm} for machine code or compute_{sm} for PTX"),
            ));
        }
        if let Some(archs) = self.group(word) {
            return Ok(Meaning::Archs(archs));
        }
        let archs = match (lower.parse::<Arch>(), numeric(&lower)) {
            (Ok(arch), _) => vec![arch],
            (_, Some(archs)) => archs,
            (Err(error), None) if word.contains(':') => {
                return Err((format!("`{word}` is not a target ID"), error.reason.to_owned()));
            }
            _ => return Err(self.unknown(word)),
        };
        archs.iter().try_for_each(|arch| self.check(word, arch))?;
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
    fn check(&self, word: &str, arch: &Arch) -> Result<(), Refusal> {
        let info = self.info(arch).ok_or_else(|| self.unknown(word))?;
        let extra = match arch {
            Arch::Amd(amd) => amd
                .settings()
                .find(|(feature, _)| !info.features.contains(feature))
                .map(|(feature, _)| format!("{feature} setting")),
            Arch::Nvidia(NvidiaArch { suffix, .. }) => (*suffix != Suffix::None
                && !info.suffixes.contains_key(suffix.letter()))
            .then(|| format!("`{}` form", suffix.letter())),
        };
        extra.map_or(Ok(()), |extra| {
            Err((format!("`{word}`: {} has no {extra}", info.name), format!("write {}", info.name)))
        })
    }

    fn unknown(&self, word: &str) -> Refusal {
        let archs = self.archs().iter().flat_map(|info| {
            let other = match info.name {
                Arch::Nvidia(NvidiaArch { sm, .. }) if word.contains('.') => {
                    format!("{}.{}", sm / 10, sm % 10)
                }
                Arch::Nvidia(NvidiaArch { sm, .. }) => format!("compute_{sm}"),
                Arch::Amd(_) => info.family.clone(),
            };
            [info.name.to_string(), other].into_iter().chain(info.therock.iter().cloned())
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
        (format!("unknown arch or card `{word}`"), help)
    }
}

/// CMake's `86`, `86-real` and `86-virtual`, and PyTorch's `8.6` and `8.6+PTX`.
fn numeric(word: &str) -> Option<Vec<Arch>> {
    let (number, ending) = word.split_at(word.find(['-', '+']).unwrap_or(word.len()));
    let dotted = number.split_once('.');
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

/// nvcc's `-arch=sm_120a` also ships `compute_120a` and plain `compute_120`.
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
