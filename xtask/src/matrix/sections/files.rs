//! An entry of `files`: what to ship of all that an engine's build has made.

use super::source::is_inside;
use crate::matrix::syntax::Shape::{self, Flag, Record, Text};
use crate::matrix::syntax::{At, Node, Reader, optional, parsed, placed_path, required};

pub const BUILT_FILES: Shape = Record(&[
    required("from", Text, "A pattern."),
    optional(
        "to",
        Text,
        "The folder of the package that the matches go into. Default: as in the tree.",
    ),
    optional("optional", Flag, "Whether the pattern may match nothing. Default: false."),
]);

/// Files to ship from the build tree.
#[derive(Debug)]
pub struct Files {
    pub from: At<String>,
    /// Without it, a file has the same path in the package as in the build tree.
    pub to: Option<String>,
    /// Whether `from` may match nothing.
    pub optional: bool,
}

impl Reader<'_> {
    /// The list under the key `files`.
    pub fn files(&mut self, settings: &Node) -> Vec<Files> {
        settings.list("files").iter().filter_map(|entry| self.files_entry(entry)).collect()
    }

    fn files_entry(&mut self, entry: &Node) -> Option<Files> {
        let from = if entry.text().is_empty() { entry.get("from")? } else { entry };
        let outside = |path: &&Node| !is_inside(&placed_path(path).value);
        if let Some(path) = [from].into_iter().chain(entry.get("to")).find(outside) {
            self.refuse(
                path,
                format!("`{}` leads out of its folder", path.text()),
                "write a relative path without `..`; for files that are not built, use `bundle.data`",
            );
            return None;
        }
        Some(Files {
            from: self.package_path(from),
            to: entry.get("to").map(|to| placed_path(to).value),
            optional: parsed(entry, "optional").unwrap_or(false),
        })
    }
}
