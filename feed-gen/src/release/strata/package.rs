//! Gets a package's entry for a Strata feed, and repacks its archive only the first time.
//!
//! A signed note beside each Strata archive keeps the entry for later feeds.

use fatship_packaging::Digest;
use serde_json::{Value, json};

use super::{Key, MAX_FEED, archive};
use crate::release::{Outbox, Site, revision_suffix};
use crate::{PackageEntry, Result, StrataProblem};

/// How the names of Strata's archives start.
const STRATA_PRODUCT: &str = "strata-engine";

/// Returns the package's entry for a Strata feed. A new archive and its note go into the outbox.
pub fn strata_entry(
    product: &str,
    entry: &PackageEntry,
    site: &Site,
    outbox: &Outbox,
    key: &Key,
) -> Result<Value> {
    let url = archive_url(product, entry);
    let note_file = format!("{url}.json");
    if let Some(note) = site.store.fetch(&note_file, MAX_FEED)? {
        return match entry_in_note(&note, key) {
            Some(published) if published["url"] == url => Ok(published),
            _ => Err(StrataProblem::ArchiveNotSignedByKey { url, key_id: key.id() }.into()),
        };
    }

    let staged = outbox.path(&entry.url);
    let original = if staged.exists() { staged } else { site.store.local(&entry.url)? };
    if Digest::of_file(&original)? != entry.sha256 {
        return Err(StrataProblem::ArchiveChanged { path: original }.into());
    }
    let mut strata_entry = archive::repack(&original, &outbox.path_for_new(&url)?, key)?;
    strata_entry["url"] = json!(url);
    let text = strata_entry.to_string();
    let note = json!({ "schema": 1, "entry": text, "signature": key.sign(text.as_bytes()) });
    outbox.write_json(&note_file, &note)?;
    Ok(strata_entry)
}

/// The entry that a note keeps, if `key` has signed it.
fn entry_in_note(note: &[u8], key: &Key) -> Option<Value> {
    let note: Value = serde_json::from_slice(note).ok()?;
    let text = note["entry"].as_str()?;
    if !key.has_signed(text.as_bytes(), &note["signature"]) {
        return None;
    }
    serde_json::from_str(text).ok()
}

/// The place of a package's Strata archive on the site. It is named as Strata names its own.
fn archive_url(product: &str, entry: &PackageEntry) -> String {
    let PackageEntry { version, name, .. } = entry;
    let revision = revision_suffix(entry.revision);
    let format = archive::format(entry.platform.os());
    // If the product has Strata's name, fatship's own zip already has this place.
    let is_taken = product.eq_ignore_ascii_case(STRATA_PRODUCT) && format == entry.format;
    let folder = if is_taken { format!("{version}/strata") } else { version.clone() };
    format!("{folder}/{STRATA_PRODUCT}-{version}-{name}{revision}.{format}")
}
