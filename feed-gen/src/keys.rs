//! Public minisign keys, and the signatures that they check.

use std::fmt;
use std::io::{Read, Seek};
use std::str::FromStr;

use crate::{Error, KeyProblem, Result};

/// The number that minisign shows for a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyId(u64);

impl KeyId {
    pub(crate) fn of(keynum: &[u8]) -> Self {
        Self(u64::from_le_bytes(keynum.try_into().unwrap_or_default()))
    }
}

impl fmt::Display for KeyId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016X}", self.0)
    }
}

impl FromStr for KeyId {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self).map_err(|_| "a key's id is 16 hexadecimal digits")
    }
}

fatship_gpu::serde_as_text!(KeyId);

/// A public minisign key. As text it is the line of base64 in a `.pub` file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PublicKey(pub(crate) minisign::PublicKey);

impl PublicKey {
    /// Its id.
    pub fn id(&self) -> KeyId {
        KeyId::of(self.0.keynum())
    }

    /// The content of its `.pub` file.
    pub fn to_file(&self) -> String {
        format!("untrusted comment: minisign public key {}\n{self}\n", self.id())
    }

    /// Reads a key that is given on a command line: a file, or the key itself.
    pub fn load(argument: &std::path::Path) -> Result<Self> {
        match argument.to_str().filter(|_| !argument.exists()).and_then(|text| text.parse().ok()) {
            Some(key) => Ok(key),
            // It may be a secret key's text, so it is not quoted.
            None if argument.as_os_str().len() > 200 && !argument.exists() => {
                Err(KeyProblem::NotPublicKey.into())
            }
            None => fatship_packaging::text::read(argument, MAX_KEY_FILE)?
                .parse()
                .map_err(|error| Error::malformed(&argument.display().to_string(), error)),
        }
    }
}

/// The most bytes that a key's file may have, public or secret.
pub const MAX_KEY_FILE: u64 = 64 << 10;

/// The line of a key file that holds the key.
pub(crate) fn key_line(text: &str) -> &str {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    lines
        .find(|line| !line.is_empty() && !line.starts_with("untrusted comment:"))
        .unwrap_or_default()
}

impl FromStr for PublicKey {
    type Err = &'static str;

    /// Reads a `.pub` file's content, or its line of base64. The error never quotes it.
    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let line = Some(key_line(text)).filter(|line| line.len() == 56);
        let key = line.and_then(|line| minisign::PublicKey::from_base64(line).ok());
        key.map(Self).ok_or("it is not a public minisign key; give the .pub file")
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_base64())
    }
}

fatship_gpu::serde_as_text!(PublicKey);

/// Where a file's signature is. The first signer's is where `minisign -V` looks; another's has its id.
pub fn signature_name(file: &str, later_signer: Option<KeyId>) -> String {
    format!("{file}{}.minisig", later_signer.map(|key| format!(".{key}")).unwrap_or_default())
}

/// A parsed `.minisig` file.
pub(crate) struct Signature(minisign::SignatureBox);

impl Signature {
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let parsed = minisign::SignatureBox::from_string(&String::from_utf8_lossy(bytes));
        parsed.map(Self).map_err(|_| Error::malformed(name, "it is not a minisign signature"))
    }

    pub fn signer(&self) -> KeyId {
        KeyId::of(self.0.keynum())
    }

    pub fn holds(&self, key: &PublicKey, content: impl Read + Seek) -> bool {
        minisign::verify(&key.0, &self.0, content, true, false, false).is_ok()
    }
}
