//! Verifies a feed's signatures, sequence and expiry, and follows changes of its keys.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read, Seek};

use fatship_packaging::{Digest, FileError};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::keys::Signature;
use crate::{
    Error, Feed, Fetch, KeyId, Link, Pointer, PublicKey, Result, WrongContent, signature_name,
};

/// The most bytes in a pointer or a signature.
const MAX_SMALL_FILE: u64 = 16 << 10;
/// The most bytes that are read to find out what was sent in place of such a file.
const MAX_WEB_PAGE: u64 = 4 << 20;
/// The most changes of keys that a client catches up on in one check of the feed.
const MAX_ROTATIONS: usize = 64;
/// The most channels that keys are followed back through.
const MAX_CHANNELS: usize = 8;
/// How often one check follows a pointer that has moved on in the meantime.
const MAX_POINTER_MOVES: usize = 3;

/// A feed whose signature has been checked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SignedFeed {
    /// The feed's content.
    pub feed: Feed,
    /// Its sequence number and the hash of its file.
    pub link: Link,
}

/// The keys that a client trusts, and the newest feeds that it has accepted. Store it between runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trust {
    /// The keys that the app gives on each run. They are not stored, so the app can drop one.
    #[serde(skip)]
    given: Vec<PublicKey>,
    /// The keys that accepted feeds have listed.
    keys: Vec<PublicKey>,
    /// The keys that accepted feeds have retired.
    retired: BTreeSet<KeyId>,
    /// The product of the first accepted feed. Every later one must be for the same.
    product: Option<String>,
    /// The newest accepted feed of each channel.
    seen: BTreeMap<String, Link>,
}

impl Trust {
    /// Trusts these keys too, unless a feed has retired them.
    pub fn add_keys(&mut self, keys: impl IntoIterator<Item = PublicKey>) {
        self.given.extend(keys);
    }

    /// Whether a new feed has been accepted since `earlier` was cloned from this value.
    pub fn has_learned_since(&self, earlier: &Self) -> bool {
        self.seen != earlier.seen
    }

    /// Fetches and checks the newest feed of a channel, and remembers its sequence and keys.
    ///
    /// Properly signed changes of keys are remembered even if the newest feed is then refused.
    pub fn newest(
        &mut self,
        source: &dyn Fetch,
        channel: &str,
        now: Timestamp,
    ) -> Result<SignedFeed> {
        let signed = self.newest_of_any_age(source, Some(channel))?;
        if now > signed.feed.expires_at {
            return Err(Error::Expired { expires_at: signed.feed.expires_at, now });
        }
        Ok(signed)
    }

    /// Does what [`Self::newest`] does, but accepts an expired feed, which a publisher may renew.
    ///
    /// If `channel` is `None`, a feed of any channel is accepted.
    pub fn newest_of_any_age(
        &mut self,
        source: &dyn Fetch,
        channel: Option<&str>,
    ) -> Result<SignedFeed> {
        let mut sequence = fetch_pointer(source)?;
        // A host that serves only its latest release may publish another between two requests.
        // The feed or its signature is then gone, and the pointer names a later feed.
        for _ in 0..MAX_POINTER_MOVES {
            let result = self.fetch_feed(source, sequence, channel);
            let is_gone = matches!(
                result,
                Err(Error::Missing { .. } | Error::Untrusted { signer: None, .. })
            );
            if !is_gone {
                return result;
            }
            match fetch_pointer(source) {
                Ok(later) if later > sequence => sequence = later,
                _ => return result,
            }
        }
        self.fetch_feed(source, sequence, channel)
    }

    /// Learns of the changes of keys from before the channel at `source` began.
    ///
    /// They are in the feeds of the channel that it took its keys from, which `open` finds by name.
    /// Each needs a trusted signature, so whatever cannot be read or verified is passed over.
    pub fn learn_earlier_keys(
        &mut self,
        source: &dyn Fetch,
        open: &dyn Fn(&str) -> Option<Box<dyn Fetch>>,
    ) {
        let origin = |source: &dyn Fetch| {
            let name = Feed::peek(source).ok()??.keys_from?;
            Some((open(&name)?, name))
        };
        let origins = std::iter::successors(origin(source), |(source, _)| origin(&**source));
        let origins: Vec<_> = origins.take(MAX_CHANNELS).collect();
        for (source, name) in origins.iter().rev() {
            let _ = self.newest_of_any_age(&**source, Some(name));
        }
    }

    /// Fetches and checks the feed with this number, catching up on changes of keys if need be.
    pub(crate) fn fetch_feed(
        &mut self,
        source: &dyn Fetch,
        sequence: u64,
        channel: Option<&str>,
    ) -> Result<SignedFeed> {
        let bytes = fetch_required(source, &Feed::file(sequence), Feed::LIMIT)?;
        let result = self.accept(source, sequence, &bytes, channel);
        if !matches!(result, Err(Error::Untrusted { .. })) {
            return result;
        }
        let Ok(unverified) = Feed::parse(sequence, &bytes) else { return result };
        self.catch_up_on_keys(source, &unverified, channel)?;
        self.accept(source, sequence, &bytes, channel)
    }

    /// Accepts the earlier feeds that changed the keys, which this client has missed.
    ///
    /// `unverified` only says which feeds to look at. Each needs a trusted signature of its own.
    fn catch_up_on_keys(
        &mut self,
        source: &dyn Fetch,
        unverified: &Feed,
        channel: Option<&str>,
    ) -> Result<()> {
        let last_seen = channel.and_then(|channel| self.seen.get(channel));
        let last_seen = last_seen.map_or(0, |link| link.sequence);
        let is_missed = |sequence: &u64| last_seen < *sequence && *sequence < unverified.sequence;
        let missed = unverified.keys.changed_in.iter().copied().filter(is_missed);
        for sequence in missed.take(MAX_ROTATIONS) {
            let bytes = fetch_required(source, &Feed::file(sequence), Feed::LIMIT)?;
            match self.accept(source, sequence, &bytes, channel) {
                // A client that was given a later key cannot verify earlier changes, and need not.
                Ok(_) | Err(Error::Untrusted { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Checks one feed against the keys that are trusted now, and remembers it.
    fn accept(
        &mut self,
        source: &dyn Fetch,
        sequence: u64,
        bytes: &[u8],
        channel: Option<&str>,
    ) -> Result<SignedFeed> {
        self.check_signature(source, &Feed::file(sequence), Cursor::new(bytes))?;
        let feed = Feed::parse(sequence, bytes)?;
        let link = Link { sequence, sha256: Digest::of(bytes) };
        check_name("product", &feed.product, self.product.as_deref())?;
        check_name("channel", &feed.channel, channel)?;
        if let Some(seen) = self.seen.get(&feed.channel)
            && seen.sequence >= sequence
            && *seen != link
        {
            return Err(Error::Replayed { found: sequence, seen: seen.sequence });
        }
        self.remember(&feed, link);
        Ok(SignedFeed { feed, link })
    }

    fn remember(&mut self, feed: &Feed, link: Link) {
        self.product = Some(feed.product.clone());
        self.seen.insert(feed.channel.clone(), link);
        self.retired.extend(&feed.keys.retired);
        self.keys.retain(|key| !self.retired.contains(&key.id()));
        // The feed's keys are removed first, so that none is stored twice.
        self.keys.retain(|key| !feed.keys.trusted.contains(key));
        self.keys.extend(feed.keys.trusted.iter().cloned());
    }

    /// Checks that a trusted key has signed `content`, and returns that key's id.
    ///
    /// The signatures are looked for beside `file` in `source`.
    pub fn check_signature(
        &self,
        source: &dyn Fetch,
        file: &str,
        mut content: impl Read + Seek,
    ) -> Result<KeyId> {
        let keys = self.trusted_keys();
        let mut names = vec![signature_name(file, None)];
        names.extend(keys.iter().map(|key| signature_name(file, Some(key.id()))));

        let mut untrusted_signer = None;
        for name in names {
            let Some(bytes) = fetch(source, &name, MAX_SMALL_FILE)? else { continue };
            let signature = Signature::parse(&name, &bytes)?;
            let signer = signature.signer();
            match keys.iter().find(|key| key.id() == signer) {
                Some(key) if signature.is_valid(key, &mut content) => return Ok(signer),
                Some(_) => return Err(Error::Altered { file: file.to_owned(), key: signer }),
                None => untrusted_signer = untrusted_signer.or(Some(signer)),
            }
        }
        Err(Error::Untrusted {
            file: file.to_owned(),
            signer: untrusted_signer,
            retired: untrusted_signer.is_some_and(|key| self.retired.contains(&key)),
            trusted: keys.iter().map(|key| key.id()).collect(),
        })
    }

    /// The stored keys and the given ones, without those that are retired.
    fn trusted_keys(&self) -> Vec<&PublicKey> {
        let only_given = self.given.iter().filter(|key| !self.keys.contains(key));
        let all = self.keys.iter().chain(only_given);
        all.filter(|key| !self.retired.contains(&key.id())).collect()
    }
}

impl SignedFeed {
    /// Fetches the feed before this one, and checks it against the hash that this one records.
    pub fn previous(&self, source: &dyn Fetch) -> Result<Option<Self>> {
        self.feed.previous.map(|link| link.fetch(source)).transpose()
    }
}

impl Link {
    /// Fetches the feed that this names, and checks its hash.
    pub fn fetch(self, source: &dyn Fetch) -> Result<SignedFeed> {
        let file = Feed::file(self.sequence);
        let bytes = fetch_required(source, &file, Feed::LIMIT)?;
        if Digest::of(&bytes) != self.sha256 {
            return Err(Error::malformed(&file, "it is not the file that the next feed follows"));
        }
        Ok(SignedFeed { feed: Feed::parse(self.sequence, &bytes)?, link: self })
    }
}

/// Reads a feed, and checks no signature.
pub(crate) fn fetch_unverified(source: &dyn Fetch, sequence: u64) -> Result<Feed> {
    Feed::parse(sequence, &fetch_required(source, &Feed::file(sequence), Feed::LIMIT)?)
}

/// Refuses a feed whose product or channel is not the wanted one, if one is wanted.
fn check_name(what: &'static str, found: &str, wanted: Option<&str>) -> Result<()> {
    match wanted {
        Some(wanted) if wanted != found => {
            Err(Error::Other { what, found: found.to_owned(), wanted: wanted.to_owned() })
        }
        _ => Ok(()),
    }
}

/// Returns the sequence number that the pointer names.
pub(crate) fn fetch_pointer(source: &dyn Fetch) -> Result<u64> {
    let bytes = fetch_required(source, Pointer::FILE, MAX_SMALL_FILE)?;
    Ok(Pointer::parse(&bytes)?.sequence)
}

fn fetch_required(source: &dyn Fetch, file: &str, limit: u64) -> Result<Vec<u8>> {
    match fetch(source, file, limit)? {
        Some(bytes) => Ok(bytes),
        None => Err(Error::Missing { source_name: source.name(), file: file.to_owned() }),
    }
}

/// Fetches a file, and refuses what is plainly something else, such as a sign-in page.
fn fetch(source: &dyn Fetch, file: &str, limit: u64) -> Result<Option<Vec<u8>>> {
    let fetched = source.fetch(file, limit);
    let found = match &fetched {
        Ok(bytes) => bytes.as_deref().and_then(WrongContent::of),
        // A web page is often larger than the file that it stands in for.
        Err(error) if limit < MAX_WEB_PAGE && is_too_large(error) => {
            let bytes = source.fetch(file, MAX_WEB_PAGE).ok().flatten();
            bytes.as_deref().and_then(WrongContent::of)
        }
        Err(_) => None,
    };
    match found {
        Some(found) => {
            Err(Error::NotTheFile { source_name: source.name(), file: file.to_owned(), found })
        }
        None => Ok(fetched?),
    }
}

fn is_too_large(error: &io::Error) -> bool {
    matches!(FileError::inside(error), Some(FileError::TooLarge { .. }))
}
