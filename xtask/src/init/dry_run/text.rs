//! The commands that compute text: `list`, `string`, `file` and their like.

use std::path::Path;

use super::Run;
use super::expand::MAX_VALUE;
use super::regex::{Groups, Regex};
use super::sources::{MAX_BYTES, slashed};
use super::values::{UNKNOWN, absolute, after, has, is_known, items};
use crate::util::files;

const MAX_MATCHES: usize = 1000;

impl Run<'_> {
    pub(super) fn list(&mut self, args: &[String]) {
        let [action, name, rest @ ..] = args else { return };
        let old = self.read(name).unwrap_or_default();
        let mut list: Vec<String> = items(&old).map(str::to_owned).collect();
        self.steps += list.len() / 4;
        let is_whole = is_known(&old);
        match (action.as_str(), rest) {
            ("APPEND", _) => list.extend_from_slice(rest),
            ("PREPEND", _) => list = [rest, &list].concat(),
            ("INSERT", [index, added @ ..]) => {
                let at = position(index, list.len()).unwrap_or(list.len());
                list.splice(at..at, added.iter().cloned());
            }
            ("REMOVE_ITEM", _) => list.retain(|item| !rest.contains(item)),
            ("REMOVE_DUPLICATES", _) => {
                let mut seen = std::collections::BTreeSet::new();
                list.retain(|item| seen.insert(item.clone()));
            }
            ("REVERSE", _) => list.reverse(),
            ("SORT", _) if has(rest, "NATURAL") => {
                list.sort_by_key(|item| (item.len(), item.clone()))
            }
            ("SORT", _) => list.sort(),
            ("POP_BACK" | "POP_FRONT", _) => {
                let at = if action == "POP_BACK" { list.len().saturating_sub(1) } else { 0 };
                let item = (is_whole && at < list.len()).then(|| list.remove(at));
                if let Some(output) = rest.first() {
                    self.assign(output, item);
                }
            }
            ("TRANSFORM", [how, parameters @ ..]) => {
                let changed = list.iter().map(|item| transformed(item, how, parameters));
                let changed: Option<Vec<String>> = changed.collect();
                let output = after(rest, "OUTPUT_VARIABLE").first().unwrap_or(name);
                return self.assign(output, changed.map(|list| list.join(";")));
            }
            ("LENGTH" | "GET" | "FIND" | "JOIN" | "SUBLIST", [parameters @ .., output]) => {
                let answer = query(action, &list, parameters).filter(|_| is_whole);
                return self.assign(output, answer);
            }
            _ => list = vec![UNKNOWN.into()],
        }
        self.assign(name, Some(list.join(";")));
    }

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
                let fits = !from.is_empty() && text.matches(from).count() * to.len() <= MAX_VALUE;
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
        self.keep_groups(text, &groups);
        Some(group(text, &groups, 0).to_owned())
    }

    pub(super) fn keep_groups(&mut self, text: &str, groups: &Groups) {
        self.steps += text.len() / 16;
        for index in 0..groups.len() {
            self.variables.set(&format!("CMAKE_MATCH_{index}"), group(text, groups, index));
        }
    }

    pub(super) fn file(&mut self, args: &[String]) {
        let [action, first, rest @ ..] = args else { return };
        match (action.as_str(), rest.first()) {
            ("READ", Some(output)) => {
                let text = self.source_text(first);
                self.assign(output, text);
            }
            ("STRINGS", Some(output)) => {
                let lines = self.source_text(first).and_then(|text| lines(&text, rest));
                self.assign(output, lines);
            }
            ("GLOB", _) => {
                let paths = self.glob(rest);
                self.assign(first, paths);
            }
            ("TO_CMAKE_PATH" | "TO_NATIVE_PATH", Some(output)) => {
                self.assign(output, Some(first.clone()));
            }
            ("GLOB_RECURSE" | "RELATIVE_PATH", _) => self.assign(first, None),
            ("REAL_PATH" | "SIZE" | "TIMESTAMP" | "MD5" | "SHA1" | "SHA256", Some(output)) => {
                self.assign(output, None);
            }
            _ => {}
        }
    }

    /// A path within the project. Other files belong to one builder, and say nothing of the next.
    fn in_source(&self, path: &str) -> Option<String> {
        let path = absolute(&self.folder.source, path);
        (is_known(&path) && Path::new(&path).starts_with(&self.sources.root)).then_some(path)
    }

    fn source_text(&mut self, path: &str) -> Option<String> {
        let path = self.in_source(path).filter(|path| Path::new(path).is_file())?;
        let text = files::read_text(path.as_ref(), MAX_BYTES).ok()?;
        self.steps += text.len() / 64;
        Some(text)
    }

    fn glob(&mut self, args: &[String]) -> Option<String> {
        let base = after(args, "RELATIVE").first();
        let keywords = ["CONFIGURE_DEPENDS", "RELATIVE", "LIST_DIRECTORIES", "true", "false"];
        let patterns = args.iter().filter(|arg| !keywords.contains(&&***arg) && Some(*arg) != base);
        let mut all = Vec::new();
        for pattern in patterns {
            let pattern = self.sources.relative(self.in_source(pattern)?.as_ref());
            for path in files::matching(&self.sources.root, &pattern.replace("**", "*")).ok()? {
                let relative = base.and_then(|base| path.strip_prefix(base).ok());
                all.push(slashed(relative.unwrap_or(&path)));
            }
            self.steps += 1 + all.len();
        }
        (all.len() <= MAX_MATCHES).then(|| all.join(";"))
    }

    pub(super) fn filename_component(&mut self, args: &[String]) {
        let [output, path, part, ..] = args else { return };
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let value = match part.as_str() {
            "NAME" => Some(name.to_owned()),
            "NAME_WE" => name.split('.').next().map(str::to_owned),
            "NAME_WLE" => Some(name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_owned()),
            "DIRECTORY" | "PATH" if is_known(name) => Some(folder.to_owned()),
            "ABSOLUTE" | "REALPATH" => Some(absolute(&self.folder.source, path)),
            _ => None,
        };
        self.assign(output, value);
    }

    /// `cmake_parse_arguments`, through which helper functions get a target's name.
    pub(super) fn parse_arguments(&mut self, args: &[String]) {
        let (prefix, flags, single, several, given) = match args {
            [mode, skipped, prefix, flags, single, several] if mode == "PARSE_ARGV" => {
                let all = self.read("ARGV").unwrap_or_default();
                let given = items(&all).skip(skipped.parse().unwrap_or(0)).map(str::to_owned);
                (prefix, flags, single, several, given.collect())
            }
            [prefix, flags, single, several, given @ ..] => {
                (prefix, flags, single, several, given.to_vec())
            }
            _ => return,
        };
        const REST: &str = "UNPARSED_ARGUMENTS";
        let name = |keyword: &str| format!("{prefix}_{keyword}");
        for flag in items(flags) {
            self.variables.set(&name(flag), if has(&given, flag) { "TRUE" } else { "FALSE" });
        }
        for keyword in items(single).chain(items(several)).chain([REST]) {
            self.variables.unset(&name(keyword));
        }
        let mut current = REST;
        for arg in &given {
            if items(flags).any(|flag| flag == arg) {
                current = REST;
            } else if items(single).chain(items(several)).any(|keyword| keyword == arg) {
                current = arg;
            } else {
                self.list(&["APPEND".into(), name(current), arg.clone()]);
                if items(single).any(|keyword| keyword == current) {
                    current = REST;
                }
            }
        }
    }
}

/// An index into a list, which counts from the end if it is negative.
fn position(index: &str, length: usize) -> Option<usize> {
    let index: isize = index.parse().ok()?;
    let at = if index < 0 { length.checked_add_signed(index)? } else { index.unsigned_abs() };
    (at < length).then_some(at)
}

fn query(action: &str, list: &[String], parameters: &[String]) -> Option<String> {
    match (action, parameters) {
        ("LENGTH", []) => Some(list.len().to_string()),
        ("GET", [index]) => Some(list[position(index, list.len())?].clone()),
        ("JOIN", [glue]) if glue.len() < 100 => Some(list.join(glue)),
        ("FIND", [wanted]) if is_known(wanted) => {
            let at = list.iter().position(|item| item == wanted);
            Some(at.map_or("-1".into(), |at| at.to_string()))
        }
        _ => None,
    }
}

fn transformed(item: &str, how: &str, parameters: &[String]) -> Option<String> {
    let parameters = parameters.split(|arg| arg == "OUTPUT_VARIABLE").next()?;
    match (how, parameters) {
        ("APPEND", [text]) if text.len() < 1000 => Some(format!("{item}{text}")),
        ("PREPEND", [text]) if text.len() < 1000 => Some(format!("{text}{item}")),
        ("REPLACE", [pattern, to]) => replaced(pattern, to, item),
        ("TOUPPER", []) => Some(item.to_uppercase()),
        ("TOLOWER", []) => Some(item.to_lowercase()),
        _ => None,
    }
}

fn group<'a>(text: &'a str, groups: &Groups, index: usize) -> &'a str {
    groups.get(index).and_then(|range| text.get(range.clone())).unwrap_or_default()
}

fn all_matches(pattern: &str, text: &str) -> Option<String> {
    let matches = Regex::new(pattern).filter(|_| is_known(text))?.find_all(text)?;
    Some(matches.iter().map(|groups| group(text, groups, 0)).collect::<Vec<_>>().join(";"))
}

fn replaced(pattern: &str, replacement: &str, text: &str) -> Option<String> {
    let mut result = String::new();
    let mut copied = 0;
    for groups in Regex::new(pattern).filter(|_| is_known(text))?.find_all(text)? {
        result += &text[copied..groups[0].start];
        copied = groups[0].end;
        let mut chars = replacement.chars();
        while let Some(next) = chars.next() {
            match next {
                '\\' => result += group(text, &groups, chars.next()?.to_digit(10)? as usize),
                other => result.push(other),
            }
            if result.len() > MAX_VALUE {
                return None;
            }
        }
    }
    Some(result + &text[copied..])
}

/// What `file(STRINGS)` gives with these options.
fn lines(text: &str, options: &[String]) -> Option<String> {
    let pattern = after(options, "REGEX").first().map_or("", String::as_str);
    let regex = Regex::new(pattern)?;
    let limit = after(options, "LIMIT_COUNT").first().and_then(|count| count.parse().ok());
    let mut kept = Vec::new();
    for line in text.lines() {
        if kept.len() < limit.unwrap_or(usize::MAX) && !regex.find(line, 0)?.is_empty() {
            kept.push(line);
        }
    }
    Some(kept.join(";"))
}
