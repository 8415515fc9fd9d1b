//! A CMake project's version, wherever it keeps it.

use std::path::Path;

use fatship_gpu::Version;

use super::dry_run::{Facts, MAX_BYTES, is_known};
use crate::util::files;

/// The numbers of the project's version, without a suffix such as `-dev`.
pub fn find(root: &Path, facts: &Facts) -> Option<Version> {
    let name = facts.name.as_deref().unwrap_or_default();
    let stated = facts.version.as_deref().and_then(leading);
    let found = stated.or_else(|| in_variables(facts, name)).or_else(|| in_files(root, name));
    // It stands in for a version that the project's release scripts give.
    found.filter(|version| *version > Version::new(&[0]))
}

fn leading(text: &str) -> Option<Version> {
    let text = text.trim().trim_start_matches(['"', '\'', 'v']);
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let numbers = &text[..end];
    // `1.2.` before something unknown is only the start of a version.
    let is_cut_short = numbers.ends_with('.') && !is_known(text);
    Version::leading(numbers.trim_end_matches('.')).filter(|_| !is_cut_short)
}

/// `WHISPER_VERSION` for `whisper.cpp`, whole or in its parts.
fn in_variables(facts: &Facts, project: &str) -> Option<Version> {
    let whole = project.replace(['-', '.', ' '], "_");
    let first_word = whole.split('_').next().unwrap_or_default();
    let stems = [project, &whole.to_uppercase(), &first_word.to_uppercase(), "PROJECT"];
    let names = stems.map(|stem| format!("{stem}_VERSION")).into_iter().chain(["VERSION".into()]);
    for name in names {
        let parts = ["MAJOR", "MINOR", "PATCH"].iter();
        let parts: Vec<u32> =
            parts.map_while(|part| facts.value(&format!("{name}_{part}"))?.parse().ok()).collect();
        let from_parts = (parts.len() > 1).then(|| Version::new(&parts));
        if let Some(version) = facts.value(&name).and_then(leading).or(from_parts) {
            return Some(version);
        }
    }
    None
}

/// A file that holds the version alone, or a Python package's.
fn in_files(root: &Path, project: &str) -> Option<Version> {
    let read = |name: &str| {
        let path = Some(root.join(name)).filter(|path| path.is_file())?;
        files::read_text(&path, MAX_BYTES).ok()
    };
    let mut alone = ["VERSION", "VERSION.txt", "version.txt"].into_iter().filter_map(read);
    if let Some(version) = alone.find_map(|text| leading(&text)) {
        return Some(version);
    }
    let assigned = |line: &str| {
        let (name, value) = line.split_once('=')?;
        leading(value).filter(|_| ["version", "__version__"].contains(&name.trim_end()))
    };
    let names = ["pyproject.toml".to_owned(), format!("{project}/__init__.py")];
    names.iter().filter_map(|name| read(name)).find_map(|text| text.lines().find_map(assigned))
}
