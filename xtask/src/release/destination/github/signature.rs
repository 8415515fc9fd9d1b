//! Decides whether the signature that an earlier run uploaded is as good as this run's.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::{Fetch, KeyId, PublicKey, Trust};

use crate::util::files;

/// What a signature file vouches for.
pub struct SignatureOf {
    /// The line that names its key.
    pub signer: String,
    signed_file: PathBuf,
    trust: Trust,
}

impl SignatureOf {
    /// Reads `FILE.minisig` or `FILE.<key id>.minisig`, which one of `keys` has made.
    pub fn read(path: &Path, keys: &[PublicKey]) -> Result<Self> {
        let signer = fs_err::read_to_string(path)?.lines().next().unwrap_or_default().to_owned();
        let mut signed_file = path.with_extension("");
        let extension = signed_file.extension().unwrap_or_default().to_string_lossy();
        if !signed_file.exists() && extension.parse::<KeyId>().is_ok() {
            signed_file.set_extension("");
        }
        let mut trust = Trust::default();
        trust.add_keys(keys.iter().cloned());
        Ok(Self { signer, signed_file, trust })
    }

    /// Whether `other` is a valid signature of the same file by the same key.
    pub fn is_replaced_by(&self, other: Vec<u8>) -> Result<bool> {
        if !other.starts_with(self.signer.as_bytes()) {
            return Ok(false);
        }
        let name = files::name_of(&self.signed_file);
        let content = fs_err::File::open(&self.signed_file)?;
        Ok(self.trust.check_signature(&Uploaded(other), &name, content).is_ok())
    }
}

/// Gives one uploaded signature under whichever name is asked for.
struct Uploaded(Vec<u8>);

impl Fetch for Uploaded {
    fn name(&self) -> String {
        "the release".to_owned()
    }

    fn fetch(&self, _file: &str, _limit: u64) -> io::Result<Option<Vec<u8>>> {
        Ok(Some(self.0.clone()))
    }
}
