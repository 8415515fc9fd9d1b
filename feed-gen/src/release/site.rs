//! What is published so far.

use std::path::{Path, PathBuf};

use fatship_gpu::join;

use super::SecretKey;
use crate::{Error, Fetch, Folder, Pointer, PublicKey, Result, Signed, Trust};

/// A feed's folder, and its newest feed if it has one.
pub struct Site {
    pub(super) folder: Folder,
    pub(super) newest: Option<Signed>,
}

impl Site {
    /// Reads the folder, which need not exist, and checks that its clients would accept these keys.
    ///
    /// The newest feed must be signed by one of them or of `also_trust`. Otherwise whoever can
    /// write to the folder could have their packages signed along with the next release.
    pub fn open(dir: &Path, keys: &[SecretKey], also_trust: &[PublicKey]) -> Result<Self> {
        let folder = Folder(dir.to_owned());
        if !dir.join(Pointer::FILE).try_exists()? {
            return Ok(Self { folder, newest: None });
        }
        let own = || keys.iter().map(SecretKey::public);
        let mut trust = Trust::default();
        trust.add_keys(own().chain(also_trust).cloned());
        let newest = trust.newest_of_any_age(&folder, None).map_err(|error| match error {
            Error::Untrusted { signer: Some(signer), retired: false, .. } => Error::refused(
                format!("the feed in {} is signed by key {signer}, and not by {}", folder.name(), join(own().map(PublicKey::id))),
                "sign with both keys, so that clients learn the new one; if they already have, pass the old public key with --trust",
            ),
            other => other,
        })?;
        let set = &newest.feed.keys;
        if let Some(key) = own().find(|key| set.retired.contains(&key.id())) {
            return Err(Error::refused(
                format!("key {} has been retired", key.id()),
                "sign without it",
            ));
        }
        if !own().any(|key| set.trusted.contains(key)) {
            let problem = format!(
                "clients trust {}, and would refuse a feed signed by {}",
                join(set.trusted.iter().map(PublicKey::id)),
                join(own().map(PublicKey::id))
            );
            return Err(Error::refused(problem, "sign with a key that they trust as well"));
        }
        Ok(Self { folder, newest: Some(newest) })
    }

    /// Its newest feed.
    pub fn newest(&self) -> Option<&Signed> {
        self.newest.as_ref()
    }

    /// Where a file is or would be.
    pub fn path(&self, file: &str) -> PathBuf {
        self.folder.0.join(file)
    }
}
