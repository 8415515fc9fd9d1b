//! Checks the signatures and hashes of what was published or signed.

mod feed;

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_feed_gen::channel::{NIGHTLY, STABLE};
use fatship_feed_gen::{
    Feed, Fetch, Folder, Pointer, PublicKey, Repository, Timestamp, Trust, is_web,
};
use fatship_updater::{Network, Source};

use super::channels::{self, Channel};
use super::destination::{self, RetryPolicy};
use crate::cache;
use crate::term::Problem;
use crate::util::{aws, files};
use feed::{Served, check_hash, verify_feed};

/// Checks a feed, a folder with a `SHA256SUMS`, or one signed file. Returns what it checked.
///
/// With no `channel`, it checks each channel of the place.
pub fn run(path: &Path, keys: &[PathBuf], channel: Option<&str>) -> Result<Vec<String>> {
    let mut trust = Trust::default();
    for key in keys {
        trust.add_keys([PublicKey::load(key)?]);
    }
    let text = path.to_string_lossy();
    let is_address = text.contains("://") || Repository::from_feed_address(&text).is_some();
    let has_feed = |dir: PathBuf| dir.join(Pointer::FILE).exists();
    if aws::is_bucket(&text) {
        verify_store(path, channel, &trust)
    } else if is_address && !path.exists() {
        verify_remote_feed(&text, channel, &trust)
    } else if path.ends_with(Pointer::FILE) {
        verify_store(&std::path::absolute(path)?.with_file_name(""), channel, &trust)
    } else if channel.is_some() || has_feed(path.into()) || has_feed(path.join(NIGHTLY)) {
        verify_store(path, channel, &trust)
    } else if path.is_dir() {
        verify_file(&path.join("SHA256SUMS"), &trust)
    } else {
        verify_file(path, &trust)
    }
}

fn verify_store(address: &Path, channel: Option<&str>, trust: &Trust) -> Result<Vec<String>> {
    let destination = destination::parse(address, RetryPolicy::default())?;
    let mut names = Vec::from_iter(channel.map(str::to_owned));
    if names.is_empty() {
        names.extend(channels::all(&*destination)?.into_iter().map(|feed| feed.channel));
    }
    if names.is_empty() {
        names.push(STABLE.to_owned());
    }
    let open = |name: &str| channels::open(&*destination, Some(name), false);
    let mut verified = Vec::new();
    for name in &names {
        let Channel { apart, connection } = open(name)?;
        let mut trust = trust.clone();
        trust.learn_earlier_keys(connection.store(), &|other| Some(Box::new(open(other).ok()?)));
        let files = verify_feed(&Served::Store(connection.store()), name, &mut trust)?;
        verified.extend(within(apart.as_deref(), files));
    }
    Ok(verified)
}

/// The names of a channel's files, from the top of the place.
fn within(apart: Option<&str>, files: Vec<String>) -> impl Iterator<Item = String> {
    files.into_iter().map(move |file| match apart {
        Some(channel) if !is_web(&file) => format!("{channel}/{file}"),
        _ => file,
    })
}

fn verify_remote_feed(address: &str, channel: Option<&str>, trust: &Trust) -> Result<Vec<String>> {
    let source = Source::new(address, &Network::default())?;
    if [".zip", ".minisig", "SHA256SUMS"].iter().any(|end| address.ends_with(end)) {
        let message = format!("{} is the address of one file, and not of a feed", source.name());
        let help =
            "give the feed's address, or download the file with its .minisig and give its path";
        return Err(Problem::new(message).help(help).into());
    }
    let names = match channel {
        Some(channel) => vec![channel.to_owned()],
        None => channels_at(&source)?,
    };
    let scratch = cache::scratch()?;
    let mut verified = Vec::new();
    for name in &names {
        let mut own = source.clone();
        let mut trust = trust.clone();
        own.newest(&mut trust, name, Timestamp::now())?;
        let files =
            verify_feed(&Served::Web(&own, scratch.path().join("package.zip")), name, &mut trust)?;
        verified.extend(within((own.name() != source.name()).then_some(name), files));
    }
    Ok(verified)
}

/// A server lists no folders, so beside the top, this finds only the two usual channels.
fn channels_at(top: &Source) -> Result<Vec<String>> {
    let mut feeds = Vec::from_iter(Feed::peek(top)?);
    for name in [STABLE, NIGHTLY] {
        let apart = top.apart(name);
        let is_at_top = feeds.first().is_some_and(|first| first.channel == name);
        if is_at_top || !apart.has_pointer() {
            continue;
        }
        let is_of_place =
            |feed: &Feed| feeds.first().is_none_or(|first| channels::is_of_same_place(feed, first));
        let found = Feed::peek(&apart)?.filter(|feed| feed.channel == name && is_of_place(feed));
        feeds.extend(found);
    }
    let names: Vec<String> = feeds.into_iter().map(|feed| feed.channel).collect();
    Ok(if names.is_empty() { vec![STABLE.to_owned()] } else { names })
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
