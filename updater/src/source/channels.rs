//! Finds a channel's feed in a place that has several.

use fatship_feed_gen::channel::{self, STABLE};
use fatship_feed_gen::{Error, Fetch, Pointer, Result, SignedFeed, Timestamp, Trust};

use super::Source;

/// The most bytes that are read to see whether there is a pointer.
const MAX_POINTER: u64 = 16 << 10;

impl Source {
    /// The source of a channel that is apart, if this one is the top of its place.
    pub fn apart(&self, channel: &str) -> Self {
        Self { base: channel::address_apart(&self.base, channel), ..self.clone() }
    }

    /// The source of a channel: the one apart if a feed is there, and else this one.
    fn channel(&self, channel: &str) -> Self {
        if self.has_apart(channel) { self.apart(channel) } else { self.clone() }
    }

    /// Whether this channel has a feed apart.
    fn has_apart(&self, channel: &str) -> bool {
        channel::can_be_apart(channel) && self.apart(channel).has_pointer()
    }

    /// Fetches and checks a channel's newest feed, which is either here or apart.
    ///
    /// This then is the source of that feed's files.
    pub fn newest(
        &mut self,
        trust: &mut Trust,
        channel: &str,
        now: Timestamp,
    ) -> Result<SignedFeed> {
        let top = self.clone();
        let result = self.find(trust, channel, now);
        if !matches!(result, Err(Error::Untrusted { signer: Some(_), retired: false, .. })) {
            return result;
        }
        // A channel that began after the keys were changed has no feed that tells of the change.
        let mut informed = trust.clone();
        informed.learn_earlier_keys(self, &|other| Some(Box::new(top.channel(other))));
        if !informed.has_learned_since(trust) {
            return result;
        }
        let Ok(signed) = informed.newest(self, channel, now) else { return result };
        *trust = informed;
        Ok(signed)
    }

    /// Looks first where the channel usually is: `stable` at the top, and any other apart.
    fn find(&mut self, trust: &mut Trust, channel: &str, now: Timestamp) -> Result<SignedFeed> {
        if channel == STABLE || !self.has_apart(channel) {
            let result = trust.newest(self, channel, now);
            let may_be_apart = matches!(
                result,
                Err(Error::Other { .. } | Error::Missing { .. } | Error::Untrusted { .. })
            );
            if !may_be_apart || !self.has_apart(channel) {
                return result;
            }
        }
        *self = self.apart(channel);
        trust.newest(self, channel, now)
    }

    /// Whether a feed is published here. Some hosts answer with a web page for a file that they do not have.
    pub fn has_pointer(&self) -> bool {
        let pointer = self.fetch(Pointer::FILE, MAX_POINTER).ok().flatten();
        pointer.is_some_and(|bytes| serde_json::from_slice::<Pointer>(&bytes).is_ok())
    }
}
