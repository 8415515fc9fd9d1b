//! Placeholders such as `{package}`: which there are, checking them, and filling them in.
//!
//! A placeholder is one word in braces. Braces after `$` or inside other braces are plain text,
//! since they are a shell's, CMake's or a template's.

use std::ops::Range;

use fatship_gpu::{join, nearest};

use crate::term::Problem;

/// Those that every path, target, CMake value and hook may hold.
pub const OF_PACKAGE: &[&str] = &["package", "platform", "backend", "variant"];
/// Those of a value under CMake's `defines`.
pub const OF_DEFINE: &[&str] = &[
    "package",
    "platform",
    "backend",
    "variant",
    "archs",
    "arch_names",
    "arch_flags",
    "compute_cap",
    "compute_caps",
    "torch_archs",
    "compiler",
    "hipcc",
    "sdk",
    "matrix",
];
/// Those of a cargo feature.
pub const OF_FEATURE: &[&str] =
    &["package", "platform", "backend", "variant", "arch_names", "compute_cap"];
/// Those of a value under cargo's `env`.
pub const OF_VARIABLE: &[&str] = &[
    "package",
    "platform",
    "backend",
    "variant",
    "archs",
    "arch_names",
    "arch_flags",
    "compute_cap",
    "compute_caps",
    "torch_archs",
    "compiler",
    "sdk",
    "matrix",
];
/// Those of a hook's arguments.
pub const OF_HOOK: &[&str] = &["package", "platform", "backend", "variant", "stage"];
/// Those of a bench's arguments, which `report` fills in.
pub const OF_BENCH: &[&str] = &["input"];

/// Replaces the placeholders that have a value here, and leaves the others for a later step.
pub fn fill(text: &str, values: &[(&str, &str)]) -> String {
    let mut filled = String::new();
    let mut copied = 0;
    for (range, word) in words_in_braces(text) {
        if let Some((_, value)) = values.iter().find(|(name, _)| *name == word) {
            filled += &text[copied..range.start];
            filled += value;
            copied = range.end;
        }
    }
    filled + &text[copied..]
}

/// The error for the first placeholder that is not among `known`, if there is one.
pub fn check(text: &str, known: &[&str]) -> Option<Problem> {
    unknown_words(text, known).next().map(|word| unknown(word, known))
}

/// The same for a script, whose own language may put a word in braces, as awk does.
///
/// Only a word that is nearly one of `known` is taken for a mistake.
pub fn check_script(text: &str, known: &[&str]) -> Option<Problem> {
    let word = unknown_words(text, known).find(|word| nearest(word, known).is_some())?;
    Some(unknown(word, known))
}

fn unknown_words<'a>(text: &'a str, known: &[&str]) -> impl Iterator<Item = &'a str> {
    let placeholders =
        words_in_braces(text).filter(|(range, _)| !text[..range.start].ends_with(['$', '{']));
    placeholders.map(|(_, word)| word).filter(|word| !known.contains(word))
}

fn unknown(word: &str, known: &[&str]) -> Problem {
    let help = match nearest(word, known) {
        Some(name) => format!("did you mean `{{{name}}}`?"),
        None => {
            let names = join(known.iter().map(|name| format!("{{{name}}}")));
            format!("use one of {names}; for plain braces, put a space inside them")
        }
    };
    Problem::new(format!("unknown placeholder `{{{word}}}`")).help(help)
}

/// Each `{word}`, with its place in the text.
fn words_in_braces(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices('{').filter_map(|(start, _)| {
        let rest = &text[start + 1..];
        let length = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '_')?;
        let is_closed = length > 0 && rest[length..].starts_with('}');
        is_closed.then(|| (start..start + length + 2, &rest[..length]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_not_filled_in_again() {
        let values = [("variant", "{stage}"), ("stage", "/s")];
        assert_eq!(fill("{variant}/{stage}/{archs}{", &values), "{stage}//s/{archs}{");
    }

    #[test]
    fn braces_of_other_languages_are_plain_text() {
        for text in ["${HOME}/{package}", "{{version}}", "{}", "{a,b}", "x{2}", "{ print }", "{é}"]
        {
            assert_eq!(check(text, OF_PACKAGE), None, "{text}");
        }
        assert_eq!(check_script("awk '{print}' {stage}/list", OF_HOOK), None);
    }

    #[test]
    fn an_unknown_placeholder_names_the_near_miss_or_all_that_there_are() {
        let help = |problem: Option<Problem>| problem.unwrap().help.unwrap();
        assert_eq!(help(check("out/{pakage}", OF_PACKAGE)), "did you mean `{package}`?");
        assert_eq!(help(check_script("sign {stag}/a", OF_HOOK)), "did you mean `{stage}`?");
        assert!(help(check("{version}", OF_PACKAGE)).contains("{package}, {platform}, {backend}"));
    }
}
