//! Reads the feed that is published so far, and checks the publisher's keys against it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{ReleaseTags, SecretKey, Store};
use crate::trust::{fetch_pointer, fetch_unverified};
use crate::{
    Error, Feed, Folder, KeyId, KeyProblem, KeySet, Pointer, PublicKey, PublishProblem, Result,
    SignedFeed, SiteKind, Trust, signature_name,
};

/// The file that stands in a folder while its first release is under way.
///
/// It tells a pointer that was never written from one that was lost.
pub(super) const FIRST_RELEASE_MARKER: &str = ".fatship-first-release";

/// The place where a feed is published, with its newest feed if it has one.
pub struct Site {
    pub(super) store: Arc<dyn Store>,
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
        Self::open_store(Arc::new(Folder(dir.to_owned())), keys, also_trust)
    }

    /// Does what [`Self::open`] does for any store.
    pub fn open_store(
        store: Arc<dyn Store>,
        keys: &[SecretKey],
        also_trust: &[PublicKey],
    ) -> Result<Self> {
        Self::read(store, None, keys, also_trust)
    }

    /// Reads a store's newest signed feed without checking the signature, to learn its channel.
    pub fn peek(store: &dyn Store) -> Result<Option<Feed>> {
        newest_sequence(store)?.map(|sequence| fetch_unverified(store, sequence)).transpose()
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
        Self::read(Arc::new(Folder(feeds.to_owned())), Some(tags), keys, also_trust)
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
        store: Arc<dyn Store>,
        tags: Option<ReleaseTags>,
        keys: &[SecretKey],
        also_trust: &[PublicKey],
    ) -> Result<Self> {
        let mut site = Self { store, newest: None, published: None, tags };
        let Some(sequence) = newest_sequence(&*site.store)? else { return Ok(site) };
        let mut trust = Trust::default();
        trust.add_keys(keys.iter().map(SecretKey::public).chain(also_trust).cloned());
        let newest = match trust.fetch_feed(&*site.store, sequence, None) {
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
        site.published = published_feed(&*site.store, &newest)?;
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
        pointer_sequence(&*self.store).is_ok_and(|live| live == newest)
    }

    /// The newest feed that clients may have seen. Only its packages count as published.
    ///
    /// That is [`Self::newest`], unless the site shows that its pointer has not got that far.
    pub fn published(&self) -> Option<&SignedFeed> {
        self.published.as_ref()
    }

    /// The path that one of the site's files has, or would have. In a bucket, it is an address.
    pub fn path(&self, file: &str) -> PathBuf {
        self.store.path(file)
    }

    /// The site's files.
    pub fn store(&self) -> &dyn Store {
        &*self.store
    }

    /// The newest feed, and then the earlier ones that are still published.
    pub fn feeds(&self) -> impl Iterator<Item = Result<SignedFeed>> {
        self.newest.iter().flat_map(|newest| self.feeds_from(newest))
    }

    pub(super) fn feeds_from(
        &self,
        first: &SignedFeed,
    ) -> impl Iterator<Item = Result<SignedFeed>> {
        let earlier = first.earlier(|link| link.fetch(&*self.store));
        std::iter::once(Ok(first.clone())).chain(earlier)
    }

    pub(super) fn kind(&self) -> SiteKind {
        if self.tags.is_some() { SiteKind::Repository } else { SiteKind::Folder }
    }

    fn name(&self) -> String {
        match &self.tags {
            Some(tags) => tags.name.clone(),
            None => self.store.name(),
        }
    }
}

/// The feed that the pointer names. If that cannot be found, clients may have seen the newest.
fn published_feed(store: &dyn Store, newest: &SignedFeed) -> Result<Option<SignedFeed>> {
    let Some(live) = pointer_sequence(store)? else {
        return Ok((!store.has(FIRST_RELEASE_MARKER)?).then(|| newest.clone()));
    };
    let mut signed = newest.clone();
    while signed.link.sequence > live {
        signed = match signed.previous(store) {
            Ok(Some(previous)) => previous,
            Err(error @ Error::Io(_)) => return Err(error),
            _ => return Ok(Some(newest.clone())),
        };
    }
    Ok(Some(signed))
}

/// The number of the feed that clients get from a store. A damaged pointer names none.
pub(super) fn pointer_sequence(store: &dyn Store) -> Result<Option<u64>> {
    match fetch_pointer(store) {
        Err(error @ Error::Io(_)) => Err(error),
        sequence => Ok(sequence.ok()),
    }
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
pub(super) fn newest_sequence(store: &dyn Store) -> Result<Option<u64>> {
    for sequence in sequences(store)?.into_iter().rev() {
        // An empty signature bars a feed that a later one has skipped.
        if store.size(&signature_name(&Feed::file(sequence), None))?.is_some_and(|size| size > 0) {
            return Ok(Some(sequence));
        }
    }
    if store.has(Pointer::FILE)? {
        return Err(PublishProblem::NoSignedFeed { site: store.name().into() }.into());
    }
    Ok(None)
}

/// The number of each feed that the store has any file of.
pub(super) fn sequences(store: &dyn Store) -> Result<BTreeSet<u64>> {
    Ok(store.list("")?.iter().filter_map(|name| Feed::sequence_in(name)).collect())
}
