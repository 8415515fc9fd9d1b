//! Numbers and dates a draft, and writes its signed files into the outbox.

use fatship_packaging::Digest;
use jiff::{SignedDuration, Timestamp};

use super::Draft;
use crate::release::{CHECKSUMS, Outbox, SecretKey};
use crate::{Feed, ReleaseProblem, Result};

impl Draft<'_> {
    /// Signs the feed and its new archives, and writes them into the outbox.
    ///
    /// The caller may add more files, and must then call [`Outbox::close`].
    pub fn finish(
        mut self,
        outbox: &Outbox,
        keys: &[SecretKey],
        now: Timestamp,
        lifetime: SignedDuration,
    ) -> Result<Feed> {
        if self.site.newest().is_none() && self.feed.version.is_none() {
            return Err(ReleaseProblem::NothingPublished.into());
        }
        self.update_kept();
        self.feed.sequence = self.next_free_sequence()?;
        if self.changes_keys() {
            self.feed.keys.changed_in.push(self.feed.sequence);
        }
        let whole_second = Timestamp::from_second(now.as_second()).unwrap_or(now);
        self.feed.generated_at = whole_second;
        self.feed.expires_at = whole_second.saturating_add(lifetime).unwrap_or(Timestamp::MAX);

        self.write_updaters(outbox)?;
        let mut files = self.archives.clone();
        for (name, path) in &self.attached {
            files.insert(format!("{}/{name}", self.folder), path.clone());
        }
        for (file, path) in &files {
            outbox.link_or_copy(file, path)?;
            self.sign(outbox, file, keys)?;
        }
        if !files.is_empty() {
            let checksums = self.checksums()?;
            let file = self.checksums_file(&checksums)?;
            outbox.write(&file, checksums.as_bytes())?;
            self.sign(outbox, &file, keys)?;
        }
        let file = Feed::file(self.feed.sequence);
        outbox.write_json(&file, &self.feed)?;
        self.sign(outbox, &file, keys)?;
        Ok(self.feed)
    }

    /// Skips the number of a feed that a killed release left behind without its signature.
    fn next_free_sequence(&self) -> Result<u64> {
        let mut sequence = self.feed.sequence + 1;
        while self.site.store.has(&Feed::file(sequence))? {
            sequence += 1;
        }
        Ok(sequence)
    }

    /// Whether a client may need this feed to learn of a key.
    fn changes_keys(&self) -> bool {
        match self.site.newest() {
            Some(published) => published.feed.keys != self.feed.keys,
            // A client may ship with only one of the first feed's keys.
            None => self.feed.keys.trusted.len() > 1,
        }
    }

    /// The content of `SHA256SUMS`: the archives in the release's folder, then the attached files.
    fn checksums(&self) -> Result<String> {
        let folder = format!("{}/", self.folder);
        let folder_url = match &self.site.tags {
            Some(tags) => tags.address(&folder),
            None => folder,
        };
        let mut checksums = String::new();
        for entry in self.entries() {
            if let Some(name) = entry.url.strip_prefix(&folder_url) {
                checksums += &format!("{}  {name}\n", entry.sha256);
            }
        }
        for (name, path) in &self.attached {
            checksums += &format!("{}  {name}\n", Digest::of_file(path)?);
        }
        Ok(checksums)
    }

    /// The place for the checksums. A published file never changes, so a later list is numbered.
    fn checksums_file(&self, checksums: &str) -> Result<String> {
        let first = format!("{}/{CHECKSUMS}", self.folder);
        let store = &self.site.store;
        let hash = Digest::of(checksums.as_bytes());
        let mut file = first.clone();
        // A killed release may have left a list under this feed's number too.
        let mut number = self.feed.sequence;
        while store.has(&file)? && store.digest(&file)? != hash {
            file = format!("{first}-{number}");
            number += 1;
        }
        Ok(file)
    }

    fn sign(&self, outbox: &Outbox, file: &str, keys: &[SecretKey]) -> Result<()> {
        let version = self.feed.version.as_deref().unwrap_or("-");
        let comment = format!("{} {version} {file}", self.feed.product);
        outbox.sign(file, keys, &comment)
    }
}
