//! Checks one channel: its newest feed, the files that it names, and the earlier ones that it needs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fatship_feed_gen::release::Store;
use fatship_feed_gen::{
    Feed, Fetch, Link, PackageEntry, SignedFeed, Timestamp, Trust, signature_name,
};
use fatship_packaging::{Digest, Package};
use fatship_updater::Source;

use crate::evidence::history;
use crate::installer::scripts;
use crate::term::{self, Problem, Problems};

/// A feed that expires in fewer days than this gets a warning.
const EXPIRY_WARNING_DAYS: i64 = 14;
const MAX_SCRIPT: u64 = 1 << 20;

/// Where a feed's files are read from.
pub enum Served<'a> {
    Store(&'a dyn Store),
    /// Packages are downloaded one at a time, each to this path.
    Web(&'a Source, PathBuf),
}

impl Served<'_> {
    fn files(&self) -> &dyn Fetch {
        match self {
            Self::Store(store) => *store,
            Self::Web(source, _) => *source,
        }
    }

    fn archive(&self, entry: &PackageEntry) -> Result<PathBuf> {
        match self {
            Self::Store(store) => Ok(store.local(&entry.url)?),
            Self::Web(source, copy) => {
                source.save_archive(entry, copy)?;
                Ok(copy.clone())
            }
        }
    }

    fn check_has(&self, entry: &PackageEntry) -> Result<()> {
        match self {
            Self::Store(store) => {
                ensure!(
                    store.size(&entry.url)? == Some(entry.size),
                    "{} is missing or damaged",
                    entry.url
                );
                Ok(())
            }
            Self::Web(source, _) => Ok(source.reaches(entry)?),
        }
    }

    fn earlier_feed(&self, channel: &str, link: Link) -> fatship_feed_gen::Result<SignedFeed> {
        match self {
            Self::Store(store) => link.fetch(*store),
            Self::Web(source, _) => history::fetch_earlier(source, channel, link),
        }
    }
}

/// Verifies the newest feed as a client would, each file that it names, and what it relies on.
pub fn verify_feed(served: &Served, channel: &str, trust: &mut Trust) -> Result<Vec<String>> {
    let source = served.files();
    let now = Timestamp::now();
    let signed = trust.newest(source, channel, now)?;
    let feed = &signed.feed;
    let days = (feed.expires_at.as_second() - now.as_second()) / 86_400;
    if days < EXPIRY_WARNING_DAYS {
        term::warn(format_args!(
            "the feed expires at {:.0}, in under {} days; renew it with `fatship release --renew`",
            feed.expires_at,
            days + 1
        ));
    }
    let mut verified = vec![Feed::file(feed.sequence)];
    let bar = term::bar("Verifying", feed.package_count() as u64, "{pos}/{len}");
    for entry in bar.wrap_iter(feed.entries().into_iter()) {
        let path = served.archive(&entry)?;
        check_hash(&path, &entry.url, entry.sha256)?;
        ensure!(
            Package::open(&path)?.manifest_sha256() == entry.manifest_sha256,
            "{} has another manifest than the feed gives",
            entry.url
        );
        verified.push(entry.url);
    }
    for updater in feed.updaters() {
        let bytes = source.fetch(&updater.url, updater.size)?;
        ensure!(
            bytes.is_some_and(|bytes| Digest::of(&bytes) == updater.sha256),
            "{} is missing, or does not have the hash that was signed; do not use it",
            updater.url
        );
        verified.push(updater.url.clone());
    }
    for (name, text) in feed.installer.iter().flat_map(|installer| scripts::render(feed, installer))
    {
        if source.fetch(name, MAX_SCRIPT)?.as_deref() != Some(text.as_bytes()) {
            let problem =
                Problem::new(format!("{name} is not the script that the signed feed gives"));
            let help = "unless another version of fatship wrote it, it was changed; `fatship release --renew` writes it again";
            return Err(problem.help(help).into());
        }
        verified.push(name.to_owned());
    }
    let mut problems = Vec::new();
    let mut check = |what: &str, result: Result<()>| {
        if let Err(error) = result {
            let problem = Problem::new(format!("{what}: {}", Problems::of(&error).in_one_line()));
            problems.push(
                problem.help("restore it; `release --keep N` removes only what nothing needs"),
            );
        }
    };
    check("a client with an earlier key cannot follow", check_key_changes(source, feed));
    check("a withdrawal could not go back", check_earlier_versions(served, &signed));
    Problems::check(problems)?;
    Ok(verified)
}

/// Checks that each feed which changed the keys is there, signed by a key from the change before.
fn check_key_changes(source: &dyn Fetch, newest: &Feed) -> Result<()> {
    let mut trust: Option<Trust> = None;
    for &sequence in &newest.keys.changed_in {
        let file = Feed::file(sequence);
        let fetch = |file: &str| {
            source.fetch(file, Feed::LIMIT)?.with_context(|| format!("{file} is missing"))
        };
        let bytes = fetch(&file)?;
        fetch(&signature_name(&file, None))?;
        if let Some(trust) = &trust {
            trust.check_signature(source, &file, std::io::Cursor::new(&bytes))?;
        }
        let feed: Feed =
            serde_json::from_slice(&bytes).with_context(|| format!("{file} is damaged"))?;
        trust.insert(Trust::default()).add_keys(feed.keys.trusted);
    }
    Ok(())
}

/// Checks that the last good version before the current one is there, and each that is listed as kept.
fn check_earlier_versions(served: &Served, newest: &SignedFeed) -> Result<()> {
    let current = &newest.feed;
    for signed in newest.earlier(|link| served.earlier_feed(&current.channel, link)) {
        let feed = signed?.feed;
        let Some(version) = &feed.version else { continue };
        if feed.version == current.version || current.has_withdrawn(version) {
            continue;
        }
        for entry in feed.entries() {
            served.check_has(&entry)?;
        }
        if current.kept.is_none() {
            break;
        }
    }
    Ok(())
}

pub fn check_hash(path: &Path, name: &str, hash: Digest) -> Result<()> {
    ensure!(
        Digest::of_file(path)? == hash,
        "{name} does not have the hash that was signed; do not use it"
    );
    Ok(())
}
