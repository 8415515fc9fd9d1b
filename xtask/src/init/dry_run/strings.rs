//! The `string` command.

use super::regex::{Groups, Regex};
use super::state::Run;
use super::values::{MAX_VALUE_BYTES, is_known};

impl Run<'_> {
    pub(super) fn string(&mut self, args: &[String]) {
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        let (output, value) = match args[..] {
            ["APPEND", name, ref texts @ ..] => {
                (name, Some(self.read(name).unwrap_or_default() + &texts.concat()))
            }
            ["PREPEND", name, ref texts @ ..] => {
                (name, Some(texts.concat() + &self.read(name).unwrap_or_default()))
            }
            ["CONCAT", output, ref texts @ ..] => (output, Some(texts.concat())),
            ["JOIN", glue, output, ref texts @ ..] if glue.len() < 100 => {
                (output, Some(texts.join(glue)))
            }
            ["TOUPPER", text, output] => (output, Some(text.to_uppercase())),
            ["TOLOWER", text, output] => (output, Some(text.to_lowercase())),
            ["STRIP", text, output] => (output, Some(text.trim().to_owned())),
            ["REPLACE", from, to, output, ref texts @ ..] => {
                let text = texts.concat();
                let fits =
                    !from.is_empty() && text.matches(from).count() * to.len() <= MAX_VALUE_BYTES;
                (output, (fits && is_known(from)).then(|| text.replace(from, to)))
            }
            ["REGEX", "MATCH", pattern, output, ref texts @ ..] => {
                (output, self.first_match(pattern, &texts.concat()))
            }
            ["REGEX", "MATCHALL", pattern, output, ref texts @ ..] => {
                (output, all_matches(pattern, &texts.concat()))
            }
            ["REGEX", "REPLACE", pattern, to, output, ref texts @ ..] => {
                (output, replaced(pattern, to, &texts.concat()))
            }
            ["FIND", text, wanted, output] if is_known(text) && is_known(wanted) => {
                (output, Some(text.find(wanted).map_or("-1".into(), |at| at.to_string())))
            }
            ["COMPARE", "EQUAL", left, right, output] if is_known(left) && is_known(right) => {
                (output, Some(u8::from(left == right).to_string()))
            }
            // Every other action gives an unknown value.
            ["TIMESTAMP" | "JSON" | "UUID" | "MD5" | "SHA1" | "SHA256", output, ..]
            | ["CONFIGURE", _, output, ..]
            | ["FIND", _, _, output, ..]
            | [_, .., output] => (output, None),
            _ => return,
        };
        self.assign(output, value);
    }

    fn first_match(&mut self, pattern: &str, text: &str) -> Option<String> {
        let groups = Regex::new(pattern).filter(|_| is_known(text))?.find(text, 0)?;
        self.set_match_variables(text, &groups);
        Some(group(text, &groups, 0).to_owned())
    }

    /// Sets `CMAKE_MATCH_0`, `CMAKE_MATCH_1` and so on.
    pub(super) fn set_match_variables(&mut self, text: &str, groups: &Groups) {
        self.steps += text.len() / 16;
        for index in 0..groups.len() {
            self.variables.set(&format!("CMAKE_MATCH_{index}"), group(text, groups, index));
        }
    }
}

/// The text of one group of a match. It is empty if there is no such group.
fn group<'a>(text: &'a str, groups: &Groups, index: usize) -> &'a str {
    groups.get(index).and_then(|range| text.get(range.clone())).unwrap_or_default()
}

fn all_matches(pattern: &str, text: &str) -> Option<String> {
    let matches = Regex::new(pattern).filter(|_| is_known(text))?.find_all(text)?;
    let texts: Vec<&str> = matches.iter().map(|groups| group(text, groups, 0)).collect();
    Some(texts.join(";"))
}

/// The result of `string(REGEX REPLACE)`, in whose replacement `\1` stands for the first group.
pub fn replaced(pattern: &str, replacement: &str, text: &str) -> Option<String> {
    let mut result = String::new();
    let mut copied = 0;
    for groups in Regex::new(pattern).filter(|_| is_known(text))?.find_all(text)? {
        result += &text[copied..groups[0].start];
        copied = groups[0].end;
        let mut chars = replacement.chars();
        while let Some(next) = chars.next() {
            match next {
                '\\' => {
                    let index = chars.next()?.to_digit(10)?;
                    result += group(text, &groups, index as usize);
                }
                other => result.push(other),
            }
            if result.len() > MAX_VALUE_BYTES {
                return None;
            }
        }
    }
    Some(result + &text[copied..])
}
