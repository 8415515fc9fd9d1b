//! Reads the published Strata feed, and writes the next one.

use std::collections::BTreeSet;

use fatship_packaging::Digest;
use serde_json::{Value, json};

use super::{Key, MAX_FEED};
use crate::release::{Outbox, Site};
use crate::{Error, Feed, Result, StrataProblem};

/// The value of the member `feed` in every Strata feed.
const FEED_KIND: &str = "strata-updates";
/// The members with which Strata updates other things than its engine.
const OTHER_MEMBERS: [&str; 6] = ["app", "control", "dsv41", "shape_engines", "drafters", "models"];

/// Reads the site's Strata feed, if it has one.
///
/// If `key` has not signed it, only its sequence and its engines are kept. The engines are used to
/// notice drops, and are never signed again.
pub fn read_published(site: &Site, name: &str, key: &Key) -> Result<Option<Value>> {
    let Some(bytes) = site.store.fetch(name, MAX_FEED)? else { return Ok(None) };
    let document: Value =
        serde_json::from_slice(&bytes).map_err(|error| Error::malformed(name, error))?;
    if document.is_object() && is_signed_by(key, site, name, &bytes)? {
        return Ok(Some(document));
    }
    if OTHER_MEMBERS.iter().any(|member| !document[member].is_null()) {
        let problem = StrataProblem::FeedNotSignedByKey { feed: name.to_owned(), key_id: key.id() };
        return Err(problem.into());
    }
    Ok(Some(json!({
        "feed": FEED_KIND,
        "sequence": document["sequence"],
        "engine": document["engine"],
    })))
}

fn is_signed_by(key: &Key, site: &Site, name: &str, feed: &[u8]) -> Result<bool> {
    for file in signature_files(name, feed) {
        let bytes = site.store.fetch(&file, MAX_FEED)?.unwrap_or_default();
        if key.has_signed(feed, &serde_json::from_slice(&bytes).unwrap_or_default()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The two files that hold a feed's signature: the one that clients read, and a copy.
///
/// The copy is named for the feed's hash and is published before the feed. If a release is killed
/// between the feed and its `.sig`, the rerun can still verify the feed.
fn signature_files(name: &str, feed: &[u8]) -> [String; 2] {
    [format!("{name}.sig"), format!("{name}.{}.sig", Digest::of(feed).short())]
}

/// Refuses packages that serve fewer archs or platforms than the published feed does.
pub fn check_nothing_is_dropped(name: &str, published: &Value, packages: &[Value]) -> Result<()> {
    let before = served(as_list(&published["engine"]["packages"]));
    let after = served(packages);
    let lost: Vec<String> = before.difference(&after).cloned().collect();
    if !lost.is_empty() {
        return Err(StrataProblem::WouldDrop { feed: name.to_owned(), lost }.into());
    }
    Ok(())
}

/// Names each arch of these packages with its platform. A package without archs gives its backend.
fn served(packages: &[Value]) -> BTreeSet<String> {
    let mut served = BTreeSet::new();
    for package in packages {
        let platform = package["platform"].as_str().unwrap_or_default();
        let targets = match as_list(&package["archs"]) {
            [] => std::slice::from_ref(&package["backend"]),
            archs => archs,
        };
        for target in targets {
            served.insert(format!("{} on {platform}", target.as_str().unwrap_or_default()));
        }
    }
    served
}

fn as_list(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// Makes the next Strata feed. Members for other things than the engine stay as they are published.
pub fn next_document(
    published: Option<Value>,
    feed: &Feed,
    packages: Vec<Value>,
    min_sequence: u64,
) -> Value {
    let mut document = published.unwrap_or_else(|| json!({ "feed": FEED_KIND }));
    let last_sequence = document["sequence"].as_u64().unwrap_or(0);
    document["sequence"] = json!(last_sequence.saturating_add(1).max(min_sequence));
    document["schema_version"] = json!(1);
    document["channel"] = json!(feed.channel);
    document["generated_at"] = json!(format!("{:.0}", feed.generated_at));
    document["expires_at"] = json!(format!("{:.0}", feed.expires_at));
    document["engine"] = json!({ "packages": packages });
    document
}

/// Writes a Strata feed and its signatures into the outbox.
pub fn write_signed(outbox: &Outbox, name: &str, document: &Value, key: &Key) -> Result<()> {
    let bytes = format!("{document:#}\n").into_bytes();
    if bytes.len() as u64 > MAX_FEED {
        return Err(StrataProblem::FeedTooLarge { feed: name.to_owned() }.into());
    }
    outbox.write(name, &bytes)?;
    let signature = key.sign(&bytes);
    for file in signature_files(name, &bytes) {
        outbox.write_json(&file, &signature)?;
    }
    Ok(())
}
