//! Helpers for names: enums of keywords, suggestions for typos, and lists for messages.

use std::fmt::Display;

/// The candidate that `word` is most likely a typo of, if any is close enough.
pub fn nearest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_NAME: usize = 64;
    if word.len() > LONGEST_NAME {
        return None;
    }
    let word = word.to_lowercase();
    let limit = word.chars().count().div_ceil(3).min(3);
    let sorted_letters = |text: &str| {
        let mut sorted_letters = text.as_bytes().to_vec();
        sorted_letters.sort_unstable();
        sorted_letters
    };
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let name = candidate.as_ref().to_lowercase();
            let distance = strsim::damerau_levenshtein(&word, &name);
            let common_prefix = word.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
            // At equal distance, swapped letters are the most likely typo, and then a mistake near
            // the end.
            let rank = (
                distance,
                sorted_letters(&word) != sorted_letters(&name),
                usize::MAX - common_prefix,
            );
            (distance <= limit).then_some((rank, candidate))
        })
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, candidate)| candidate)
}

/// The items, separated by commas.
pub fn join<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// An error's message on one line: "problem; fix", or only the problem if there is no fix.
pub fn with_fix(problem: String, fix: Option<String>) -> String {
    match fix {
        Some(fix) => format!("{problem}; {fix}"),
        None => problem,
    }
}

/// A word that is not one of a closed set.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", with_fix(self.problem(), self.fix()))]
pub struct UnknownName {
    /// What the word should have named, such as `platform`.
    pub what: &'static str,
    /// The word as it was given.
    pub word: String,
    /// Every accepted word.
    pub choices: &'static [&'static str],
}

impl UnknownName {
    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        format!("unknown {} `{}`", self.what, self.word)
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<String> {
        Some(self.help())
    }

    /// Suggests the closest keyword if one is close enough, and otherwise lists all of them.
    pub fn help(&self) -> String {
        match nearest(&self.word, self.choices) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("use one of {}", join(self.choices)),
        }
    }
}

/// Serializes a type through its `Display` and `FromStr`.
#[macro_export]
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(
                &self,
                serializer: S,
            ) -> ::std::result::Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(
                input: D,
            ) -> ::std::result::Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(input)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

/// Declares an enum whose values are keywords, read in any letter case.
#[macro_export]
macro_rules! keywords {
    ($(#[$doc:meta])* $vis:vis enum $type:ident: $what:literal {
        $($(#[$value_doc:meta])* $value:ident = $name:literal,)+
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis enum $type {
            $($(#[$value_doc])* $value,)+
        }

        impl $type {
            /// Every value.
            pub const ALL: &'static [Self] = &[$(Self::$value),+];
            /// Every keyword, in the order of [`Self::ALL`].
            pub const NAMES: &'static [&'static str] = &[$($name),+];

            /// The keyword.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::UnknownName;

            fn from_str(word: &str) -> ::std::result::Result<Self, Self::Err> {
                let found = Self::ALL.iter().find(|v| v.name().eq_ignore_ascii_case(word.trim()));
                found.copied().ok_or_else(|| $crate::UnknownName {
                    what: $what,
                    word: word.to_owned(),
                    choices: Self::NAMES,
                })
            }
        }

        $crate::serde_as_text!($type);
    };
}
