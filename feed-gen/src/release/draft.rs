//! The next feed, and the rules that a change must keep.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fatship_gpu::{Backend, Catalog, Platform, Version, join};
use fatship_packaging::smoke::{Evidence, Record};
use fatship_packaging::{Digest, Manifest, Package};
use jiff::{SignedDuration, Timestamp};

use super::{Outbox, SecretKey, Site};
use crate::{Component, Entry, Error, Feed, KeyId, KeySet, PublicKey, Result, Withdrawal};

/// A package that is ready to be published.
pub struct Built {
    /// Its archive.
    pub archive: PathBuf,
    /// Its manifest.
    pub manifest: Manifest,
    entry: Entry,
}

impl Built {
    /// Checks an archive against its manifest, and reads its smoke record if it has one.
    pub fn open(archive: &Path) -> Result<Self> {
        let mut package = Package::open(archive)?;
        package.check()?;
        let manifest = package.manifest().clone();
        let record = Record::beside(archive);
        if let Some(record) = record.as_ref().filter(|record| record.failed()) {
            return Err(Error::refused(
                format!("the smoke test of {} {}", manifest.name, record.summary),
                "mend it and build again",
            ));
        }
        let mut evidence: BTreeMap<String, String> = BTreeMap::new();
        let devices = manifest
            .archs
            .iter()
            .map(ToString::to_string)
            .chain((manifest.backend == Backend::Cpu).then(|| "cpu".into()));
        evidence.extend(devices.map(|device| (device, Evidence::Built.to_string())));
        // A run speaks for the card that it was on, not for the arch whose code served that card.
        evidence.extend(record.filter(|record| record.evidence > Evidence::Built).map(|record| {
            (
                record.arch.map_or("cpu".into(), |arch| arch.base().to_string()),
                record.evidence.to_string(),
            )
        }));
        let on = manifest.components.iter().filter(|component| !component.archs.is_empty());
        let entry = Entry {
            name: manifest.name.clone(),
            version: manifest.product.version.clone(),
            revision: 1,
            platform: manifest.platform,
            backend: manifest.backend,
            archs: manifest.archs.clone(),
            images: manifest.images.clone(),
            components: on
                .map(|c| Component { name: c.name.clone(), archs: c.archs.clone() })
                .collect(),
            floors: manifest.floors.clone(),
            hip_runtime: manifest.policy.hip_runtime,
            evidence,
            format: "zip".into(),
            url: String::new(),
            size: fs_err::metadata(archive)?.len(),
            sha256: Digest::of_file(archive)?,
            manifest_sha256: package.manifest_sha256(),
            installed_size: manifest.files.iter().map(|file| file.size).sum(),
            requires: Vec::new(),
        };
        Ok(Self { archive: archive.to_owned(), manifest, entry })
    }
}

/// The site's newest feed, being changed into the next.
pub struct Draft<'a> {
    site: &'a Site,
    feed: Feed,
    /// The archives that the site does not have yet, by their address.
    archives: BTreeMap<String, PathBuf>,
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
            packages: Vec::new(),
        });
        if let Some(channel) = channel.filter(|channel| *channel != feed.channel) {
            return Err(Error::refused(
                format!("this folder has the channel `{}`, not `{channel}`", feed.channel),
                "give each channel a folder of its own",
            ));
        }
        feed.previous = site.newest().map(|signed| signed.link);
        let mut draft = Self { site, feed, archives: BTreeMap::new() };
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
            return Err(Error::refused(
                format!("key {} has been retired, and clients will never trust it again", key.id()),
                "make a new key",
            ));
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
            return Err(Error::refused(
                format!("key {id} is not one of the feed's"),
                format!("its keys are {}", join(keys.trusted.iter().map(PublicKey::id))),
            ));
        }
        keys.trusted.retain(|key| key.id() != id);
        keys.retired.insert(id);
        if keys.trusted.is_empty() {
            return Err(Error::refused(
                format!("without key {id}, nobody could sign another feed"),
                "add its successor in the same step",
            ));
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
            _ if !published.is_empty() && published != product => Err(Error::refused(
                format!("this folder has the feed of `{published}`, not `{product}`"),
                "give each product a folder of its own",
            )),
            _ if withdrawn.iter().any(|bad| bad.version == version) => Err(Error::refused(
                format!("version {version} has been withdrawn"),
                "release it under a new version",
            )),
            current if add && current != Some(version) => Err(Error::refused(
                format!(
                    "--add extends the published version, which is {}, and these packages are {version}",
                    current.unwrap_or("none")
                ),
                "leave --add out to release a new version",
            )),
            Some(current)
                if number(version).zip(number(current)).is_some_and(|(new, old)| new < old) =>
            {
                Err(Error::refused(
                    format!("version {version} is older than the published {current}"),
                    format!("to go back, withdraw {current}"),
                ))
            }
            _ => Ok(()),
        }
    }

    /// Releases these packages as a new version, or with `add` extends the published one.
    pub fn release(&mut self, packages: &[Built], add: bool) -> Result<()> {
        let products: BTreeSet<_> = packages
            .iter()
            .map(|built| (&built.manifest.product.name, &built.entry.version))
            .collect();
        let &[(product, version)] = products.iter().copied().collect::<Vec<_>>().as_slice() else {
            let found = join(products.iter().map(|(name, version)| format!("{name} {version}")));
            return Err(Error::refused(
                format!("a release is of one version, and these packages are of [{found}]"),
                "name the archives to release",
            ));
        };
        self.check_version(product, version, add)?;
        let published = self.feed.version.as_ref() == Some(version);
        if !published {
            self.feed.packages.clear();
        }
        (self.feed.product, self.feed.version) = (product.clone(), Some(version.clone()));

        let mut names = BTreeSet::new();
        for built in packages {
            let name = &built.entry.name;
            if !names.insert(name) {
                return Err(Error::refused(
                    format!("two archives are the package {name}"),
                    "name the archives to release",
                ));
            }
            let position = self.feed.packages.iter().position(|value| value["name"] == **name);
            let old = position.and_then(|index| Entry::read(&self.feed.packages[index]));
            let entry = match old {
                // A later run on a card adds evidence to the same bytes, and a weaker run takes none away.
                Some(mut old) if old.sha256 == built.entry.sha256 => {
                    if !self.site.path(&old.url).exists() {
                        self.archives.insert(old.url.clone(), built.archive.clone());
                    }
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
                _ if published && !add => {
                    let problem = format!("version {version} is published, and has no such {name}");
                    return Err(Error::refused(
                        problem,
                        "raise the version, or pass --add to extend this one",
                    ));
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

    /// Withdraws a version. If it is the current one, the feed goes back to the last good one.
    pub fn withdraw(&mut self, version: &str, reason: &str) -> Result<()> {
        let mut history = Vec::new();
        let mut next = self.site.newest().cloned();
        while let Some(signed) = next {
            next = signed.previous(&self.site.folder)?;
            history.push(signed.feed);
        }
        if !history.iter().any(|feed| feed.version.as_deref() == Some(version)) {
            let known: BTreeSet<&String> =
                history.iter().filter_map(|feed| feed.version.as_ref()).collect();
            return Err(Error::refused(
                format!("version {version} was never published here"),
                format!("the versions are [{}]", join(known)),
            ));
        }
        let withdrawn = &mut self.feed.withdrawn;
        if withdrawn.iter().all(|bad| bad.version != version) {
            withdrawn.push(Withdrawal { version: version.to_owned(), reason: reason.to_owned() });
        }
        let good = history.into_iter().find(|feed| {
            feed.version.as_ref().is_some_and(|v| withdrawn.iter().all(|bad| bad.version != *v))
        });
        (self.feed.version, self.feed.packages) =
            good.map(|feed| (feed.version, feed.packages)).unwrap_or_default();
        Ok(())
    }

    /// What the published feed serves and this one would not, a line for each platform and backend.
    pub fn drops(&self, catalog: &Catalog) -> Vec<String> {
        let old = self.site.newest().map(|signed| signed.feed.entries()).unwrap_or_default();
        let new = self.feed.entries();
        let kinds: BTreeSet<(Platform, Backend)> =
            old.iter().map(|entry| (entry.platform, entry.backend)).collect();
        let dropped = |&(platform, backend): &(Platform, Backend)| {
            let of_kind = |entry: &&Entry| (entry.platform, entry.backend) == (platform, backend);
            // The oldest driver that serves a card, by CUDA major: PCs with it must stay served.
            let floor = |entries: &[Entry], arch: &fatship_gpu::Arch| {
                let images = entries.iter().filter(of_kind).flat_map(|entry| &entry.images);
                let fitting =
                    images.filter(|image| catalog.runs(image, &arch.clone().into()).is_ok());
                fitting
                    .map(|image| {
                        image
                            .min_api
                            .as_ref()
                            .filter(|_| backend == Backend::Cuda)
                            .map(Version::major)
                    })
                    .min()
            };
            let is_lost = |arch: &&fatship_gpu::Arch| {
                floor(&old, arch).is_some_and(|was| floor(&new, arch).is_none_or(|is| is > was))
            };
            let known = catalog.archs().iter().map(|info| info.name.clone());
            let listed = old.iter().flat_map(|entry| &entry.archs).map(|arch| arch.base());
            let chips: BTreeSet<_> =
                known.chain(listed).filter(|arch| !catalog.is_generic(arch)).collect();
            let lost = chips.iter().filter(is_lost);
            let lost = join(lost.map(|arch| {
                match catalog.info(arch).and_then(|info| info.card_names().first().copied()) {
                    Some(card) => format!("{arch} ({card})"),
                    None => arch.to_string(),
                }
            }));
            match lost.is_empty() {
                false if backend == Backend::Cuda => {
                    Some(format!("{lost} on {platform}, with some or all drivers"))
                }
                false => Some(format!("{lost} on {platform}")),
                true => (!new.iter().any(|entry| of_kind(&entry)))
                    .then(|| format!("{backend} on {platform}")),
            }
        };
        kinds.iter().filter_map(dropped).collect()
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
        let Self { site, mut feed, archives } = self;
        if feed.product.is_empty() {
            return Err(Error::refused(
                "nothing is published here yet",
                "release some packages first",
            ));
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
        for (url, archive) in &archives {
            outbox.link(url, archive)?;
            outbox.sign(url, keys, &about(url))?;
        }
        if let Some(version) = feed.version.as_ref().filter(|_| !archives.is_empty()) {
            let line = |entry: &Entry| {
                Some(format!(
                    "{}  {}\n",
                    entry.sha256,
                    entry.url.strip_prefix(&format!("{version}/"))?
                ))
            };
            let sums: String = feed.entries().iter().filter_map(line).collect();
            let first = format!("{version}/SHA256SUMS");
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
