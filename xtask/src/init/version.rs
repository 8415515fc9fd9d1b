//! A CMake project's version, wherever it keeps it.

use std::path::Path;

use fatship_gpu::Version;

use super::dry_run::{Facts, MAX_FILE_BYTES, is_known};
use crate::util::files;

/// The numbers of the project's version, without a suffix such as `-dev`.
pub fn find(root: &Path, facts: &Facts) -> Option<Version> {
    let name = facts.name.as_deref().unwrap_or_default();
    let stated = facts.version.as_deref().and_then(leading);
    let found = stated.or_else(|| in_variables(facts, name)).or_else(|| in_files(root, name));
    // A version of zero is a placeholder, which the project's release scripts replace.
    found.filter(|version| *version > Version::new(&[0]))
}

/// The version that a text starts with, after any quote or `v`.
fn leading(text: &str) -> Option<Version> {
    let text = text.trim().trim_start_matches(['"', '\'', 'v']);
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let numbers = &text[..end];
    // `1.2.` before something unknown is only the start of a version.
    if numbers.ends_with('.') && !is_known(text) {
        return None;
    }
    Version::leading(numbers.trim_end_matches('.'))
}

/// The version in a variable such as `WHISPER_VERSION`, for a project named `whisper.cpp`.
fn in_variables(facts: &Facts, project: &str) -> Option<Version> {
    let whole = project.replace(['-', '.', ' '], "_");
    let first_word = whole.split('_').next().unwrap_or_default();
    let stems = [project, &whole.to_uppercase(), &first_word.to_uppercase(), "PROJECT"];
    let names = stems.map(|stem| format!("{stem}_VERSION")).into_iter().chain(["VERSION".into()]);
    for name in names {
        let stated = facts.value(&name).and_then(leading);
        if let Some(version) = stated.or_else(|| in_parts(facts, &name)) {
            return Some(version);
        }
    }
    None
}

/// The version in `NAME_MAJOR`, `NAME_MINOR` and, if it is set, `NAME_PATCH`.
fn in_parts(facts: &Facts, name: &str) -> Option<Version> {
    let number = |part: &str| facts.value(&format!("{name}_{part}"))?.parse().ok();
    let numbers: Vec<u32> = ["MAJOR", "MINOR", "PATCH"].into_iter().map_while(number).collect();
    (numbers.len() > 1).then(|| Version::new(&numbers))
}

/// The version in a file that holds nothing else, or in the files of a Python package.
fn in_files(root: &Path, project: &str) -> Option<Version> {
    for name in ["VERSION", "VERSION.txt", "version.txt"] {
        if let Some(text) = read(&root.join(name))
            && let Some(version) = leading(&text)
        {
            return Some(version);
        }
    }
    for name in ["pyproject.toml", &format!("{project}/__init__.py")] {
        if let Some(text) = read(&root.join(name))
            && let Some(version) = text.lines().find_map(assigned_version)
        {
            return Some(version);
        }
    }
    None
}

fn read(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    files::read_text(path, MAX_FILE_BYTES).ok()
}

/// The version in a line such as `version = "1.2"`.
fn assigned_version(line: &str) -> Option<Version> {
    let (name, value) = line.split_once('=')?;
    match name.trim_end() {
        "version" | "__version__" => leading(value),
        _ => None,
    }
}
