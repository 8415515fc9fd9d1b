//! Chooses tags and addresses on a host that keeps its files in tagged releases, as GitHub does.
//!
//! Such a release has no subfolders, and cannot be changed once it is published.

use std::collections::{BTreeMap, BTreeSet};

use fatship_packaging::Digest;

/// The tags that a host has published, with the hashes of the files under each.
#[derive(Debug, Clone)]
pub struct ReleaseTags {
    /// What messages call the host.
    pub(super) name: String,
    base_url: String,
    /// The channel, unless it is at the top. Its name starts each of its tags.
    pub(super) apart: Option<String>,
    published: BTreeMap<String, BTreeSet<Digest>>,
}

impl ReleaseTags {
    /// Describes a host that messages call `name`, and that serves a file at `base/<tag>/<file>`.
    pub fn new(name: &str, base: &str) -> Self {
        let published = BTreeMap::new();
        Self { name: name.to_owned(), base_url: base.to_owned(), apart: None, published }
    }

    /// Makes the tags those of a channel that is apart, so that none is a tag of the source.
    pub fn set_apart(&mut self, channel: &str) {
        self.apart = Some(channel.to_owned());
    }

    /// Records a published tag, with the hashes of its files.
    pub fn add(&mut self, tag: &str, files: impl IntoIterator<Item = Digest>) {
        self.published.insert(tag.to_owned(), files.into_iter().collect());
    }

    /// Turns `<tag>/<file>` into its address on this host.
    pub fn address(&self, path: &str) -> String {
        format!("{}/{path}", self.base_url)
    }

    /// Turns an address on this host into `<tag>/<file>`.
    pub fn path<'a>(&self, address: &'a str) -> Option<&'a str> {
        address.strip_prefix(&self.base_url)?.strip_prefix('/')
    }

    /// The tag under which a version is first released.
    pub fn version_tag(version: &str) -> String {
        format!("v{}", version.trim_start_matches('v'))
    }

    /// Whether a tag is one for further archives of a version, and not the version's first.
    pub fn is_addition(&self, tag: &str) -> bool {
        tag.starts_with(&self.start_of_additions())
    }

    fn start_of_additions(&self) -> String {
        self.apart.as_ref().map_or("add-".to_owned(), |channel| format!("{channel}-add-"))
    }

    /// The tag for new archives: the version's own, unless that is published without them.
    ///
    /// Any other tag is named for the archives' hashes. A rerun then finds what it has already
    /// uploaded, and two publishers of different archives never use the same tag.
    pub(super) fn tag_for(
        &self,
        version: &str,
        prefix: Option<&str>,
        archives: &BTreeSet<Digest>,
    ) -> String {
        let version_tag = match (&self.apart, prefix) {
            (Some(channel), _) => format!("{channel}-{version}"),
            (None, Some(prefix)) => format!("{prefix}{version}"),
            (None, None) => Self::version_tag(version),
        };
        match self.published.get(&version_tag) {
            Some(files) if !archives.is_subset(files) => {
                let hashes: Vec<u8> = archives.iter().flat_map(|digest| digest.0).collect();
                format!("{}{version}-{}", self.start_of_additions(), Digest::of(&hashes).short())
            }
            _ => version_tag,
        }
    }
}
