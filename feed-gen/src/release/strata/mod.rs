//! The same release in the format that Strata's own client reads.

mod archive;
mod key;

use fatship_gpu::{Backend, Os, Platform};
use serde_json::{Value, json};

pub use key::Key;

use super::{Outbox, Site};
use crate::{Entry, Error, Feed, Fetch, Result, StrataProblem};

/// Older clients refuse a feed with Arm Linux in it, so that has one of its own.
const FEEDS: [&str; 2] = ["strata-feed.json", "strata-feed-linux-aarch64.json"];
/// How the names of Strata's archives start.
const PRODUCT: &str = "strata-engine";
const MAX_FEED: u64 = 8 << 20;

/// Whether it is one of the files that Strata's format replaces with each release.
pub(super) fn is_feed_file(file: &str) -> bool {
    FEEDS.contains(&file.trim_end_matches(".sig"))
}

/// Whether the site has a feed in Strata's format.
pub fn is_published(site: &Site) -> bool {
    site.path(FEEDS[0]).exists()
}

/// Refuses a version that Strata's client would refuse the whole feed for.
pub fn check_version(version: &str) -> Result<()> {
    if version.parse::<fatship_gpu::Version>().is_err()
        || !(3..=4).contains(&version.split('.').count())
    {
        return Err(StrataProblem::UnsupportedVersion { version: version.to_owned() }.into());
    }
    Ok(())
}

fn is_supported(entry: &Entry) -> bool {
    let (os, arm_linux) = (entry.platform.os(), entry.platform == Platform::LinuxAarch64);
    let known = match entry.backend {
        Backend::Cuda => os != Os::Macos,
        Backend::Hip | Backend::Sycl => os != Os::Macos && !arm_linux,
        Backend::Metal => os == Os::Macos,
        Backend::Cpu => return !arm_linux,
        Backend::Vulkan => false,
    };
    known && !archive::archs(entry.backend, &entry.archs).is_empty()
}

/// Adds Strata's archives and feeds for `feed` to the outbox, and gives the packages that it cannot hold.
///
/// The sequence continues from the site's Strata feed, and is at least `at_least`.
pub fn write(
    feed: &Feed,
    site: &Site,
    outbox: &Outbox,
    key: &Key,
    at_least: u64,
    allow_drop: bool,
) -> Result<Vec<String>> {
    feed.version.as_deref().map_or(Ok(()), check_version)?;
    let (entries, skipped): (Vec<Entry>, Vec<Entry>) =
        feed.entries().into_iter().partition(is_supported);
    for (name, arm) in FEEDS.into_iter().zip([false, true]) {
        let own = entries.iter().filter(|entry| (entry.platform == Platform::LinuxAarch64) == arm);
        let packages = own
            .map(|entry| package(&feed.product, entry, site, outbox, key))
            .collect::<Result<Vec<_>>>()?;
        let earlier = published(site, name, key)?;
        if arm && packages.is_empty() && earlier.is_none() {
            continue;
        }
        let lost =
            &earlier.as_ref().map(|feed| served(&feed["engine"]["packages"])).unwrap_or_default()
                - &served(&json!(packages));
        if !lost.is_empty() && !allow_drop {
            return Err(StrataProblem::WouldDrop {
                feed: name.to_owned(),
                lost: lost.into_iter().collect(),
            }
            .into());
        }
        // Other members, such as those for the app and the models, stay as they were.
        let mut document = earlier.unwrap_or_else(|| json!({ "feed": "strata-updates" }));
        let time = |time: jiff::Timestamp| format!("{time:.0}");
        document["sequence"] = json!(
            document["sequence"].as_u64().map_or(1, |last| last.saturating_add(1)).max(at_least)
        );
        document["schema_version"] = json!(1);
        document["channel"] = json!(feed.channel);
        document["generated_at"] = json!(time(feed.generated_at));
        document["expires_at"] = json!(time(feed.expires_at));
        document["engine"] = json!({ "packages": packages });
        let bytes = format!("{document:#}\n").into_bytes();
        if bytes.len() as u64 > MAX_FEED {
            return Err(StrataProblem::FeedTooLarge { feed: name.to_owned() }.into());
        }
        outbox.write(name, &bytes)?;
        for signature in [format!("{name}.sig"), kept_signature(name, &bytes)] {
            outbox.write_json(&signature, &key.sign(&bytes))?;
        }
    }
    Ok(skipped.into_iter().map(|entry| entry.name).collect())
}

/// Each arch, or backend without archs, that a list of Strata's entries has, with its platform.
fn served(packages: &Value) -> std::collections::BTreeSet<String> {
    let of_entry = |entry: &Value| {
        let archs = entry["archs"]
            .as_array()
            .filter(|archs| !archs.is_empty())
            .cloned()
            .unwrap_or_else(|| vec![entry["backend"].clone()]);
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        archs
            .iter()
            .map(|arch| format!("{} on {}", text(arch), text(&entry["platform"])))
            .collect::<Vec<_>>()
    };
    packages.as_array().into_iter().flatten().flat_map(of_entry).collect()
}

/// A copy of a feed's signature that is published first, for a rerun after a kill between feed and `.sig`.
fn kept_signature(name: &str, feed: &[u8]) -> String {
    format!("{name}.{}.sig", fatship_packaging::Digest::of(feed).short())
}

/// The site's Strata feed. If this key has not signed it, only its sequence is believed.
fn published(site: &Site, name: &str, key: &Key) -> Result<Option<Value>> {
    let Some(bytes) = site.folder.fetch(name, MAX_FEED)? else { return Ok(None) };
    let document: Value =
        serde_json::from_slice(&bytes).map_err(|error| Error::malformed(name, error))?;
    let signs = |file: &str| {
        let signature = site.folder.fetch(file, MAX_FEED).ok().flatten().unwrap_or_default();
        key.has_signed(&bytes, &serde_json::from_slice(&signature).unwrap_or_default())
    };
    let ours = document.is_object()
        && (signs(&format!("{name}.sig")) || signs(&kept_signature(name, &bytes)));
    let has_more = ["app", "control", "dsv41", "shape_engines", "drafters", "models"]
        .iter()
        .any(|member| !document[member].is_null());
    match (ours, has_more) {
        (true, _) => Ok(Some(document)),
        (false, false) => Ok(Some(
            json!({ "feed": "strata-updates", "sequence": document["sequence"], "engine": document["engine"] }),
        )),
        (false, true) => {
            Err(StrataProblem::FeedNotSignedByKey { feed: name.to_owned(), key_id: key.id() }
                .into())
        }
    }
}

/// The place of a package's Strata archive, which has the name that Strata gives its own.
fn archive_url(product: &str, entry: &Entry) -> String {
    let Entry { version, name, platform, revision, .. } = entry;
    let revision = if *revision > 1 { format!("-r{revision}") } else { String::new() };
    let format = archive::format(platform.os());
    // For a product of this name, our own zip has that very name in the version's folder.
    let is_taken = product.eq_ignore_ascii_case(PRODUCT) && format == entry.format;
    let folder = if is_taken { format!("{version}/strata") } else { version.clone() };
    format!("{folder}/{PRODUCT}-{version}-{name}{revision}.{format}")
}

/// A package's entry. Its archive is made once: a signed note beside it keeps the entry for later feeds.
fn package(product: &str, entry: &Entry, site: &Site, outbox: &Outbox, key: &Key) -> Result<Value> {
    let url = archive_url(product, entry);
    let note = format!("{url}.json");
    if let Some(bytes) = site.folder.fetch(&note, MAX_FEED)? {
        let kept: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let text = kept["entry"]
            .as_str()
            .filter(|text| key.has_signed(text.as_bytes(), &kept["signature"]));
        let found = text
            .and_then(|text| serde_json::from_str::<Value>(text).ok())
            .filter(|found| found["url"] == url);
        return found
            .ok_or_else(|| StrataProblem::ArchiveNotSignedByKey { url, key_id: key.id() }.into());
    }
    let ours = Some(outbox.path(&entry.url))
        .filter(|path| path.exists())
        .unwrap_or_else(|| site.path(&entry.url));
    if fatship_packaging::Digest::of_file(&ours)? != entry.sha256 {
        return Err(StrataProblem::ArchiveChanged { path: ours }.into());
    }
    let mut made = archive::convert(&ours, &outbox.vacant(&url)?, key)?;
    made["url"] = json!(url);
    outbox.write_json(&note, &json!({ "schema": 1, "entry": made.to_string(), "signature": key.sign(made.to_string().as_bytes()) }))?;
    Ok(made)
}
