//! The `evidence` key: experimental archs, and what a release must show.

use std::path::PathBuf;

use fatship_feed_gen::Level;
use fatship_gpu::Arch;

use crate::matrix::syntax::Shape::{self, Map, Number, Record, Text, Word};
use crate::matrix::syntax::{Node, Reader, optional, parsed, placed_path};

pub const EVIDENCE: Shape = Record(&[
    optional(
        "experimental",
        Map(&Text, &Number),
        "Archs that are picked only on request, each with the number of passing reports that promotes it.",
    ),
    optional(
        "minimum",
        Word("level of evidence", Level::NAMES),
        "What a release must have for each listed arch that is not experimental. Default: built.",
    ),
    optional("feed", Text, "The published feed, whose code `report add` compares a report's with."),
    optional("key", Text, "Its public key: a file, or the key's line."),
]);

#[derive(Debug, Default)]
pub struct Evidence {
    /// Each with the passing reports that promote it.
    pub experimental: Vec<(Arch, u32)>,
    pub minimum: Option<Level>,
    /// The published feed, and a public key for it.
    pub feed: Option<(String, PathBuf)>,
}

impl Reader<'_> {
    pub fn evidence(&mut self, root: &Node) -> Evidence {
        let Some(node) = root.get("evidence") else { return Evidence::default() };
        Evidence {
            experimental: self.experimental_archs(node),
            minimum: parsed(node, "minimum"),
            feed: self.feed_and_key(node),
        }
    }

    fn experimental_archs(&mut self, node: &Node) -> Vec<(Arch, u32)> {
        let mut experimental = Vec::new();
        for (archs, count) in node.map("experimental") {
            let needed = count.text().parse().unwrap_or(u32::MAX);
            if needed == 0 {
                self.refuse(
                    count,
                    "with no report needed, this arch is not experimental",
                    "write 1 or more, or remove it",
                );
            }
            for arch in self.archs(archs, None).into_iter().map(|arch| arch.value) {
                if self.catalog.is_generic(&arch) || arch.is_ptx() {
                    self.refuse(
                        archs,
                        format!("no card is a {arch}, so no report could promote it"),
                        "name the chips that it serves",
                    );
                }
                experimental.push((arch.base(), needed));
            }
        }
        experimental
    }

    /// The feed's address, and its key. The key is a file beside the matrix if there is one, and else its text.
    fn feed_and_key(&mut self, node: &Node) -> Option<(String, PathBuf)> {
        match (node.get("feed"), node.get("key")) {
            (Some(feed), Some(key)) => {
                let beside_matrix = |node: &Node| self.dir.join(placed_path(node).value);
                let address = if feed.text().contains(':') {
                    feed.text().into()
                } else {
                    beside_matrix(feed).display().to_string()
                };
                let key_file = beside_matrix(key);
                let key = if key_file.exists() { key_file } else { key.text().into() };
                Some((address, key))
            }
            (Some(alone), None) | (None, Some(alone)) => {
                self.refuse(
                    alone,
                    "`feed` and `key` go together",
                    "give the feed's address and its public key",
                );
                None
            }
            (None, None) => None,
        }
    }
}
