//! What `init` is going to write, and the parts that both sorts of first matrix have.

use anyhow::Result;

use crate::util::template::{Language, Template};

/// The name and the text of the file that keeps packages out of git.
pub const GITIGNORE: (&str, &str) = (".gitignore", "/dist\n");

pub struct Draft {
    pub matrix: String,
    /// Further files, each to be written unless the user has one of that name.
    pub files: Vec<(&'static str, &'static str)>,
    /// What the user should check.
    pub notes: Vec<String>,
    /// The arguments to suggest for a first `build`, with a space before them.
    pub selector: String,
}

pub fn render(template: &str, values: &serde_json::Value) -> Result<String> {
    Template::parse("matrix.yaml", template, Language::Yaml)?.render(values)
}

/// Turns any text into a name that a matrix accepts.
pub fn product_name(text: &str) -> String {
    const LONGEST: usize = 40;
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    name.truncate(LONGEST);
    match name.trim_matches(['-', '_']) {
        "" => "engine".into(),
        trimmed => trimmed.into(),
    }
}
