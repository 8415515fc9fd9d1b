//! Removes from a report whatever would reveal whose PC it is.

use std::cmp::Reverse;
use std::path::Path;

use fatship_feed_gen::report::CardReport;
use regex_lite::{Captures, Regex, escape};

use super::identity::Identity;

/// Names that identify nobody, and that are also words of a GPU program's log.
const COMMON_NAMES: &[&str] = &[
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

/// Patterns for what is private on any PC, each with its replacement.
const PRIVATE_PATTERNS: &[(&str, &str)] = &[
    // A Windows user's folder. Its name may have spaces, so it ends at a separator.
    (
        r#"(?i)(?:\b[a-z]:|/mnt/[a-z])[\\/]+(?:Users|Documents and Settings)[\\/]+(?:[^\\/:"<>|\n]+([\\/])|[^\\/:"<>|\n,;]+)"#,
        "~$1",
    ),
    // A home folder or a user's mounted disk on Linux or macOS.
    (r#"(?:/var|/usr|/export)?(?:/home|/Users|/run/media|/media)/[^/\s:"',;)]+"#, "~"),
    (r#"(^|[\s"'=(:])/root\b"#, "$1~"),
    // The host in a Windows network path.
    (r#"(^|[\s"'=(])\\{2,}(?:\?\\+UNC\\+)?[\w.-]{2,}\\"#, r"$1\\<host>\"),
    // UUIDs, and the shorter ones that GPU runtimes print.
    (r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<uuid>"),
    (r"(?i)\b(GPU|MIG)-[0-9a-f]{4,}(?:-[0-9a-f]+)*\b", "$1-<uuid>"),
    // Any value that is labelled as a serial number or a unique id.
    (
        r#"(?i)(\b(?:\w+_)?(?:serial(?:[ _-]?(?:number|no\.?))?|s/n|uuid|luid|unique[ _]?id)"?(?:\s*[:=#]\s*|\s+)"?)[a-z-]*\d[\w-]*"#,
        "$1<serial>",
    ),
    // A MAC address.
    (r"(?i)\b[0-9a-f]{2}(?::[0-9a-f]{2}){5}\b", "<serial>"),
    // An e-mail address.
    (r"\b[\w.+-]+@[a-zA-Z][\w-]*(?:\.[a-zA-Z][\w-]*)+", "<user>@<host>"),
];

/// Replaces private folders, names and ids in a report's texts with placeholders.
pub struct Scrubber {
    /// Folders with their placeholders. The longest come first, so that a subfolder keeps its own.
    folders: Vec<(Regex, &'static str)>,
    /// [`PRIVATE_PATTERNS`], compiled.
    patterns: Vec<(Regex, &'static str)>,
    /// Names in lower case with their placeholders. The longest come first.
    names: Vec<(String, &'static str)>,
    colour_codes: Regex,
}

impl Scrubber {
    pub fn new(identity: Identity) -> Self {
        let Identity { home_folders, users, hosts, serials } = identity;
        let mut names = Vec::new();
        for (list, placeholder) in [(users, "<user>"), (hosts, "<host>"), (serials, "<serial>")] {
            for name in list {
                let name = name.trim().to_ascii_lowercase();
                if name.len() > 1 && !COMMON_NAMES.contains(&name.as_str()) {
                    names.push((name, placeholder));
                }
            }
        }
        names.sort_by_key(|(name, _)| Reverse(name.len()));

        let compile = |pattern| Regex::new(pattern).expect("the pattern is valid");
        let patterns = PRIVATE_PATTERNS
            .iter()
            .map(|&(pattern, replacement)| (compile(pattern), replacement))
            .collect();
        let colour_codes = compile(r"\x1b\[[0-9;?]*[A-Za-z]");
        let mut scrubber = Self { folders: Vec::new(), patterns, names, colour_codes };
        for home in &home_folders {
            scrubber.hide_folder(home.as_ref(), "~");
        }
        scrubber
    }

    /// Has a folder replaced by `placeholder`, both as it is given and with its links resolved.
    pub fn hide_folder(&mut self, folder: &Path, placeholder: &'static str) {
        let mut paths = vec![folder.to_owned()];
        paths.extend(folder.canonicalize());
        for path in paths {
            if let Some(pattern) = folder_pattern(&path) {
                self.folders.push((pattern, placeholder));
            }
        }
        self.folders.sort_by_key(|(pattern, _)| Reverse(pattern.as_str().len()));
    }

    /// Scrubs the report's free texts.
    ///
    /// Archs, hashes and the names of the card, CPU and package stay, whatever the user is called.
    pub fn scrub_report(&self, report: &mut CardReport) {
        let mut texts = vec![&mut report.summary];
        texts.extend(&mut report.notes);
        texts.extend(&mut report.system.os);
        texts.extend(&mut report.system.driver);
        texts.extend(&mut report.system.runtime);
        texts.extend(&mut report.system.runtime_path);
        for kernel in &mut report.kernels {
            texts.push(&mut kernel.name);
            texts.extend(&mut kernel.component);
            texts.extend(&mut kernel.detail);
        }
        for figure in &mut report.figures {
            texts.push(&mut figure.name);
        }
        for toolchain in &mut report.package.toolchains {
            texts.push(&mut toolchain.name);
            texts.push(&mut toolchain.compiler);
        }
        for text in texts {
            *text = self.scrub(text);
        }
    }

    fn scrub(&self, text: &str) -> String {
        let uncoloured = self.colour_codes.replace_all(text, "");
        let mut text =
            uncoloured.replace(|c: char| fatship_gpu::printable::is_unsafe(c) && c != '\n', " ");
        for (folder, placeholder) in &self.folders {
            let replacement = |found: &Captures| format!("{placeholder}{}", &found[1]);
            text = folder.replace_all(&text, replacement).into();
        }
        for (pattern, replacement) in &self.patterns {
            text = pattern.replace_all(&text, *replacement).into();
        }
        for (name, placeholder) in &self.names {
            text = replace_word(&text, name, placeholder);
        }
        text
    }
}

/// A pattern for an absolute folder with either separator, single or doubled as in JSON.
///
/// Its one group captures the character after the folder. The file system's root has no pattern.
fn folder_pattern(path: &Path) -> Option<Regex> {
    let text = path.to_string_lossy();
    let text = text.trim_start_matches(r"\\?\").trim_end_matches(['/', '\\']);
    let parts: Vec<String> = text.split(['/', '\\']).map(escape).collect();
    if parts.len() < 2 || !path.has_root() {
        return None;
    }
    Regex::new(&format!(r"(?i){}($|[^\w-])", parts.join(r"[\\/]+"))).ok()
}

/// Replaces a word in any ASCII case, but not inside a longer word. `word` is in lower case.
fn replace_word(text: &str, word: &str, replacement: &str) -> String {
    let is_in_word = |c: char| c.is_ascii_alphanumeric();
    let mut result = String::new();
    let mut copied = 0;
    for (start, _) in text.to_ascii_lowercase().match_indices(word) {
        let end = start + word.len();
        if !text[..start].ends_with(is_in_word) && !text[end..].starts_with(is_in_word) {
            result += &text[copied..start];
            result += replacement;
            copied = end;
        }
    }
    result + &text[copied..]
}
