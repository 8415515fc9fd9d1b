//! Finds what a site no longer needs, once its feed lists the versions that are kept.

use std::collections::BTreeSet;

use fatship_packaging::member;

use super::{Store, site, strata, support_page};
use crate::keys::SIGNATURE_SUFFIX;
use crate::trust::fetch_unverified;
use crate::{Error, Feed, Pointer, Result, UpdaterFile, is_web};

/// Some of a site's feeds, and the addresses of the files that they name.
#[derive(Default)]
#[non_exhaustive]
pub struct Published {
    /// The feeds' numbers.
    pub feeds: BTreeSet<u64>,
    /// The archives.
    pub archives: BTreeSet<String>,
    /// The installer's updaters.
    pub updaters: BTreeSet<String>,
}

impl Published {
    fn add_files_of(&mut self, feed: &Feed) {
        self.add_archives_of(feed);
        self.add_updaters_of(feed);
    }

    /// A package that this program cannot read has an archive too.
    fn add_archives_of(&mut self, feed: &Feed) {
        let urls = feed.packages.iter().filter_map(|package| package["url"].as_str());
        self.archives.extend(urls.map(str::to_owned));
    }

    fn add_updaters_of(&mut self, feed: &Feed) {
        self.updaters.extend(feed.updaters().map(|updater| updater.url.clone()));
    }
}

/// What pruning leaves, and what it removes.
#[non_exhaustive]
pub struct Pruning {
    /// What clients, a withdrawal or a promotion may still ask for.
    pub needed: Published,
    /// The other feeds, and the other files that any feed names.
    pub unneeded: Published,
}

impl Pruning {
    /// Divides a store's feeds, given the newest one, which need not be published yet.
    pub fn new(store: &dyn Store, newest: &Feed) -> Result<Self> {
        let mut needed = Published::default();
        needed.add_files_of(newest);
        let mut versions: BTreeSet<&String> = newest.version.iter().collect();
        for kept in newest.kept.iter().flatten() {
            // Nothing is deleted unless the feeds that say what stays are intact.
            needed.add_files_of(&kept.feed.fetch(store)?.feed);
            needed.feeds.insert(kept.feed.sequence);
            versions.insert(&kept.version);
        }
        // A client may have read the pointer or a script just before they changed.
        let previous = newest.previous.map(|link| link.sequence);
        needed.feeds.extend(previous);
        needed.feeds.extend(&newest.keys.changed_in);

        let mut unneeded = Published::default();
        for sequence in site::sequences(store)? {
            let is_untouched = sequence >= newest.sequence || newest.kept.is_none();
            if is_untouched {
                needed.feeds.insert(sequence);
            } else if !needed.feeds.contains(&sequence) {
                unneeded.feeds.insert(sequence);
            }
            let feed = match fetch_unverified(store, sequence) {
                Err(error @ Error::Io(_)) => return Err(error),
                Err(_) => continue,
                Ok(feed) => feed,
            };
            unneeded.add_files_of(&feed);
            if is_untouched || feed.version.as_ref().is_some_and(|own| versions.contains(own)) {
                needed.add_archives_of(&feed);
            }
            if is_untouched || Some(sequence) == previous {
                needed.add_updaters_of(&feed);
            }
        }
        unneeded.archives.retain(|url| !needed.archives.contains(url));
        unneeded.updaters.retain(|url| !needed.updaters.contains(url));
        Ok(Self { needed, unneeded })
    }

    /// The files of a folder or a bucket that go, in an order that lets a rerun find the rest.
    pub fn files(&self, store: &dyn Store) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for folder in &folders(&self.unneeded) - &folders(&self.needed) {
            // A version may have the name of a channel.
            if !store.has(&format!("{folder}/{}", Pointer::FILE))? {
                files.extend(self.files_of_version(store, folder)?);
            }
        }
        let mut top = store.list("")?;
        // The feeds say what else goes, so they are last.
        top.sort_by_key(|name| (name.ends_with(".json"), Feed::sequence_in(name)));
        for name in top {
            let sequence = Feed::sequence_in(&name).or_else(|| support_page::sequence_in(&name));
            let is_updater = name.starts_with(UpdaterFile::NAME_PREFIX)
                && self.unneeded.updaters.contains(&name);
            if is_updater || sequence.is_some_and(|own| self.unneeded.feeds.contains(&own)) {
                files.push(name);
            }
        }
        Ok(files)
    }

    /// The files that a release has put into a version's folder. Any other file stays.
    fn files_of_version(&self, store: &dyn Store, folder: &str) -> Result<Vec<String>> {
        let mut all = BTreeSet::new();
        for folder in [folder.to_owned(), format!("{folder}/strata")] {
            all.extend(store.list(&folder)?.iter().map(|name| format!("{folder}/{name}")));
        }
        let is_ours = |file: &&String| {
            file.ends_with(SIGNATURE_SUFFIX)
                || all.contains(&format!("{file}{SIGNATURE_SUFFIX}"))
                || self.unneeded.archives.contains(*file)
                || strata::is_own_file(file)
        };
        let mut files: Vec<String> = all.iter().filter(is_ours).cloned().collect();
        // A signature is what marks an attached file as ours.
        files.sort_by_key(|file| file.ends_with(SIGNATURE_SUFFIX));
        Ok(files)
    }
}

/// The folders of these archives. An address that leads out of the store has none.
fn folders(published: &Published) -> BTreeSet<&str> {
    let inside = published.archives.iter().filter(|url| !is_web(url));
    let inside = inside.filter(|url| member::problem(url).is_none());
    inside.filter_map(|url| Some(url.split_once('/')?.0)).collect()
}
