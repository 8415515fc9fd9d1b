//! Public minisign keys, and the signatures that they check.

use std::fmt;
use std::io::{Read, Seek};
use std::path::Path;
use std::str::FromStr;

use crate::{Error, KeyProblem, Result};

/// The most bytes that a key's file may have, whether the key is public or secret.
pub const MAX_KEY_FILE: u64 = 64 << 10;
/// How the name of every signature's file ends.
pub const SIGNATURE_SUFFIX: &str = ".minisig";
/// The length of a public key in base64.
const PUBLIC_KEY_LENGTH: usize = 56;
/// The longest path that a message may quote. A secret key's text is longer.
const MAX_QUOTED_PATH: usize = 200;

/// The number that minisign shows for a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyId(u64);

impl KeyId {
    fn from_keynum(keynum: &[u8]) -> Self {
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
    /// The key's id.
    pub fn id(&self) -> KeyId {
        KeyId::from_keynum(self.0.keynum())
    }

    /// The content of its `.pub` file.
    pub fn to_file(&self) -> String {
        format!("untrusted comment: minisign public key {}\n{self}\n", self.id())
    }

    /// Reads a key as a user gives it: the path of its file, or the key's own text.
    pub fn load(argument: &Path) -> Result<Self> {
        if !argument.exists() {
            if let Some(key) = argument.to_str().and_then(|text| text.parse().ok()) {
                return Ok(key);
            }
            // This may be a secret key's text, which the error for a missing file would quote.
            if argument.as_os_str().len() > MAX_QUOTED_PATH {
                return Err(KeyProblem::NotPublicKey.into());
            }
        }
        let text = fatship_packaging::text::read(argument, MAX_KEY_FILE)?;
        text.parse().map_err(|problem| Error::malformed(&argument.display().to_string(), problem))
    }
}

/// The line of a key file that holds the key.
pub(crate) fn key_line(text: &str) -> &str {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    lines
        .find(|line| !line.is_empty() && !line.starts_with("untrusted comment:"))
        .unwrap_or_default()
}

impl FromStr for PublicKey {
    type Err = &'static str;

    /// Reads a `.pub` file's content, or its line of base64. The error never quotes the text.
    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        const NOT_A_KEY: &str = "it is not a public minisign key; give the .pub file";
        let line = key_line(text);
        if line.len() != PUBLIC_KEY_LENGTH {
            return Err(NOT_A_KEY);
        }
        minisign::PublicKey::from_base64(line).map(Self).map_err(|_| NOT_A_KEY)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_base64())
    }
}

fatship_gpu::serde_as_text!(PublicKey);

/// The name of the file that holds a signature of `file`.
///
/// The first signer's is `FILE.minisig`, where `minisign -V` looks. The name of a later
/// signer's also has that key's id.
pub fn signature_name(file: &str, later_signer: Option<KeyId>) -> String {
    match later_signer {
        Some(key) => format!("{file}.{key}{SIGNATURE_SUFFIX}"),
        None => format!("{file}{SIGNATURE_SUFFIX}"),
    }
}

/// A parsed `.minisig` file.
pub(crate) struct Signature(minisign::SignatureBox);

impl Signature {
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let parsed = minisign::SignatureBox::from_string(&String::from_utf8_lossy(bytes));
        parsed.map(Self).map_err(|_| Error::malformed(name, "it is not a minisign signature"))
    }

    pub fn signer(&self) -> KeyId {
        KeyId::from_keynum(self.0.keynum())
    }

    /// Whether `key` made this signature of `content`.
    pub fn is_valid(&self, key: &PublicKey, content: impl Read + Seek) -> bool {
        let quiet = true;
        let print_content = false;
        let allow_legacy = false;
        minisign::verify(&key.0, &self.0, content, quiet, print_content, allow_legacy).is_ok()
    }
}
