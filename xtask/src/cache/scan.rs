//! Finds in the text of a compile's files what else it depends on, which no compiler lists.

use std::collections::BTreeSet;

use memchr::memmem;

use super::c_text::{
    has_word, is_word_byte, join_lines, line_length, line_start, without_comments, word_places,
};

/// The directives with which inline assembly reads a file.
const ASSEMBLER_READS: [&str; 3] = [".incbin", ".include \\\"", ".include \""];
/// The operators that ask whether a file exists.
const PROBES: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];
/// What stands before a macro's name where the macro is not expanded.
const NOT_A_USE: [&str; 7] =
    ["define", "defined", "ifdef", "ifndef", "elifdef", "elifndef", "undef"];
/// The ways to get at the name of a source file.
const FILE_NAMES: [&str; 4] = ["__FILE__", "__BASE_FILE__", "__builtin_FILE", "source_location"];

/// The text of a file, or of a command line, with its continued lines joined.
pub struct Text(Vec<u8>);

impl Text {
    pub fn new(bytes: &[u8]) -> Self {
        Self(join_lines(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn contains(&self, part: &str) -> bool {
        memmem::find(&self.0, part.as_bytes()).is_some()
    }

    /// Whether it has a word outside its comments.
    fn uses(&self, word: &str) -> bool {
        self.contains(word) && has_word(&without_comments(&self.0), word)
    }

    /// Whether its result can change while every file that the compiler lists stays the same.
    pub fn has_hidden_input(&self, is_clock_fixed: bool) -> bool {
        ASSEMBLER_READS.iter().any(|directive| self.contains(directive))
            || self.uses("__TIMESTAMP__")
            || (!is_clock_fixed && (self.uses("__DATE__") || self.uses("__TIME__")))
    }

    /// Whether it may compute something from the path of a source file.
    pub fn uses_file_name(&self) -> bool {
        FILE_NAMES.iter().any(|word| self.contains(word))
    }

    /// The names in its `#include` lines, whether the compiler has reached those or not.
    pub fn includes(&self) -> impl Iterator<Item = String> {
        word_places(&self.0, "include").filter_map(|at| {
            let (_, after) = line_around(&self.0, at, "include");
            header_name(after.trim_start()).map(str::to_owned)
        })
    }
}

/// The names that these texts ask about with `__has_include`, or with a macro that stands for it.
///
/// Returns `None` if only the preprocessor can tell one of the names.
pub fn probed_names(texts: &[Text]) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    let mut known: BTreeSet<String> = PROBES.map(str::to_owned).into();
    let mut waiting = known.clone();
    let mut stripped: Vec<Option<Vec<u8>>> = vec![None; texts.len()];
    while let Some(word) = waiting.pop_first() {
        for (text, stripped) in texts.iter().zip(&mut stripped) {
            if !text.contains(&word) {
                continue;
            }
            let code = stripped.get_or_insert_with(|| without_comments(&text.0));
            for at in word_places(code, &word) {
                let (before, after) = line_around(code, at, &word);
                match read_use(&before, &after)? {
                    ProbeUse::Asks(name) => {
                        names.insert(name.to_owned());
                    }
                    ProbeUse::IsWrappedBy(name) if known.insert(name.to_owned()) => {
                        waiting.insert(name.to_owned());
                    }
                    ProbeUse::IsWrappedBy(_) | ProbeUse::Mention => {}
                }
            }
        }
    }
    Some(names)
}

/// What one occurrence of `__has_include` does.
enum ProbeUse<'a> {
    Asks(&'a str),
    /// It defines a macro of this name that does the same.
    IsWrappedBy(&'a str),
    Mention,
}

/// Reads an occurrence from the parts of its line. Returns `None` if a macro spells its operand.
fn read_use<'a>(before: &'a str, after: &'a str) -> Option<ProbeUse<'a>> {
    let words: Vec<&str> =
        before.split(|c: char| !is_word_byte(c as u8)).filter(|word| !word.is_empty()).collect();
    if words.last().is_some_and(|last| NOT_A_USE.contains(last)) {
        return Some(ProbeUse::Mention);
    }
    let Some(operand) = after.trim_start().strip_prefix('(').map(str::trim_start) else {
        return match words[..] {
            ["define", name] => Some(ProbeUse::IsWrappedBy(name)),
            ["define" | "if" | "elif", ..] => None,
            // This is a macro on the command line.
            _ if before.ends_with('=') => None,
            _ => Some(ProbeUse::Mention),
        };
    };
    if let Some(name) = header_name(operand) {
        return Some(ProbeUse::Asks(name));
    }
    let ["define", name, ..] = words[..] else { return None };
    let (head, rest) = before.split_once('(')?;
    let parameter = match rest.split_once(')')?.0.trim() {
        "..." => "__VA_ARGS__",
        only => only,
    };
    let is_passed_on = head.ends_with(name) && operand.split_once(')')?.0.trim() == parameter;
    is_passed_on.then_some(ProbeUse::IsWrappedBy(name))
}

/// The name in `<name>` or `"name"` at the start of a text.
fn header_name(text: &str) -> Option<&str> {
    let end = if text.starts_with('<') { '>' } else { '"' };
    Some(text.strip_prefix(['<', '"'])?.split_once(end)?.0)
}

/// What stands before and after a word in its line.
fn line_around(text: &[u8], at: usize, word: &str) -> (String, String) {
    let start = line_start(text, at);
    let rest = &text[at + word.len()..];
    let end = line_length(rest);
    let part = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (part(&text[start..at]), part(&rest[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probed(texts: &[&str]) -> Option<String> {
        let texts: Vec<Text> = texts.iter().map(|text| Text::new(text.as_bytes())).collect();
        Some(Vec::from_iter(probed_names(&texts)?).join(" "))
    }

    #[test]
    fn a_probe_is_found_however_it_is_written() {
        for text in [
            "#if __has_include(<o.h>)",
            "#if __has_include( \\\r\n  \"o.h\")",
            "#if __has_\\\ninclude /* one\n two */ (/**/ \"o.h\")",
            "#if defined(__has_include) && __has_include_next(<o.h>) // or __has_include(X)",
            "#define __has_include(x) 0\n#define FOUND __has_include(<o.h>)",
            "#define ALIAS __has_include\n#define HAS(...) ALIAS(__VA_ARGS__)\n#if HAS(<o.h>)",
            "char* s = \"/*\"; char c = '\"'; auto r = R\"x(\n/*)x\";\n#if __has_include(<o.h>)",
        ] {
            assert_eq!(probed(&[text]).as_deref(), Some("o.h"), "{text}");
        }
        let wrapper = "#ifdef __has_include\n# define HAS(x) __has_include(x)\n#endif";
        assert_eq!(probed(&["#if HAS(<o.h>)", wrapper]).as_deref(), Some("o.h"));
    }

    #[test]
    fn a_name_that_a_macro_spells_cannot_be_watched() {
        for text in [
            "#if __has_include(NAME)",
            "#define HAS(x) __has_include(#x)",
            "#define HAS(x, y) __has_include(y)",
            "#define HAS (NAME) + __has_include(NAME)",
            "#define HAS(x) __has_include(x)\n#if HAS(NAME)",
            "#if CALL(__has_include, <o.h>)",
            "-DHAS=__has_include",
        ] {
            assert_eq!(probed(&[text]), None, "{text}");
        }
    }

    #[test]
    fn the_clock_is_a_hidden_input_unless_it_is_fixed() {
        let is_hidden = |text: &str, fixed| Text::new(text.as_bytes()).has_hidden_input(fixed);
        assert!(is_hidden("s = __DATE__;", false) && is_hidden("s = __TIMESTAMP__;", true));
        assert!(!is_hidden("s = __TIME__;", true) && !is_hidden("/* __TIME__ */", false));
    }
}
