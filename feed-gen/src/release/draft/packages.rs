//! Puts packages into a draft, as a new version or as additions to the published one.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use fatship_packaging::smoke::Evidence;
use fatship_packaging::{Digest, Product, member};

use super::Draft;
use crate::keys::SIGNATURE_SUFFIX;
use crate::release::{BuiltPackage, CHECKSUMS, revision_suffix};
use crate::version::compare;
use crate::{PackageEntry, ReleaseProblem, Result};

impl Draft<'_> {
    /// Goes back to the published packages, if the newest feed's release was killed before it was live.
    ///
    /// That feed's keys and withdrawals stay. [`Self::release`] does this by itself, so call it only
    /// before the checks that precede a build.
    pub fn discard_unpublished(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.has_unpublished) {
            return Ok(());
        }
        let mut published = None;
        for signed in self.site.published().into_iter().flat_map(|live| self.site.feeds_from(live))
        {
            let signed = signed?;
            if !signed.feed.version.as_ref().is_some_and(|version| self.feed.has_withdrawn(version))
            {
                published = Some(signed);
                break;
            }
        }
        self.feed.version = published.as_ref().and_then(|signed| signed.feed.version.clone());
        self.feed.packages = published.map(|signed| signed.feed.packages).unwrap_or_default();
        Ok(())
    }

    /// Refuses a product or version that cannot be released here. Call it before a long build.
    ///
    /// `add` has the same meaning as in [`Self::release`].
    pub fn check_version(&self, product: &str, version: &str, add: bool) -> Result<()> {
        let feed = &self.feed;
        if !feed.product.is_empty() && feed.product != product {
            let problem = ReleaseProblem::OtherProduct {
                site: self.site.kind(),
                published: feed.product.clone(),
                requested: product.to_owned(),
            };
            return Err(problem.into());
        }
        let version = version.to_owned();
        let published = feed.version.clone();
        if feed.has_withdrawn(&version) {
            return Err(ReleaseProblem::Withdrawn { version }.into());
        }
        if add && published.as_ref() != Some(&version) {
            return Err(ReleaseProblem::AddingToOtherVersion { version, published }.into());
        }
        if let Some(published) = published
            && !self.allows_older_version
            && compare(&version, &published) == Some(Ordering::Less)
        {
            return Err(ReleaseProblem::OlderVersion { version, published }.into());
        }
        Ok(())
    }

    /// Refuses a new package for the published version, unless `add` is set.
    ///
    /// [`Self::release`] would refuse it too, but this needs only names and so can precede a build.
    pub fn check_names(&self, version: &str, names: &[String], add: bool) -> Result<()> {
        if add || self.feed.version.as_deref() != Some(version) {
            return Ok(());
        }
        let published = self.positions_by_name();
        let Some(new) = names.iter().find(|name| !published.contains_key(*name)) else {
            return Ok(());
        };
        let problem = ReleaseProblem::NewPackageInPublishedVersion {
            version: version.to_owned(),
            package: new.clone(),
        };
        Err(problem.into())
    }

    /// Releases these packages as a new version or, with `add`, adds them to the published one.
    pub fn release(&mut self, packages: &[BuiltPackage], add: bool) -> Result<()> {
        let Product { name: product, version } = common_product(packages)?;
        self.discard_unpublished()?;
        self.check_version(&product, &version, add)?;
        let is_published = self.feed.version.as_ref() == Some(&version);
        if !is_published {
            self.feed.packages.clear();
        }
        self.folder = self.folder_for(&version, packages);
        self.feed.product = product;
        self.feed.version = Some(version);

        let positions = self.positions_by_name();
        let mut names = BTreeSet::new();
        for built in packages {
            let name = &built.entry.name;
            if !names.insert(name) {
                return Err(ReleaseProblem::DuplicatePackage { package: name.clone() }.into());
            }
            let position = positions.get(name).copied();
            let old = position.and_then(|index| PackageEntry::read(&self.feed.packages[index]));
            let entry = match old {
                Some(old) if old.sha256 == built.entry.sha256 => self.refresh(old, built)?,
                old if is_published && !add => return Err(needs_add(built, old.is_some()).into()),
                Some(old) => self.add_archive(built, old.revision + 1)?,
                None => self.add_archive(built, 1)?,
            };
            let value = serde_json::to_value(entry).map_err(io::Error::from)?;
            match position {
                Some(index) => self.feed.packages[index] = value,
                None => self.feed.packages.push(value),
            }
        }
        Ok(())
    }

    /// Publishes another file beside the new archives, signed and listed in `SHA256SUMS`.
    ///
    /// If no archive is new, this does nothing and returns false.
    pub fn attach(&mut self, file: &Path) -> Result<bool> {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        member::check_all([name.as_str()])?;
        let is_taken = self.attached.contains_key(&name)
            || self.archives.contains_key(&format!("{}/{name}", self.folder))
            || name.starts_with(CHECKSUMS)
            || name.ends_with(SIGNATURE_SUFFIX);
        if is_taken {
            return Err(ReleaseProblem::NameTaken { name, file: file.to_owned() }.into());
        }
        if self.archives.is_empty() {
            return Ok(false);
        }
        self.attached.insert(name, file.to_owned());
        Ok(true)
    }

    /// The index of each package in the feed, including those that this program cannot read.
    fn positions_by_name(&self) -> BTreeMap<String, usize> {
        let mut positions = BTreeMap::new();
        for (index, value) in self.feed.packages.iter().enumerate() {
            if let Some(name) = value["name"].as_str() {
                positions.insert(name.to_owned(), index);
            }
        }
        positions
    }

    /// The outbox's folder for those of the packages that are not published yet.
    fn folder_for(&self, version: &str, packages: &[BuiltPackage]) -> String {
        let Some(tags) = &self.site.tags else { return without_plus(version) };
        let published: BTreeSet<Digest> = self.entries().iter().map(|entry| entry.sha256).collect();
        let given: BTreeSet<Digest> = packages.iter().map(BuiltPackage::sha256).collect();
        tags.tag_for(version, self.tag_prefix.as_deref(), &(&given - &published))
    }

    /// Updates the entry of an archive that is released again with the same bytes.
    fn refresh(&mut self, mut entry: PackageEntry, built: &BuiltPackage) -> Result<PackageEntry> {
        let is_missing = !entry.is_elsewhere() && !self.site.store.has(&entry.url)?;
        if is_missing {
            self.archives.insert(entry.url.clone(), built.archive.clone());
        }
        // A feed that an earlier fatship wrote has no hashes of the code.
        entry.code.clone_from(&built.entry.code);
        // A later run on a card adds evidence, and a run without a card takes none away.
        for (device, level) in &built.entry.evidence {
            if level != Evidence::Built.name() {
                entry.evidence.insert(device.clone(), level.clone());
            }
        }
        Ok(entry)
    }

    /// Chooses a new archive's address, and returns its entry.
    ///
    /// In a folder, the revision is raised until its file is absent or has these very bytes.
    fn add_archive(&mut self, built: &BuiltPackage, mut revision: u32) -> Result<PackageEntry> {
        let name = without_plus(&built.manifest.archive_name());
        if let Some(tags) = &self.site.tags {
            let path = format!("{}/{name}", self.folder);
            let url = tags.address(&path);
            self.archives.insert(path, built.archive.clone());
            return Ok(PackageEntry { revision, url, ..built.entry.clone() });
        }
        let stem = name.trim_end_matches(".zip");
        loop {
            let url = format!("{}/{stem}{}.zip", self.folder, revision_suffix(revision));
            member::check_all([url.as_str()])?;
            let store = &self.site.store;
            if !store.has(&url)? || store.digest(&url)? == built.entry.sha256 {
                self.archives.insert(url.clone(), built.archive.clone());
                return Ok(PackageEntry { revision, url, ..built.entry.clone() });
            }
            revision += 1;
        }
    }
}

/// A version may have a `+`. GitHub would rename such a file, and S3 reads it as a space.
pub(super) fn without_plus(name: &str) -> String {
    name.replace('+', "_")
}

/// The one product and version that all the packages are of.
fn common_product(packages: &[BuiltPackage]) -> Result<Product> {
    let mut products: Vec<Product> =
        packages.iter().map(|built| built.manifest.product.clone()).collect();
    products.sort_by(|a, b| (&a.name, &a.version).cmp(&(&b.name, &b.version)));
    products.dedup();
    match products.as_slice() {
        [product] => Ok(product.clone()),
        _ => Err(ReleaseProblem::NotOneVersion { products }.into()),
    }
}

/// The refusal of a package that would change the published version, when that was not asked for.
fn needs_add(built: &BuiltPackage, replaces_another: bool) -> ReleaseProblem {
    let version = built.entry.version.clone();
    let package = built.entry.name.clone();
    if replaces_another {
        ReleaseProblem::ChangedPackageInPublishedVersion { version, package }
    } else {
        ReleaseProblem::NewPackageInPublishedVersion { version, package }
    }
}
