//! The commands about files and paths: `file` and `get_filename_component`.

use std::path::Path;

use super::regex::Regex;
use super::sources::{MAX_FILE_BYTES, slashed};
use super::state::Run;
use super::values::{absolute, after, is_known};
use crate::util::files;

/// The result of a `file(GLOB)` with more paths than this is unknown.
const MAX_MATCHES: usize = 1000;

impl Run<'_> {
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

    /// The absolute path, if it is within the project. Other files differ from builder to builder.
    fn in_source(&self, path: &str) -> Option<String> {
        let path = absolute(&self.folder.source, path);
        (is_known(&path) && Path::new(&path).starts_with(&self.sources.root)).then_some(path)
    }

    fn source_text(&mut self, path: &str) -> Option<String> {
        let path = self.in_source(path).filter(|path| Path::new(path).is_file())?;
        let text = files::read_text(path.as_ref(), MAX_FILE_BYTES).ok()?;
        self.steps += text.len() / 64;
        Some(text)
    }

    fn glob(&mut self, args: &[String]) -> Option<String> {
        let base = after(args, "RELATIVE").first();
        let keywords = ["CONFIGURE_DEPENDS", "RELATIVE", "LIST_DIRECTORIES", "true", "false"];
        let is_pattern = |arg: &&String| !keywords.contains(&arg.as_str()) && Some(*arg) != base;
        let mut all = Vec::new();
        for pattern in args.iter().filter(is_pattern) {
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
