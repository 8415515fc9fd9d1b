//! Takes out of a report what would tell whose PC it is, and cuts it to the format's limits.

use std::cmp::Reverse;
use std::path::Path;

use fatship_feed_gen::report::Report;
use regex_lite::{Captures, Regex, escape};
use serde_json::Value;

/// Names that identify nobody, and that are also words of a GPU program's log.
const COMMON: &[&str] = &[
    "admin",
    "amd",
    "arch",
    "core",
    "cpu",
    "cuda",
    "debian",
    "engine",
    "fedora",
    "gpu",
    "hip",
    "home",
    "linux",
    "localhost",
    "nvidia",
    "pc",
    "radeon",
    "rocm",
    "root",
    "test",
    "tmp",
    "ubuntu",
    "user",
    "windows",
];

/// What is private on any PC. A Windows user's folder may have spaces, so it ends at a separator.
const PATTERNS: &[(&str, &str)] = &[
    (
        r#"(?i)(?:\b[a-z]:|/mnt/[a-z])[\\/]+(?:Users|Documents and Settings)[\\/]+(?:[^\\/:"<>|\n]+([\\/])|[^\\/:"<>|\n,;]+)"#,
        "~$1",
    ),
    (r#"(?:/var|/usr|/export)?(?:/home|/Users|/run/media|/media)/[^/\s:"',;)]+"#, "~"),
    (r#"(^|[\s"'=(:])/root\b"#, "$1~"),
    (r#"(^|[\s"'=(])\\{2,}(?:\?\\+UNC\\+)?[\w.-]{2,}\\"#, r"$1\\<host>\"),
    (r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<uuid>"),
    (r"(?i)\b(GPU|MIG)-[0-9a-f]{4,}(?:-[0-9a-f]+)*\b", "$1-<uuid>"),
    (
        r#"(?i)(\b(?:\w+_)?(?:serial(?:[ _-]?(?:number|no\.?))?|s/n|uuid|luid|unique[ _]?id)"?(?:\s*[:=#]\s*|\s+)"?)[a-z-]*\d[\w-]*"#,
        "$1<serial>",
    ),
    (r"(?i)\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b", "<serial>"),
    (r"\b[\w.+-]+@[a-zA-Z][\w-]*(?:\.[a-zA-Z][\w-]*)+", "<user>@<host>"),
];

/// This PC's own names.
pub struct Identity {
    pub homes: Vec<String>,
    pub users: Vec<String>,
    pub hosts: Vec<String>,
    pub serials: Vec<String>,
}

pub struct Scrubber {
    /// Each with what stands for it, the innermost first.
    folders: Vec<(Regex, &'static str)>,
    patterns: Vec<(Regex, &'static str)>,
    /// In lower case, the longest first.
    names: Vec<(String, &'static str)>,
    colours: Regex,
}

impl Scrubber {
    pub fn new(identity: Identity) -> Self {
        let Identity { homes, users, hosts, serials } = identity;
        let mut names = Vec::new();
        for (list, mask) in [(users, "<user>"), (hosts, "<host>"), (serials, "<serial>")] {
            names.extend(list.iter().map(|name| (name.trim().to_ascii_lowercase(), mask)));
        }
        names.retain(|(name, _)| name.len() > 1 && !COMMON.contains(&name.as_str()));
        names.sort_by_key(|(name, _)| Reverse(name.len()));
        let compile = |pattern| Regex::new(pattern).expect("the pattern is valid");
        let patterns = PATTERNS.iter().map(|&(pattern, mask)| (compile(pattern), mask)).collect();
        let colours = compile(r"\x1b\[[0-9;?]*[A-Za-z]");
        let mut scrubber = Self { folders: Vec::new(), patterns, names, colours };
        homes.iter().for_each(|home| scrubber.hide(home.as_ref(), "~"));
        scrubber
    }

    /// Writes `mask` for a folder, with either separator, doubled as in JSON or not.
    pub fn hide(&mut self, folder: &Path, mask: &'static str) {
        for path in [folder.to_owned()].into_iter().chain(folder.canonicalize()) {
            let text = path.to_string_lossy();
            let text = text.trim_start_matches(r"\\?\").trim_end_matches(['/', '\\']);
            let parts: Vec<String> = text.split(['/', '\\']).map(escape).collect();
            if parts.len() > 1 && path.has_root() {
                let pattern = format!(r"(?i){}($|[^\w-])", parts.join(r"[\\/]+"));
                self.folders.extend(Regex::new(&pattern).map(|pattern| (pattern, mask)));
            }
        }
        self.folders.sort_by_key(|(pattern, _)| Reverse(pattern.as_str().len()));
    }

    fn text(&self, text: &str) -> String {
        let plain = self.colours.replace_all(text, "");
        let mut text = plain.replace(|c: char| c.is_control() && c != '\n', " ");
        for (folder, mask) in &self.folders {
            text =
                folder.replace_all(&text, |found: &Captures| format!("{mask}{}", &found[1])).into();
        }
        for (pattern, mask) in &self.patterns {
            text = pattern.replace_all(&text, *mask).into();
        }
        for (name, mask) in &self.names {
            text = replace_word(&text, name, mask);
        }
        text
    }

    /// The report as it may be published.
    pub fn clean(&self, mut report: Report) -> serde_json::Result<Report> {
        // Archs, hashes and the names of card, CPU and package must stay, whatever the user is called.
        let Report { summary, notes, system, kernels, figures, package, .. } = &mut report;
        let texts = [summary]
            .into_iter()
            .chain(notes)
            .chain([&mut system.os, &mut system.driver].into_iter().flatten())
            .chain([&mut system.runtime, &mut system.runtime_path].into_iter().flatten())
            .chain(kernels.iter_mut().flat_map(|check| {
                [&mut check.name].into_iter().chain(&mut check.component).chain(&mut check.detail)
            }))
            .chain(figures.iter_mut().map(|figure| &mut figure.name))
            .chain(package.toolchains.iter_mut().flat_map(|t| [&mut t.name, &mut t.compiler]));
        texts.for_each(|text| *text = self.text(text));

        let (mut chars, mut items) = (Report::MAX_TEXT, Report::MAX_ITEMS);
        let (total, mut value) = (report.kernels.len(), serde_json::to_value(&report)?);
        // Half the limit leaves room for the rest of an issue.
        let fits = |value: &Value| format!("{value:#}").len() as u64 <= Report::LIMIT / 2;
        if total > items || !fits(&value) {
            report.kernels.sort_by_key(|check| check.passed);
            report
                .notes
                .insert(0, format!("Cut to fit. Of {total} checks, the failed ones come first."));
            value = serde_json::to_value(&report)?;
        }
        cut(&mut value, chars, items);
        while !fits(&value) && items > 16 {
            if chars > 250 {
                chars /= 2
            } else {
                items /= 2
            }
            cut(&mut value, chars, items);
        }
        serde_json::from_value(value)
    }
}

/// Replaces a lower-case word in any ASCII case, but not within a longer one.
fn replace_word(text: &str, word: &str, mask: &str) -> String {
    let (lower, mut out, mut done) = (text.to_ascii_lowercase(), String::new(), 0);
    let is_word = |c: char| c.is_ascii_alphanumeric();
    for (start, _) in lower.match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(is_word) && !text[end..].starts_with(is_word) {
            out.extend([&text[done..start], mask]);
            done = end;
        }
    }
    out + &text[done..]
}

fn cut(value: &mut Value, chars: usize, items: usize) {
    match value {
        // Both ends stay: a message starts with what failed, and a log ends with why.
        Value::String(text) if text.chars().count() > chars => {
            let (all, half): (Vec<char>, _) = (text.chars().collect(), (chars - 1) / 2);
            *text = all[..half].iter().chain(&['…']).chain(&all[all.len() - half..]).collect();
        }
        Value::Array(list) => {
            list.truncate(items);
            list.iter_mut().for_each(|item| cut(item, chars, items));
        }
        Value::Object(members) => members.values_mut().for_each(|item| cut(item, chars, items)),
        _ => {}
    }
}
