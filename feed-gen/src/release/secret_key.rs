//! Makes and reads secret minisign keys, and signs with them. No error here quotes a key.

use std::io::{self, Cursor, Read};
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::keys::{Signature, key_line};
use crate::{KeyProblem, PublicKey, Result};

/// The length of a secret key, in bytes.
const KEY_SIZE: usize = 158;
/// The bytes of a key that name its password algorithm. They are zero if it has no password.
const PASSWORD_ALGORITHM: Range<usize> = 2..4;

/// A key that is ready to sign.
#[derive(Clone)]
pub struct SecretKey {
    secret: minisign::SecretKey,
    public: PublicKey,
}

impl SecretKey {
    /// Makes a key. Returns the content of its file, and its public half.
    pub fn generate(password: Option<String>) -> Result<(String, PublicKey)> {
        let pair = match password {
            Some(password) => minisign::KeyPair::generate_encrypted_keypair(Some(password)),
            None => minisign::KeyPair::generate_unencrypted_keypair(),
        };
        let pair = pair.map_err(to_io_error)?;
        let line = BASE64_STANDARD.encode(pair.sk.to_bytes());
        let file = format!("untrusted comment: minisign secret key\n{line}\n");
        Ok((file, PublicKey(pair.pk)))
    }

    /// Reads the content of a key file, which messages call `name`.
    ///
    /// `password` is called only if the key has one.
    pub fn parse(
        name: &str,
        text: &str,
        password: impl FnOnce() -> io::Result<String>,
    ) -> Result<Self> {
        let not_a_key = || KeyProblem::NotSecretKey { name: name.to_owned() };
        let line = key_line(text);
        let bytes = BASE64_STANDARD.decode(line).map_err(|_| not_a_key())?;
        if bytes.len() != KEY_SIZE {
            return Err(not_a_key().into());
        }
        let secret = if bytes[PASSWORD_ALGORITHM] == [0, 0] {
            minisign::SecretKey::from_bytes(&bytes).map_err(|_| not_a_key())?
        } else {
            let file = format!("untrusted comment:\n{line}\n");
            let encrypted = minisign::SecretKeyBox::from_string(&file).map_err(|_| not_a_key())?;
            let decrypted = encrypted.into_secret_key(Some(password()?));
            decrypted.map_err(|_| KeyProblem::WrongPassword { name: name.to_owned() })?
        };
        let public = minisign::PublicKey::from_secret_key(&secret).map_err(|_| not_a_key())?;
        let key = Self { secret, public: PublicKey(public) };
        // minisign gives a key without a password no checksum, so only a signature reveals damage.
        if !key.makes_valid_signatures() {
            return Err(KeyProblem::Damaged { name: name.to_owned() }.into());
        }
        Ok(key)
    }

    /// The key's public half.
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    /// Signs `content`, and returns the content of its `.minisig` file.
    ///
    /// `comment` is signed too, and `minisign -V` shows it.
    pub fn sign(&self, content: impl Read, comment: &str) -> Result<String> {
        let untrusted = format!("signature from key {}", self.public.id());
        let signature =
            minisign::sign(None, &self.secret, content, Some(comment), Some(&untrusted));
        Ok(signature.map_err(to_io_error)?.into_string())
    }

    fn makes_valid_signatures(&self) -> bool {
        const SAMPLE: &str = "sample";
        let Ok(text) = self.sign(SAMPLE.as_bytes(), SAMPLE) else { return false };
        let Ok(signature) = Signature::parse(SAMPLE, text.as_bytes()) else { return false };
        signature.is_valid(&self.public, Cursor::new(SAMPLE))
    }
}

fn to_io_error(error: minisign::PError) -> io::Error {
    io::Error::other(error.to_string())
}
