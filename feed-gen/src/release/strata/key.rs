//! Strata's keys and signatures: plain Ed25519, in JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use ed25519_dalek::{Signature, Signer, SigningKey};
use fatship_packaging::Digest;
use serde_json::{Value, json};

use crate::{Result, StrataProblem};

/// A secret key in Strata's format.
pub struct Key(SigningKey);

impl Key {
    /// Reads a key file's content, which messages call `name`. No error quotes it.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let file: Value = serde_json::from_str(text).unwrap_or_default();
        let seed = file["seed"].as_str().and_then(|seed| BASE64.decode(seed).ok()?.try_into().ok());
        let key = seed
            .filter(|_| file["alg"] == "ed25519")
            .map(|seed| Self(SigningKey::from_bytes(&seed)));
        let key = key.ok_or_else(|| StrataProblem::NotSecretKey { name: name.to_owned() })?;
        let entry = key.trusted_entry();
        if ["public", "key_id"]
            .iter()
            .any(|member| !file[member].is_null() && file[member] != entry[member])
        {
            return Err(StrataProblem::DamagedKey { name: name.to_owned() }.into());
        }
        Ok(key)
    }

    /// Makes a key, and gives the content of its file and of a file of trusted keys with it.
    pub fn generate() -> Result<(String, String)> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| std::io::Error::other(error.to_string()))?;
        let entry = Self(SigningKey::from_bytes(&seed)).trusted_entry();
        let mut secret = entry.clone();
        secret["seed"] = json!(BASE64.encode(seed));
        Ok((format!("{secret:#}\n"), format!("{:#}\n", json!({ "keys": [entry] }))))
    }

    pub(super) fn id(&self) -> String {
        Digest::of(self.0.verifying_key().as_bytes()).to_string()[..16].to_owned()
    }

    fn trusted_entry(&self) -> Value {
        json!({ "alg": "ed25519", "key_id": self.id(), "public": BASE64.encode(self.0.verifying_key().as_bytes()) })
    }

    pub(super) fn sign(&self, bytes: &[u8]) -> Value {
        json!({ "alg": "ed25519", "key_id": self.id(), "value": BASE64.encode(self.0.sign(bytes).to_bytes()) })
    }

    pub(super) fn has_signed(&self, bytes: &[u8], signature: &Value) -> bool {
        let raw = signature["value"]
            .as_str()
            .and_then(|value| Signature::from_slice(&BASE64.decode(value).ok()?).ok());
        raw.is_some_and(|raw| self.0.verify_strict(bytes, &raw).is_ok())
    }
}
