//! Reads the feed that is published so far, and checks the publisher's keys against it.

use std::path::{Path, PathBuf};

use super::{ReleaseTags, SecretKey};
use crate::{
    Error, Fetch, Folder, KeyId, KeyProblem, KeySet, Pointer, PublicKey, PublishProblem, Result,
    SignedFeed, SiteKind, Trust,
};

/// The file that stands in a folder while its first release is under way.
///
/// It tells a pointer that was never written from one that was lost.
pub(super) const FIRST_RELEASE_MARKER: &str = ".fatship-first-release";

/// The place where a feed is published, with its newest feed if it has one.
pub struct Site {
    pub(super) folder: Folder,
    newest: Option<SignedFeed>,
    published: Option<SignedFeed>,
    /// Set if the packages are in a host's releases, and the folder is only a copy of the feeds.
    pub(super) tags: Option<ReleaseTags>,
}

impl Site {
    /// Reads the folder, which need not exist, and checks that its clients would accept these keys.
    ///
    /// The newest feed must be signed by one of `keys` or of `also_trust`. Otherwise anyone who can
    /// write to the folder could have their packages signed along with the next release.
    pub fn open(dir: &Path, keys: &[SecretKey], also_trust: &[PublicKey]) -> Result<Self> {
        Self::read(dir, None, keys, also_trust)
    }

    /// Does what [`Self::open`] does for a host that keeps its files in tagged releases.
    ///
    /// The caller has copied the host's feeds and their signatures into the folder `feeds`.
    pub fn open_releases(
        feeds: &Path,
        tags: ReleaseTags,
        keys: &[SecretKey],
        also_trust: &[PublicKey],
    ) -> Result<Self> {
        Self::read(feeds, Some(tags), keys, also_trust)
    }

    /// The former name of [`Self::open_releases`].
    #[deprecated(note = "renamed to `open_releases`")]
    pub fn open_shelves(
        feeds: &Path,
        tags: ReleaseTags,
        keys: &[SecretKey],
        also_trust: &[PublicKey],
    ) -> Result<Self> {
        Self::open_releases(feeds, tags, keys, also_trust)
    }

    fn read(
        dir: &Path,
        tags: Option<ReleaseTags>,
        keys: &[SecretKey],
        also_trust: &[PublicKey],
    ) -> Result<Self> {
        let mut site = Self { folder: Folder(dir.to_owned()), newest: None, published: None, tags };
        let Some(sequence) = newest_sequence(dir)? else { return Ok(site) };
        let mut trust = Trust::default();
        trust.add_keys(keys.iter().map(SecretKey::public).chain(also_trust).cloned());
        let newest = match trust.fetch_feed(&site.folder, sequence, None) {
            Err(Error::Untrusted { signer: Some(signer), retired: false, .. }) => {
                let signing_keys = key_ids(keys);
                let site = site.name();
                return Err(KeyProblem::FeedSignedByOther { site, signer, signing_keys }.into());
            }
            result => result?,
        };
        if !keys.is_empty() {
            check_signing_keys(keys, &newest.feed.keys)?;
        }
        site.published = published_feed(&site.folder, &newest);
        site.newest = Some(newest);
        Ok(site)
    }

    /// The site's newest feed.
    pub fn newest(&self) -> Option<&SignedFeed> {
        self.newest.as_ref()
    }

    /// Whether the pointer names the newest feed. It may not after a release was killed.
    pub fn is_live(&self) -> bool {
        let newest = self.newest.as_ref().map(|signed| signed.link.sequence);
        pointer_sequence(&self.folder.0) == newest
    }

    /// The newest feed that clients may have seen. Only its packages count as published.
    ///
    /// That is [`Self::newest`], unless the site shows that its pointer has not got that far.
    pub fn published(&self) -> Option<&SignedFeed> {
        self.published.as_ref()
    }

    /// The path that one of the site's files has, or would have.
    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.0.join(file)
    }

    pub(super) fn kind(&self) -> SiteKind {
        if self.tags.is_some() { SiteKind::Repository } else { SiteKind::Folder }
    }

    fn name(&self) -> String {
        match &self.tags {
            Some(tags) => tags.name.clone(),
            None => self.folder.name(),
        }
    }
}

/// The feed that the pointer names. If that cannot be found, clients may have seen the newest.
fn published_feed(folder: &Folder, newest: &SignedFeed) -> Option<SignedFeed> {
    let Some(live) = pointer_sequence(&folder.0) else {
        return (!folder.0.join(FIRST_RELEASE_MARKER).exists()).then(|| newest.clone());
    };
    let earlier = |signed: &SignedFeed| signed.previous(folder).ok().flatten();
    let mut feeds = std::iter::successors(Some(newest.clone()), earlier);
    feeds.find(|signed| signed.link.sequence <= live).or_else(|| Some(newest.clone()))
}

/// The number of the feed that clients get from a folder.
pub(super) fn pointer_sequence(dir: &Path) -> Option<u64> {
    let bytes = std::fs::read(dir.join(Pointer::FILE)).ok()?;
    Some(Pointer::parse(&bytes).ok()?.sequence)
}

/// Refuses keys whose signatures the clients of a feed with the `published` keys would not accept.
fn check_signing_keys(keys: &[SecretKey], published: &KeySet) -> Result<()> {
    let signing_keys = key_ids(keys);
    if let Some(&key) = signing_keys.iter().find(|key| published.retired.contains(key)) {
        return Err(KeyProblem::SigningWithRetired { key }.into());
    }
    if !keys.iter().any(|key| published.trusted.contains(key.public())) {
        let trusted = published.trusted_ids();
        return Err(KeyProblem::NotTrustedByClients { trusted, signing_keys }.into());
    }
    Ok(())
}

fn key_ids(keys: &[SecretKey]) -> Vec<KeyId> {
    keys.iter().map(|key| key.public().id()).collect()
}

/// The highest number of a feed that has its signature, which is published after its other files.
///
/// The pointer is ignored, because anyone who set it back could otherwise have the next release
/// undo a withdrawal or a key's retirement.
pub(super) fn newest_sequence(dir: &Path) -> Result<Option<u64>> {
    if !dir.try_exists()? {
        return Ok(None);
    }
    let newest = fs_err::read_dir(dir)?
        .flatten()
        .filter_map(|entry| sequence_of_signature(entry.file_name().to_str()?))
        .max();
    if newest.is_none() && dir.join(Pointer::FILE).exists() {
        return Err(PublishProblem::NoSignedFeed { site: dir.to_owned() }.into());
    }
    Ok(newest)
}

/// Reads the number in a name such as `feed-7.json.minisig`.
fn sequence_of_signature(name: &str) -> Option<u64> {
    name.strip_prefix("feed-")?.strip_suffix(".json.minisig")?.parse().ok()
}
