//! The next feed, and the rules that a change must keep.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fatship_gpu::{Catalog, Version};
use fatship_packaging::smoke::Evidence;
use fatship_packaging::{Digest, Product};
use jiff::{SignedDuration, Timestamp};

use super::{Built, Ledger, Outbox, SecretKey, Site};
use crate::report::Filed;
use crate::{
    Entry, Feed, KeyId, KeyProblem, KeySet, PublicKey, ReleaseProblem, Result, Withdrawal,
};

/// The site's newest feed, being changed into the next.
pub struct Draft<'a> {
    site: &'a Site,
    feed: Feed,
    /// The archives that the site does not have yet, by their place in the outbox.
    archives: BTreeMap<String, PathBuf>,
    /// The outbox's folder for new archives: their version, or their shelf's tag.
    folder: String,
    /// Other files to publish beside them, by name.
    attached: BTreeMap<String, PathBuf>,
}

impl<'a> Draft<'a> {
    /// Starts from the site's newest feed, or from an empty one. The signing keys become trusted.
    pub fn new(site: &'a Site, channel: Option<&str>, keys: &[SecretKey]) -> Result<Self> {
        let mut feed = site.newest().map(|signed| signed.feed.clone()).unwrap_or_else(|| Feed {
            schema: Feed::SCHEMA,
            product: String::new(),
            channel: channel.unwrap_or("stable").to_owned(),
            sequence: 0,
            previous: None,
            generated_at: Timestamp::UNIX_EPOCH,
            expires_at: Timestamp::UNIX_EPOCH,
            keys: KeySet::default(),
            version: None,
            withdrawn: Vec::new(),
            reports: None,
            packages: Vec::new(),
        });
        if let Some(channel) = channel.filter(|channel| *channel != feed.channel) {
            return Err(ReleaseProblem::OtherChannel {
                site: site.kind(),
                published: feed.channel,
                requested: channel.to_owned(),
            }
            .into());
        }
        feed.previous = site.newest().map(|signed| signed.link);
        let mut draft = Self {
            site,
            feed,
            archives: BTreeMap::new(),
            folder: String::new(),
            attached: BTreeMap::new(),
        };
        keys.iter().try_for_each(|key| draft.add_key(key.public()))?;
        Ok(draft)
    }

    /// Numbers the feed at least this, for clients that have seen feeds which the site no longer has.
    pub fn continue_from(&mut self, sequence: u32) {
        self.feed.sequence = self.feed.sequence.max(u64::from(sequence).saturating_sub(1));
    }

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

    /// Bars a key from signing later feeds, for good.
    pub fn retire_key(&mut self, id: KeyId) -> Result<()> {
        let keys = &mut self.feed.keys;
        if !keys.retired.contains(&id) && keys.trusted.iter().all(|key| key.id() != id) {
            return Err(KeyProblem::RetiringUnknown {
                key: id,
                trusted: keys.trusted.iter().map(PublicKey::id).collect(),
            }
            .into());
        }
        keys.trusted.retain(|key| key.id() != id);
        keys.retired.insert(id);
        if keys.trusted.is_empty() {
            return Err(KeyProblem::RetiringLast { key: id }.into());
        }
        Ok(())
    }

    /// Refuses a product or version that cannot be released here, before anything is built.
    pub fn check_version(&self, product: &str, version: &str, add: bool) -> Result<()> {
        let Feed { product: published, version: current, withdrawn, .. } = &self.feed;
        // A pre-release comes before its release.
        let number = |text: &str| {
            Some((Version::leading(text.trim_start_matches('v'))?, !text.contains('-')))
        };
        match current.as_deref() {
            _ if !published.is_empty() && published != product => {
                Err(ReleaseProblem::OtherProduct {
                    site: self.site.kind(),
                    published: published.clone(),
                    requested: product.to_owned(),
                }
                .into())
            }
            _ if withdrawn.iter().any(|bad| bad.version == version) => {
                Err(ReleaseProblem::Withdrawn { version: version.to_owned() }.into())
            }
            current if add && current != Some(version) => {
                Err(ReleaseProblem::AddingToOtherVersion {
                    version: version.to_owned(),
                    published: current.map(str::to_owned),
                }
                .into())
            }
            Some(current)
                if number(version).zip(number(current)).is_some_and(|(new, old)| new < old) =>
            {
                Err(ReleaseProblem::OlderVersion {
                    version: version.to_owned(),
                    published: current.to_owned(),
                }
                .into())
            }
            _ => Ok(()),
        }
    }

    /// Refuses, before anything is built, a package that only `add` could give the published version.
    pub fn check_names(&self, version: &str, names: &[String], add: bool) -> Result<()> {
        if add || self.feed.version.as_deref() != Some(version) {
            return Ok(());
        }
        let listed: BTreeSet<&str> =
            self.feed.packages.iter().filter_map(|value| value["name"].as_str()).collect();
        let new = names.iter().find(|name| !listed.contains(name.as_str()));
        new.map_or(Ok(()), |name| {
            Err(ReleaseProblem::NewPackageInPublishedVersion {
                version: version.to_owned(),
                package: name.clone(),
            }
            .into())
        })
    }

    /// Releases these packages as a new version, or with `add` extends the published one.
    pub fn release(&mut self, packages: &[Built], add: bool) -> Result<()> {
        let products: BTreeSet<_> = packages
            .iter()
            .map(|built| (&built.manifest.product.name, &built.entry.version))
            .collect();
        let &[(product, version)] = products.iter().copied().collect::<Vec<_>>().as_slice() else {
            let products = products
                .into_iter()
                .map(|(name, version)| Product { name: name.clone(), version: version.clone() })
                .collect();
            return Err(ReleaseProblem::NotOneVersion { products }.into());
        };
        self.check_version(product, version, add)?;
        let published = self.feed.version.as_ref() == Some(version);
        if !published {
            self.feed.packages.clear();
        }
        (self.feed.product, self.feed.version) = (product.clone(), Some(version.clone()));

        let listed: BTreeSet<Digest> =
            self.feed.entries().iter().map(|entry| entry.sha256).collect();
        let new =
            packages.iter().map(Built::sha256).filter(|hash| !listed.contains(hash)).collect();
        self.folder = self
            .site
            .shelves
            .as_ref()
            .map_or(version.clone(), |shelves| shelves.tag_for(version, &new));

        let named = |(index, value): (usize, &serde_json::Value)| {
            Some((value["name"].as_str()?.to_owned(), index))
        };
        let positions: BTreeMap<String, usize> =
            self.feed.packages.iter().enumerate().filter_map(named).collect();
        let mut names = BTreeSet::new();
        for built in packages {
            let name = &built.entry.name;
            if !names.insert(name) {
                return Err(ReleaseProblem::DuplicatePackage { package: name.clone() }.into());
            }
            let position = positions.get(name).copied();
            let old = position.and_then(|index| Entry::read(&self.feed.packages[index]));
            let entry = match old {
                // A later run on a card adds evidence to the same bytes, and a weaker run takes none away.
                Some(mut old) if old.sha256 == built.entry.sha256 => {
                    if !old.is_elsewhere() && !self.site.path(&old.url).exists() {
                        self.archives.insert(old.url.clone(), built.archive.clone());
                    }
                    // A feed of an earlier fatship has no hashes of the code.
                    old.code.clone_from(&built.entry.code);
                    old.evidence.extend(
                        built
                            .entry
                            .evidence
                            .clone()
                            .into_iter()
                            .filter(|(_, level)| level != Evidence::Built.name()),
                    );
                    old
                }
                old if published && !add => {
                    let (version, package) = (version.clone(), name.clone());
                    return Err(match old {
                        Some(_) => {
                            ReleaseProblem::ChangedPackageInPublishedVersion { version, package }
                        }
                        None => ReleaseProblem::NewPackageInPublishedVersion { version, package },
                    }
                    .into());
                }
                old => self.place(built, old.map_or(1, |old| old.revision + 1))?,
            };
            let value = serde_json::to_value(entry).map_err(std::io::Error::from)?;
            match position {
                Some(index) => self.feed.packages[index] = value,
                None => self.feed.packages.push(value),
            }
        }
        Ok(())
    }

    /// Gives a package the first revision whose address is free, or has these very bytes.
    fn place(&mut self, built: &Built, mut revision: u32) -> Result<Entry> {
        let name = built.manifest.archive_name();
        if let Some(shelves) = &self.site.shelves {
            // GitHub would rename a file with a `+`, the one such character that a version may have.
            let path = format!("{}/{}", self.folder, name.replace('+', "_"));
            let url = shelves.address(&path);
            self.archives.insert(path, built.archive.clone());
            return Ok(Entry { revision, url, ..built.entry.clone() });
        }
        loop {
            let suffix = if revision > 1 { format!("-r{revision}") } else { String::new() };
            let url =
                format!("{}/{}{suffix}.zip", built.entry.version, name.trim_end_matches(".zip"));
            fatship_packaging::member::check_all([&*url])?;
            let path = self.site.path(&url);
            if !path.try_exists()? || Digest::of_file(&path)? == built.entry.sha256 {
                self.archives.insert(url.clone(), built.archive.clone());
                return Ok(Entry { revision, url, ..built.entry.clone() });
            }
            revision += 1;
        }
    }

    /// Publishes another file beside the new archives, signed and listed in `SHA256SUMS`.
    ///
    /// Gives false, and does nothing, if no archive is new.
    pub fn attach(&mut self, file: &Path) -> Result<bool> {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        fatship_packaging::member::check_all([&*name])?;
        let taken = self.attached.contains_key(&name)
            || self.archives.contains_key(&format!("{}/{name}", self.folder));
        if taken || name.starts_with("SHA256SUMS") || name.ends_with(".minisig") {
            return Err(ReleaseProblem::NameTaken { name, file: file.to_owned() }.into());
        }
        if self.archives.is_empty() {
            return Ok(false);
        }
        self.attached.insert(name, file.to_owned());
        Ok(true)
    }

    /// Withdraws a version. If it is the current one, the feed goes back to the last good one.
    pub fn withdraw(&mut self, version: &str, reason: &str) -> Result<()> {
        let mut withdrawn = self.feed.withdrawn.clone();
        if withdrawn.iter().all(|bad| bad.version != version) {
            withdrawn.push(Withdrawal { version: version.to_owned(), reason: reason.to_owned() });
        }
        // Every renewal adds a feed, so they are read one at a time and no further back than needed.
        let (mut known, mut good) = (BTreeSet::new(), None);
        let mut next = self.site.newest().cloned();
        while let Some(signed) = next.take() {
            let Feed { version: its, packages, .. } = &signed.feed;
            if let Some(its) = its {
                known.insert(its.clone());
                if good.is_none() && withdrawn.iter().all(|bad| bad.version != *its) {
                    good = Some((Some(its.clone()), packages.clone()));
                }
            }
            if good.is_none() || !known.contains(version) {
                next = signed.previous(&self.site.folder)?;
            }
        }
        if !known.contains(version) {
            return Err(ReleaseProblem::NeverPublished {
                version: version.to_owned(),
                published: known.into_iter().collect(),
            }
            .into());
        }
        self.feed.withdrawn = withdrawn;
        (self.feed.version, self.feed.packages) = good.unwrap_or_default();
        Ok(())
    }

    /// Works out every package's evidence and trials anew, from the product's reports among these.
    pub fn weigh(&mut self, reports: &[Filed], catalog: &Catalog) -> Result<()> {
        let own =
            reports.iter().filter(|filed| filed.report.package.product.name == self.feed.product);
        let ledger = Ledger::new(own, &self.feed.entries(), self.feed.reports.as_ref(), catalog);
        for value in &mut self.feed.packages {
            let weighed = Entry::read(value)
                .and_then(|entry| Some(ledger.weigh(&entry)).filter(|new| *new != entry));
            if let Some(entry) = weighed {
                *value = serde_json::to_value(entry).map_err(std::io::Error::from)?;
            }
        }
        self.feed.reports = ledger.summary();
        Ok(())
    }

    /// Its packages as they now stand.
    pub fn entries(&self) -> Vec<Entry> {
        self.feed.entries()
    }

    /// What the published feed serves and this one would not, a line for each platform, backend and cause.
    pub fn drops(&self, catalog: &Catalog) -> Vec<String> {
        let Some(published) = self.site.newest() else { return Vec::new() };
        // An arch that goes back on trial has not lost its package.
        let new: Vec<Entry> = self.feed.entries().iter().map(Entry::with_experimental).collect();
        super::drops::between(&published.feed.entries(), &new, catalog)
    }

    /// Whether it says anything that the published feed does not.
    pub fn is_changed(&self) -> bool {
        !self.archives.is_empty()
            || !self.site.is_live()
            || self.site.newest().is_none_or(|signed| {
                Feed { previous: signed.feed.previous, ..self.feed.clone() } != signed.feed
            })
    }

    /// Signs it, and writes it and its new archives into the outbox, which is then to be closed.
    pub fn finish(
        self,
        outbox: &Outbox,
        keys: &[SecretKey],
        now: Timestamp,
        lifetime: SignedDuration,
    ) -> Result<Feed> {
        let Self { site, mut feed, mut archives, folder, attached } = self;
        if feed.product.is_empty() {
            return Err(ReleaseProblem::NothingPublished.into());
        }
        // A release that was killed may have left a feed that the pointer never named.
        feed.sequence += 1;
        while site.path(&Feed::file(feed.sequence)).try_exists()? {
            feed.sequence += 1;
        }
        // A client may ship with only one of the first feed's keys.
        if site.newest().map_or(feed.keys.trusted.len() > 1, |signed| signed.feed.keys != feed.keys)
        {
            feed.keys.changed_in.push(feed.sequence);
        }
        feed.generated_at = Timestamp::from_second(now.as_second()).unwrap_or(now);
        feed.expires_at = feed.generated_at.saturating_add(lifetime).unwrap_or(Timestamp::MAX);

        let about = |file: &str| {
            format!("{} {} {file}", feed.product, feed.version.as_deref().unwrap_or("-"))
        };
        archives
            .extend(attached.iter().map(|(name, file)| (format!("{folder}/{name}"), file.clone())));
        for (url, archive) in &archives {
            outbox.link(url, archive)?;
            outbox.sign(url, keys, &about(url))?;
        }
        if !archives.is_empty() {
            let prefix = format!("{folder}/");
            let prefix =
                site.shelves.as_ref().map_or(prefix.clone(), |shelves| shelves.address(&prefix));
            let line = |entry: &Entry| {
                Some(format!("{}  {}\n", entry.sha256, entry.url.strip_prefix(&prefix)?))
            };
            let mut sums: String = feed.entries().iter().filter_map(line).collect();
            for (name, file) in &attached {
                sums += &format!("{}  {name}\n", Digest::of_file(file)?);
            }
            let first = format!("{folder}/SHA256SUMS");
            let taken = std::fs::read(site.path(&first)).is_ok_and(|old| old != sums.as_bytes());
            let name = if taken { format!("{first}-{}", feed.sequence) } else { first };
            outbox.write(&name, sums.as_bytes())?;
            outbox.sign(&name, keys, &about(&name))?;
        }
        let file = Feed::file(feed.sequence);
        outbox.write_json(&file, &feed)?;
        outbox.sign(&file, keys, &about(&file))?;
        Ok(feed)
    }
}
