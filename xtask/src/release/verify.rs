//! Checks the signatures and hashes of what was published or signed.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fatship_feed_gen::{
    Fetch, Folder, PackageEntry, Pointer, PublicKey, Repository, Timestamp, Trust,
};
use fatship_packaging::{Digest, Package};
use fatship_updater::{Network, Source};

use crate::cache;
use crate::installer::scripts;
use crate::term::{self, Problem};
use crate::util::files;

/// A feed that expires in fewer days than this gets a warning.
const EXPIRY_WARNING_DAYS: i64 = 14;
const MAX_SCRIPT: u64 = 1 << 20;

/// Checks a feed, a folder with a `SHA256SUMS`, or one signed file. Returns what it checked.
pub fn run(path: &Path, keys: &[PathBuf]) -> Result<Vec<String>> {
    let mut trust = Trust::default();
    for key in keys {
        trust.add_keys([PublicKey::load(key)?]);
    }
    let text = path.to_string_lossy();
    let is_address = text.contains("://") || Repository::from_feed_address(&text).is_some();
    if is_address && !path.exists() {
        verify_remote_feed(&text, &mut trust)
    } else if path.join(Pointer::FILE).exists() {
        verify_local_feed(path, &mut trust)
    } else if path.ends_with(Pointer::FILE) {
        verify_local_feed(&std::path::absolute(path)?.with_file_name(""), &mut trust)
    } else if path.is_dir() {
        verify_file(&path.join("SHA256SUMS"), &trust)
    } else {
        verify_file(path, &trust)
    }
}

fn verify_local_feed(dir: &Path, trust: &mut Trust) -> Result<Vec<String>> {
    verify_feed(&Folder(dir.to_owned()), trust, |entry| Ok(dir.join(&entry.url)))
}

/// Downloads one package at a time, and keeps none.
fn verify_remote_feed(address: &str, trust: &mut Trust) -> Result<Vec<String>> {
    let source = Source::new(address, &Network::default())?;
    if [".zip", ".minisig", "SHA256SUMS"].iter().any(|end| address.ends_with(end)) {
        let message = format!("{} is the address of one file, and not of a feed", source.name());
        let help =
            "give the feed's address, or download the file with its .minisig and give its path";
        return Err(Problem::new(message).help(help).into());
    }
    let scratch = cache::scratch()?;
    let copy = scratch.path().join("package.zip");
    verify_feed(&source, trust, |entry| {
        source.save_archive(entry, &copy)?;
        Ok(copy.clone())
    })
}

/// Verifies the newest feed as a client would, and then each package at the path that `archive` gives.
fn verify_feed(
    source: &dyn Fetch,
    trust: &mut Trust,
    archive: impl Fn(&PackageEntry) -> Result<PathBuf>,
) -> Result<Vec<String>> {
    let now = Timestamp::now();
    let channel = trust.clone().newest_of_any_age(source, None)?.feed.channel;
    let feed = trust.newest(source, &channel, now)?.feed;
    let days = (feed.expires_at.as_second() - now.as_second()) / 86_400;
    if days < EXPIRY_WARNING_DAYS {
        term::warn(format_args!(
            "the feed expires at {:.0}, in under {} days; renew it with `fatship release --renew`",
            feed.expires_at,
            days + 1
        ));
    }
    let mut verified = vec![fatship_feed_gen::Feed::file(feed.sequence)];
    let bar = term::bar("Verifying", feed.package_count() as u64, "{pos}/{len}");
    for entry in bar.wrap_iter(feed.entries().into_iter()) {
        let path = archive(&entry)?;
        check_hash(&path, &entry.url, entry.sha256)?;
        ensure!(
            Package::open(&path)?.manifest_sha256() == entry.manifest_sha256,
            "{} has another manifest than the feed gives",
            entry.url
        );
        verified.push(entry.url);
    }
    for updater in feed.installer.iter().flat_map(|installer| installer.updaters.values()) {
        let bytes = source.fetch(&updater.url, updater.size)?;
        ensure!(
            bytes.is_some_and(|bytes| Digest::of(&bytes) == updater.sha256),
            "{} is missing, or does not have the hash that was signed; do not use it",
            updater.url
        );
        verified.push(updater.url.clone());
    }
    for (name, text) in
        feed.installer.iter().flat_map(|installer| scripts::render(&feed, installer))
    {
        if source.fetch(name, MAX_SCRIPT)?.as_deref() != Some(text.as_bytes()) {
            let problem =
                Problem::new(format!("{name} is not the script that the signed feed gives"));
            let help = "unless another version of fatship wrote it, it was changed; `fatship release --renew` writes it again";
            return Err(problem.help(help).into());
        }
        verified.push(name.to_owned());
    }
    Ok(verified)
}

/// Verifies a file's signature. If it is a list of hashes, this also verifies the listed files.
fn verify_file(path: &Path, trust: &Trust) -> Result<Vec<String>> {
    let dir = path.with_file_name("");
    let name = files::name_of(path);
    trust.check_signature(&Folder(dir.clone()), &name, fs_err::File::open(path)?)?;
    let sums = if name.starts_with("SHA256SUMS") {
        files::read_text(path, 16 << 20)?
    } else {
        String::new()
    };
    let mut verified = vec![name];
    for (hash, listed) in sums.lines().filter_map(|line| line.split_once(' ')) {
        let listed = listed.trim_start_matches([' ', '*']);
        check_hash(&dir.join(listed), listed, hash.parse().map_err(anyhow::Error::msg)?)?;
        verified.push(listed.to_owned());
    }
    Ok(verified)
}

fn check_hash(path: &Path, name: &str, hash: Digest) -> Result<()> {
    ensure!(
        Digest::of_file(path)? == hash,
        "{name} does not have the hash that was signed; do not use it"
    );
    Ok(())
}
