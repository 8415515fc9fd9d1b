//! A host that keeps files in releases, as GitHub does: each is flat, and fixed once it is published.

use std::collections::{BTreeMap, BTreeSet};

use fatship_packaging::Digest;

/// The releases of such a host, which this crate calls shelves to tell them from its own releases.
#[derive(Debug, Clone)]
pub struct Shelves {
    pub(super) name: String,
    base: String,
    published: BTreeMap<String, BTreeSet<Digest>>,
}

impl Shelves {
    /// A host that messages call `name`, and that serves a file at `base/<tag>/<file>`.
    pub fn new(name: &str, base: &str) -> Self {
        Self { name: name.to_owned(), base: base.to_owned(), published: BTreeMap::new() }
    }

    /// Notes a shelf that is published, with the hashes of its files.
    pub fn add(&mut self, tag: &str, files: impl IntoIterator<Item = Digest>) {
        self.published.insert(tag.to_owned(), files.into_iter().collect());
    }

    /// The address of `<tag>/<file>`.
    pub fn address(&self, path: &str) -> String {
        format!("{}/{path}", self.base)
    }

    /// The `<tag>/<file>` of an address on this host.
    pub fn path<'a>(&self, address: &'a str) -> Option<&'a str> {
        address.strip_prefix(&self.base)?.strip_prefix('/')
    }

    /// The tag of a version's first shelf.
    pub fn version_tag(version: &str) -> String {
        format!("v{}", version.trim_start_matches('v'))
    }

    /// Where new archives go: on the version's shelf, or if that is closed, on one named after them.
    ///
    /// So a rerun finds what it has sent, and two publishers of different archives never meet.
    pub(super) fn tag_for(&self, version: &str, archives: &BTreeSet<Digest>) -> String {
        let first = Self::version_tag(version);
        match self.published.get(&first) {
            Some(files) if !archives.is_subset(files) => {
                let all: Vec<u8> = archives.iter().flat_map(|digest| digest.0).collect();
                format!("add-{version}-{}", Digest::of(&all).short())
            }
            _ => first,
        }
    }
}
