//! What `init` is going to write, and the parts that both sorts of first matrix have.

use anyhow::Result;

use crate::util::template::{Language, Template};

pub const IGNORE: (&str, &str) = (".gitignore", "/dist\n");

pub struct Draft {
    pub matrix: String,
    /// Further files, each to be written unless the user has one of that name.
    pub files: Vec<(&'static str, &'static str)>,
    /// What the user should check.
    pub notes: Vec<String>,
    /// What to give a first `build`.
    pub selector: String,
}

pub fn render(template: &str, values: &serde_json::Value) -> Result<String> {
    Template::parse("matrix.yaml", template, Language::Yaml)?.render(values)
}

/// The nearest to `text` that a matrix takes as a name.
pub fn product_name(text: &str) -> String {
    const LONGEST: usize = 40;
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    name.truncate(LONGEST);
    Some(name.trim_matches(['-', '_'])).filter(|name| !name.is_empty()).unwrap_or("engine").into()
}
