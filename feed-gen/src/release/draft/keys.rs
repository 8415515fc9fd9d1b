//! Changes which keys may sign later feeds.

use super::Draft;
use crate::{Feed, KeyId, KeyProblem, PublicKey, Result};

impl Draft<'_> {
    /// Lets a key sign later feeds.
    pub fn add_key(&mut self, key: &PublicKey) -> Result<()> {
        let keys = &mut self.feed.keys;
        if keys.retired.contains(&key.id()) {
            return Err(KeyProblem::AddingRetired { key: key.id() }.into());
        }
        if !keys.trusted.contains(key) {
            keys.trusted.push(key.clone());
        }
        Ok(())
    }

    /// Gives a channel's first feed the product and the keys of another channel of its place.
    pub fn join(&mut self, other: &Feed) -> Result<()> {
        self.feed.keys_from = Some(other.channel.clone());
        self.feed.product.clone_from(&other.product);
        self.feed.keys.retired.extend(&other.keys.retired);
        other.keys.trusted.iter().try_for_each(|key| self.add_key(key))
    }

    /// Stops a key from signing later feeds. This cannot be undone.
    pub fn retire_key(&mut self, id: KeyId) -> Result<()> {
        let keys = &mut self.feed.keys;
        let trusted = keys.trusted_ids();
        if !trusted.contains(&id) && !keys.retired.contains(&id) {
            return Err(KeyProblem::RetiringUnknown { key: id, trusted }.into());
        }
        keys.trusted.retain(|key| key.id() != id);
        keys.retired.insert(id);
        if keys.trusted.is_empty() {
            return Err(KeyProblem::RetiringLast { key: id }.into());
        }
        Ok(())
    }
}
