//! The `ci.fatship` key: how the workflows get fatship itself.

use fatship_gpu::Platform;
use fatship_packaging::Digest;

use super::ci_text::is_word;
use super::source::is_commit;
use crate::matrix::syntax::Shape::{self, Map, Record, Text};
use crate::matrix::syntax::{At, Node, PLATFORM, Reader, optional, required};

pub const FATSHIP: Shape = Record(&[
    optional("cargo", Text, "Compile it from this package of the project's workspace."),
    optional("git", Text, "Compile it from this repository of fatship's, and cache it."),
    optional("rev", Text, "The whole hash of that repository's commit."),
    optional("download", Map(&PLATFORM, &DOWNLOAD), "Download it, by platform."),
]);

const DOWNLOAD: Shape = Record(&[
    required("url", Text, "The program's address."),
    required("sha256", Text, "Its hash."),
]);

/// How a job gets fatship.
#[derive(Debug)]
pub enum FatshipSource {
    /// It is on the runners' `PATH`.
    Installed,
    /// This package of the project's workspace.
    Cargo(String),
    Git {
        url: String,
        commit: String,
    },
    Download(Vec<Download>),
}

#[derive(Debug)]
pub struct Download {
    pub platform: Platform,
    pub url: String,
    pub sha256: Digest,
}

impl Reader<'_> {
    pub(super) fn fatship_source(&mut self, node: &Node) -> At<FatshipSource> {
        let value = match (node.get("cargo"), node.get("download"), node.get("git")) {
            (None, None, Some(url)) => self.fatship_from_git(node, url),
            (Some(package), None, None) => self.cargo_name(package).map(FatshipSource::Cargo),
            (None, Some(map), None) => {
                let each = map.pairs().iter().filter_map(|(key, entry)| self.download(key, entry));
                Some(FatshipSource::Download(each.collect()))
            }
            _ => {
                self.refuse(
                    node,
                    "`fatship` needs one source",
                    "give one of `git`, `cargo` and `download`",
                );
                None
            }
        };
        At { value: value.unwrap_or(FatshipSource::Installed), span: Some(node.span.clone()) }
    }

    fn fatship_from_git(&mut self, node: &Node, url: &Node) -> Option<FatshipSource> {
        self.git_address(url)?;
        let address = self.quotable(url)?;
        if !address.contains("://") {
            self.refuse(
                url,
                "cargo takes only a whole address",
                "start it with https:// or ssh://",
            );
            return None;
        }
        let rev = node.get("rev");
        let Some(commit) = rev.map(Node::text).filter(|rev| is_commit(rev)) else {
            let help =
                "write as `rev` the whole hash that `git ls-remote` prints; a tag could be moved";
            self.refuse(
                rev.unwrap_or(url),
                "the program that gets the key must be one commit",
                help,
            );
            return None;
        };
        Some(FatshipSource::Git { url: address, commit: commit.to_lowercase() })
    }

    fn download(&mut self, key: &Node, entry: &Node) -> Option<Download> {
        let url = entry.get("url")?;
        let hash = entry.get("sha256")?;
        let sha256 = hash.text().to_ascii_lowercase().parse().ok();
        if sha256.is_none() {
            self.refuse(hash, "this is not a SHA-256", "write the 64 digits that sha256sum prints");
        }
        if !url.text().contains("://") || !is_word(url.text(), ":/?&=%+~@,;") {
            let help =
                "write the program's https:// address, with special characters percent-encoded";
            self.refuse(url, format!("`{}` is not a URL", url.text()), help);
            return None;
        }
        Some(Download {
            platform: key.text().parse().ok()?,
            url: url.text().into(),
            sha256: sha256?,
        })
    }
}
