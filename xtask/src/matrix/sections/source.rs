//! A source of a CMake engine: a folder, or an archive to fetch.

use fatship_packaging::Digest;

use crate::matrix::syntax::Shape::{self, Record, Text};
use crate::matrix::syntax::{At, Node, Reader, optional, placed_path, required};
use crate::term::Span;

pub const SOURCE: Shape = Record(&[
    optional("url", Text, "The address or path of a zip or tar.gz."),
    optional("pip", Text, "`NAME==VERSION` of an sdist or wheel, which pip fetches."),
    required("sha256", Text, "The archive's hash."),
    optional("path", Text, "A folder in the archive, below its top folder if it has just one."),
]);

#[derive(Debug)]
pub struct Source {
    pub archive: Option<Archive>,
    /// A folder in the archive, or else beside the matrix.
    pub path: At<String>,
}

#[derive(Debug)]
pub struct Archive {
    pub origin: Origin,
    pub sha256: Digest,
    pub span: Span,
}

#[derive(Debug)]
pub enum Origin {
    /// An address, or a file beside the matrix.
    Url(String),
    /// `name==version`, in whichever index pip is set up for.
    Pip(String),
}

/// Whether a path stays within the folder that it is relative to.
pub fn is_inside(path: &str) -> bool {
    !path.starts_with('/') && !path.contains(':') && path.split('/').all(|part| part != "..")
}

impl Reader<'_> {
    pub fn source(&mut self, node: &Node) -> Option<Source> {
        if !node.text().is_empty() {
            return Some(Source { archive: None, path: placed_path(node) });
        }
        let (named, origin) = match (node.get("url"), node.get("pip")) {
            (Some(url), None) => (url, Origin::Url(url.text().to_owned())),
            (None, Some(pin)) => (pin, Origin::Pip(self.pip_requirement(pin)?)),
            _ => {
                let help = "give one, with its `sha256`; for a folder, write just its path";
                self.refuse(node, "a source to fetch needs one of `url` and `pip`", help);
                return None;
            }
        };
        let hash = node.get("sha256")?;
        let Ok(sha256) = hash.text().trim().to_lowercase().parse() else {
            let help = "write the 64 hex digits that `sha256sum` prints for the archive";
            self.refuse(hash, format!("`{}` is not a SHA-256", hash.text()), help);
            return None;
        };
        let span = named.span.clone();
        let path = match node.get("path") {
            Some(path) if !is_inside(&placed_path(path).value) => {
                let message = format!("`{}` leads out of the archive", path.text());
                self.refuse(path, message, "write a relative path without `..`");
                return None;
            }
            Some(path) => placed_path(path),
            None => At { value: String::new(), span: Some(span.clone()) },
        };
        Some(Source { archive: Some(Archive { origin, sha256, span }), path })
    }

    fn pip_requirement(&mut self, node: &Node) -> Option<String> {
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+!".contains(c))
        };
        let pin = node.text();
        if !pin.split_once("==").is_some_and(|(name, version)| is_word(name) && is_word(version)) {
            self.refuse(node, format!("`{pin}` does not pin one version"), "write NAME==VERSION");
            return None;
        }
        Some(pin.to_owned())
    }
}
