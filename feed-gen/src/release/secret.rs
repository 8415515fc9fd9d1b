//! Secret minisign keys. No error here quotes one.

use std::io::{Cursor, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::keys::{Signature, key_line};
use crate::{Error, KeyProblem, PublicKey, Result};

/// A key that is ready to sign.
pub struct SecretKey {
    secret: minisign::SecretKey,
    public: PublicKey,
}

fn failed(error: minisign::PError) -> Error {
    std::io::Error::other(error.to_string()).into()
}

impl SecretKey {
    /// Makes a key, and gives its file's content and its public half.
    pub fn generate(password: Option<String>) -> Result<(String, PublicKey)> {
        let pair = match password {
            Some(password) => minisign::KeyPair::generate_encrypted_keypair(Some(password)),
            None => minisign::KeyPair::generate_unencrypted_keypair(),
        };
        let pair = pair.map_err(failed)?;
        let line = BASE64_STANDARD.encode(pair.sk.to_bytes());
        Ok((format!("untrusted comment: minisign secret key\n{line}\n"), PublicKey(pair.pk)))
    }

    /// Reads a key file's content, which messages call `name`. `password` is asked only if it has one.
    pub fn parse(
        name: &str,
        text: &str,
        password: impl FnOnce() -> std::io::Result<String>,
    ) -> Result<Self> {
        const SIZE: usize = 158;
        let line = key_line(text);
        let not_a_key = || KeyProblem::NotSecretKey { name: name.to_owned() };
        let bytes = BASE64_STANDARD
            .decode(line)
            .ok()
            .filter(|bytes| bytes.len() == SIZE)
            .ok_or_else(not_a_key)?;
        let secret = match bytes[2..4] {
            // minisign leaves the checksum of such a key empty, so the trial signature checks it.
            [0, 0] => minisign::SecretKey::from_bytes(&bytes).map_err(|_| not_a_key())?,
            _ => {
                let locked =
                    minisign::SecretKeyBox::from_string(&format!("untrusted comment:\n{line}\n"))
                        .map_err(|_| not_a_key())?;
                let wrong = |_| KeyProblem::WrongPassword { name: name.to_owned() };
                locked.into_secret_key(Some(password()?)).map_err(wrong)?
            }
        };
        let key = Self {
            public: PublicKey(
                minisign::PublicKey::from_secret_key(&secret).map_err(|_| not_a_key())?,
            ),
            secret,
        };
        let trial = key
            .sign(&b"trial"[..], "trial")
            .and_then(|signature| Signature::parse(name, signature.as_bytes()));
        if !trial.is_ok_and(|signature| signature.holds(&key.public, Cursor::new(b"trial"))) {
            return Err(KeyProblem::Damaged { name: name.to_owned() }.into());
        }
        Ok(key)
    }

    /// Its public half.
    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    /// The content of a `.minisig` file. `comment` is signed too, and shown by `minisign -V`.
    pub fn sign(&self, content: impl Read, comment: &str) -> Result<String> {
        let untrusted = format!("signature from key {}", self.public.id());
        let signature =
            minisign::sign(None, &self.secret, content, Some(comment), Some(&untrusted));
        Ok(signature.map_err(failed)?.into_string())
    }
}
