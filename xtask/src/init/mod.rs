//! A first matrix: for the CMake project in a folder, or else for a sample kernel.

mod archs;
mod cmake;
mod dry_run;
mod explorer;
mod notes;
mod outputs;
mod settings;
mod switches;
mod variants;
mod version;

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::template::{Language, Template};

const IGNORE: (&str, &str) = (".gitignore", "/dist\n");

pub struct Draft {
    pub matrix: String,
    /// Further files, each to be written unless the user has one of that name.
    pub files: Vec<(&'static str, &'static str)>,
    /// What the user should check.
    pub notes: Vec<String>,
    /// What to give a first `build`.
    pub selector: String,
}

/// A CMake project's own name counts before `name`, unless that is `chosen`.
pub fn draft(dir: &Path, name: &str, chosen: bool) -> Result<Draft> {
    if dir.join(dry_run::LISTS).is_file() {
        return cmake::draft(dir, name, chosen);
    }
    let values =
        json!({ "name": scalar(&product_name(name)), "cargo": dir.join("Cargo.toml").is_file() });
    Ok(Draft {
        matrix: render(include_str!("../../templates/init/kernels.yaml"), &values)?,
        files: vec![("kernels/saxpy.hip", include_str!("../../templates/init/saxpy.hip")), IGNORE],
        notes: Vec::new(),
        selector: " --arch gfx1032".into(),
    })
}

fn render(template: &str, values: &serde_json::Value) -> Result<String> {
    Template::parse("matrix.yaml", template, Language::Yaml)?.render(values)
}

/// The nearest to `text` that a matrix takes as a name.
fn product_name(text: &str) -> String {
    const LONGEST: usize = 40;
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    name.truncate(LONGEST);
    Some(name.trim_matches(['-', '_'])).filter(|name| !name.is_empty()).unwrap_or("engine").into()
}

/// Any text as one YAML value, in quotes unless it needs none.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !["null", "true", "false"].contains(&text.to_lowercase().as_str());
    if is_plain { text.to_owned() } else { json!(text).to_string() }
}
