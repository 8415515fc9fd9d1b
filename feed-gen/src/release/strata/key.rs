//! Strata's keys and signatures, which are plain Ed25519 written as JSON.

use std::io;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use ed25519_dalek::{Signature, Signer, SigningKey};
use fatship_packaging::Digest;
use serde_json::{Value, json};

use crate::{Result, StrataProblem};

const ALGORITHM: &str = "ed25519";

/// A secret key in Strata's format.
pub struct Key(SigningKey);

impl Key {
    /// Reads the content of a key file, which messages call `name`. No error quotes the content.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let file: Value = serde_json::from_str(text).unwrap_or_default();
        let Some(key) = Self::from_json(&file) else {
            return Err(StrataProblem::NotSecretKey { name: name.to_owned() }.into());
        };
        // These members are optional, but must match the seed if the file has them.
        let expected = key.public_json();
        for member in ["public", "key_id"] {
            if !file[member].is_null() && file[member] != expected[member] {
                return Err(StrataProblem::DamagedKey { name: name.to_owned() }.into());
            }
        }
        Ok(key)
    }

    fn from_json(file: &Value) -> Option<Self> {
        if file["alg"] != ALGORITHM {
            return None;
        }
        let seed = decode(&file["seed"])?.try_into().ok()?;
        Some(Self(SigningKey::from_bytes(&seed)))
    }

    /// Makes a key. Returns the content of its secret file, and of a trusted-keys file listing it.
    pub fn generate() -> Result<(String, String)> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| io::Error::other(error.to_string()))?;
        let key = Self(SigningKey::from_bytes(&seed));
        let mut secret = key.public_json();
        secret["seed"] = json!(BASE64.encode(seed));
        Ok((format!("{secret:#}\n"), key.trusted_keys_file()))
    }

    /// The content of a trusted-keys file that lists this key.
    pub fn trusted_keys_file(&self) -> String {
        format!("{:#}\n", json!({ "keys": [self.public_json()] }))
    }

    /// The key's id: the first 16 hexadecimal digits of the hash of its public half.
    pub(super) fn id(&self) -> String {
        let hash = Digest::of(self.0.verifying_key().as_bytes());
        hash.to_string()[..16].to_owned()
    }

    /// The key as Strata's file of trusted keys lists it.
    fn public_json(&self) -> Value {
        let public = BASE64.encode(self.0.verifying_key().as_bytes());
        json!({ "alg": ALGORITHM, "key_id": self.id(), "public": public })
    }

    pub(super) fn sign(&self, bytes: &[u8]) -> Value {
        let signature = BASE64.encode(self.0.sign(bytes).to_bytes());
        json!({ "alg": ALGORITHM, "key_id": self.id(), "value": signature })
    }

    pub(super) fn has_signed(&self, bytes: &[u8], signature: &Value) -> bool {
        let Some(raw) = decode(&signature["value"]) else { return false };
        let Ok(signature) = Signature::from_slice(&raw) else { return false };
        self.0.verify_strict(bytes, &signature).is_ok()
    }
}

/// The bytes that a JSON string holds in base64.
fn decode(value: &Value) -> Option<Vec<u8>> {
    BASE64.decode(value.as_str()?).ok()
}
