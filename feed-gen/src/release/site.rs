//! What is published so far.

use std::path::{Path, PathBuf};

use super::{SecretKey, Shelves};
use crate::{
    Error, Fetch, Folder, KeyProblem, Pointer, PublicKey, PublishProblem, Result, Signed, SiteKind,
    Trust,
};

/// A feed's folder, and its newest feed if it has one.
pub struct Site {
    pub(super) folder: Folder,
    pub(super) newest: Option<Signed>,
    /// Where the packages are, if the folder is only a copy of the feeds.
    pub(super) shelves: Option<Shelves>,
}

impl Site {
    /// Reads the folder, which need not exist, and checks that its clients would accept these keys.
    ///
    /// The newest feed must be signed by one of them or of `also_trust`. Otherwise whoever can
    /// write to the folder could have their packages signed along with the next release.
    pub fn open(dir: &Path, keys: &[SecretKey], also_trust: &[PublicKey]) -> Result<Self> {
        Self::read(dir, None, keys, also_trust)
    }

    /// [`Self::open`] for a host with shelves, whose feeds have been copied into `feeds`.
    pub fn open_shelves(
        feeds: &Path,
        shelves: Shelves,
        keys: &[SecretKey],
        also_trust: &[PublicKey],
    ) -> Result<Self> {
        Self::read(feeds, Some(shelves), keys, also_trust)
    }

    fn read(
        dir: &Path,
        shelves: Option<Shelves>,
        keys: &[SecretKey],
        also_trust: &[PublicKey],
    ) -> Result<Self> {
        let folder = Folder(dir.to_owned());
        let Some(sequence) = head(dir)? else { return Ok(Self { folder, newest: None, shelves }) };
        let name = shelves.as_ref().map_or(folder.name(), |shelves| shelves.name.clone());
        let own = || keys.iter().map(SecretKey::public);
        let mut trust = Trust::default();
        trust.add_keys(own().chain(also_trust).cloned());
        let newest = trust.take(&folder, sequence, None).map_err(|error| match error {
            Error::Untrusted { signer: Some(signer), retired: false, .. } => {
                KeyProblem::FeedSignedByOther {
                    site: name,
                    signer,
                    signing_keys: own().map(PublicKey::id).collect(),
                }
                .into()
            }
            other => other,
        })?;
        let set = &newest.feed.keys;
        if let Some(key) = own().find(|key| set.retired.contains(&key.id())) {
            return Err(KeyProblem::SigningWithRetired { key: key.id() }.into());
        }
        if !own().any(|key| set.trusted.contains(key)) {
            return Err(KeyProblem::NotTrustedByClients {
                trusted: set.trusted.iter().map(PublicKey::id).collect(),
                signing_keys: own().map(PublicKey::id).collect(),
            }
            .into());
        }
        Ok(Self { folder, newest: Some(newest), shelves })
    }

    /// What it is, for messages.
    pub(super) fn kind(&self) -> SiteKind {
        if self.shelves.is_some() { SiteKind::Repository } else { SiteKind::Folder }
    }

    /// Its newest feed.
    pub fn newest(&self) -> Option<&Signed> {
        self.newest.as_ref()
    }

    /// Whether the pointer names the newest feed. After a release that was killed, it does not.
    pub fn is_live(&self) -> bool {
        let pointer = std::fs::read(self.path(Pointer::FILE))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Pointer>(&bytes).ok());
        pointer.map(|pointer| pointer.sequence)
            == self.newest.as_ref().map(|signed| signed.link.sequence)
    }

    /// Where a file is or would be.
    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.0.join(file)
    }
}

/// The highest feed that has its signature, which is written after all its other files.
///
/// The pointer is not asked: whoever turned it back could have a withdrawal or a retirement undone.
pub(super) fn head(dir: &Path) -> Result<Option<u64>> {
    if !dir.try_exists()? {
        return Ok(None);
    }
    let number =
        |name: &str| name.strip_prefix("feed-")?.strip_suffix(".json.minisig")?.parse().ok();
    let head = fs_err::read_dir(dir)?
        .flatten()
        .filter_map(|entry| number(entry.file_name().to_str()?))
        .max();
    if head.is_none() && dir.join(Pointer::FILE).exists() {
        return Err(PublishProblem::NoSignedFeed { site: dir.to_owned() }.into());
    }
    Ok(head)
}
