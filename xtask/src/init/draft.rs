//! What `init` is going to write, and the parts that all sorts of first matrix have.

use std::path::Path;

use anyhow::Result;
use fatship_gpu::Backend;

use crate::util::files;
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

/// The name of the project's licence file.
pub fn licence(root: &Path) -> Option<String> {
    let is_licence = |name: &String| {
        ["license", "licence", "copying"].iter().any(|start| name.to_lowercase().starts_with(start))
    };
    let paths = files::children(root).into_iter().filter(|path| path.is_file());
    paths.map(|path| files::name_of(&path)).find(is_licence)
}

/// A variant's name, which follows the backend in a package's name and says whom it is for.
pub fn variant_name(backend: Backend, needs_avx2: bool) -> &'static str {
    match backend {
        Backend::Hip => "amd",
        Backend::Cuda => "nvidia",
        Backend::Vulkan => "any-gpu",
        Backend::Metal => "apple",
        _ if needs_avx2 => "avx2",
        _ => "plain",
    }
}

/// The line under `toolchains` for a Vulkan variant.
pub const VULKAN_TOOLCHAIN: &str =
    "vulkan: { kind: vulkan } # glslc, the headers and the loader install themselves";
