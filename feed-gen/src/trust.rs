//! What a client believes, and how a feed earns its belief.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read, Seek};
use std::path::PathBuf;

use fatship_packaging::Digest;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::feed::parse_versioned;
use crate::keys::Signature;
use crate::{Error, Feed, KeyId, Link, Pointer, PublicKey, Result, signature_name};

/// The most bytes in a pointer or a signature.
const SMALL: u64 = 16 << 10;
/// The most changes of keys that one look at the feed catches up on.
const MAX_ROTATIONS: usize = 64;
/// The most times that one look follows the pointer to a later feed.
const MAX_MOVES: usize = 3;

/// A place that serves a feed's files.
pub trait Fetch {
    /// Its address, for messages.
    fn name(&self) -> String;
    /// A file's content, or `None` if there is no such file. More than `limit` bytes is an error.
    fn fetch(&self, file: &str, limit: u64) -> io::Result<Option<Vec<u8>>>;
}

/// A feed's folder on this machine.
#[derive(Debug, Clone)]
pub struct Folder(pub PathBuf);

impl Fetch for Folder {
    fn name(&self) -> String {
        self.0.display().to_string()
    }

    fn fetch(&self, file: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        match fs_err::File::open(self.0.join(file)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => fatship_packaging::text::at_most(opened?, limit, file).map(Some),
        }
    }
}

/// A feed whose signature has been checked.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Signed {
    /// Its content.
    pub feed: Feed,
    /// Its number and hash.
    pub link: Link,
}

/// The keys that a client trusts, and the newest feeds that it has accepted. Store it between runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trust {
    /// Those that the app gives on each run. They are not stored, so that it can take one back.
    #[serde(skip)]
    given: Vec<PublicKey>,
    /// Those that accepted feeds have listed.
    keys: Vec<PublicKey>,
    retired: BTreeSet<KeyId>,
    product: Option<String>,
    /// By channel.
    seen: BTreeMap<String, Link>,
}

impl Trust {
    /// Trusts these keys too, unless a feed has retired them.
    pub fn add_keys(&mut self, keys: impl IntoIterator<Item = PublicKey>) {
        self.given.extend(keys);
    }

    fn trusted(&self) -> Vec<&PublicKey> {
        let given = self.given.iter().filter(|key| !self.keys.contains(key));
        self.keys.iter().chain(given).filter(|key| !self.retired.contains(&key.id())).collect()
    }

    /// Whether it has accepted a feed since it was `earlier`.
    pub fn has_learned_since(&self, earlier: &Self) -> bool {
        self.seen != earlier.seen
    }

    /// Fetches and checks the newest feed of a channel, and learns from it.
    ///
    /// On an error, changes of keys that were themselves well signed are kept.
    pub fn newest(&mut self, source: &dyn Fetch, channel: &str, now: Timestamp) -> Result<Signed> {
        let signed = self.newest_of_any_age(source, Some(channel))?;
        if now > signed.feed.expires_at {
            return Err(Error::Expired { expires_at: signed.feed.expires_at, now });
        }
        Ok(signed)
    }

    /// [`Self::newest`] for a publisher, who may renew an expired feed. `None` takes any channel.
    pub fn newest_of_any_age(
        &mut self,
        source: &dyn Fetch,
        channel: Option<&str>,
    ) -> Result<Signed> {
        let pointer = || {
            let bytes = required(source, Pointer::FILE, SMALL)?;
            Ok::<_, Error>(parse_versioned::<Pointer>(Pointer::FILE, &bytes)?.sequence)
        };
        let mut sequence = pointer()?;
        // A host that serves only its latest release may have moved on between two requests.
        for _ in 0..MAX_MOVES {
            match self.take(source, sequence, channel) {
                Err(error @ (Error::Missing { .. } | Error::Untrusted { signer: None, .. })) => {
                    sequence = pointer().ok().filter(|now| *now > sequence).ok_or(error)?;
                }
                result => return result,
            }
        }
        self.take(source, sequence, channel)
    }

    /// Checks the feed with this number, through any changes of keys before it.
    pub(crate) fn take(
        &mut self,
        source: &dyn Fetch,
        sequence: u64,
        channel: Option<&str>,
    ) -> Result<Signed> {
        let bytes = required(source, &Feed::file(sequence), Feed::LIMIT)?;
        match self.accept(source, sequence, &bytes, channel) {
            Err(refusal @ Error::Untrusted { .. }) => {
                // The feed is not believed yet. Its list only says where to look for signed changes.
                let changes = Feed::parse(sequence, &bytes).map_err(|_| refusal)?.keys.changed_in;
                let known = channel
                    .and_then(|channel| self.seen.get(channel))
                    .map_or(0, |link| link.sequence);
                for earlier in
                    changes.into_iter().filter(|&n| known < n && n < sequence).take(MAX_ROTATIONS)
                {
                    let bytes = required(source, &Feed::file(earlier), Feed::LIMIT)?;
                    match self.accept(source, earlier, &bytes, channel) {
                        // A client that was given a later key has no use for earlier changes.
                        Ok(_) | Err(Error::Untrusted { .. }) => {}
                        Err(error) => return Err(error),
                    }
                }
                self.accept(source, sequence, &bytes, channel)
            }
            result => result,
        }
    }

    fn accept(
        &mut self,
        source: &dyn Fetch,
        sequence: u64,
        bytes: &[u8],
        channel: Option<&str>,
    ) -> Result<Signed> {
        self.check_signature(source, &Feed::file(sequence), Cursor::new(bytes))?;
        let (feed, link) =
            (Feed::parse(sequence, bytes)?, Link { sequence, sha256: Digest::of(bytes) });
        for (what, found, wanted) in [
            ("product", &feed.product, self.product.as_deref()),
            ("channel", &feed.channel, channel),
        ] {
            if let Some(wanted) = wanted.filter(|wanted| wanted != found) {
                return Err(Error::Other { what, found: found.clone(), wanted: wanted.to_owned() });
            }
        }
        if let Some(seen) =
            self.seen.get(&feed.channel).filter(|seen| seen.sequence >= sequence && **seen != link)
        {
            return Err(Error::Replayed { found: sequence, seen: seen.sequence });
        }
        self.product = Some(feed.product.clone());
        self.seen.insert(feed.channel.clone(), link);
        self.retired.extend(&feed.keys.retired);
        self.keys
            .retain(|key| !feed.keys.trusted.contains(key) && !self.retired.contains(&key.id()));
        self.keys.extend(feed.keys.trusted.iter().cloned());
        Ok(Signed { feed, link })
    }

    /// Checks that a trusted key has signed `content`, whose signatures stand beside `file`.
    pub fn check_signature(
        &self,
        source: &dyn Fetch,
        file: &str,
        mut content: impl Read + Seek,
    ) -> Result<KeyId> {
        let (keys, mut stranger) = (self.trusted(), None);
        for signer in [None].into_iter().chain(keys.iter().map(|key| Some(key.id()))) {
            let name = signature_name(file, signer);
            let Some(bytes) = source.fetch(&name, SMALL)? else { continue };
            let signature = Signature::parse(&name, &bytes)?;
            let key = signature.signer();
            match keys.iter().find(|trusted| trusted.id() == key) {
                Some(trusted) if signature.holds(trusted, &mut content) => return Ok(key),
                Some(_) => return Err(Error::Altered { file: file.to_owned(), key }),
                None => stranger = stranger.or(Some(key)),
            }
        }
        Err(Error::Untrusted {
            file: file.to_owned(),
            signer: stranger,
            retired: stranger.is_some_and(|key| self.retired.contains(&key)),
            trusted: keys.iter().map(|key| key.id()).collect(),
        })
    }
}

impl Signed {
    /// The feed before this one, checked by the hash that this one has of it.
    pub fn previous(&self, source: &dyn Fetch) -> Result<Option<Self>> {
        let Some(link) = self.feed.previous else { return Ok(None) };
        let file = Feed::file(link.sequence);
        let bytes = required(source, &file, Feed::LIMIT)?;
        if Digest::of(&bytes) != link.sha256 {
            return Err(Error::malformed(&file, "it is not the file that the next feed follows"));
        }
        Ok(Some(Self { feed: Feed::parse(link.sequence, &bytes)?, link }))
    }
}

fn required(source: &dyn Fetch, file: &str, limit: u64) -> Result<Vec<u8>> {
    source
        .fetch(file, limit)?
        .ok_or_else(|| Error::Missing { source_name: source.name(), file: file.to_owned() })
}
