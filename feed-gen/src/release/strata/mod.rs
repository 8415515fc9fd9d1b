//! Writes a release a second time, in the format that the update client of the Strata app reads.

mod archive;
mod build_json;
mod feed;
mod key;
mod package;

use fatship_gpu::{Backend, Os, Platform, Version};

pub use key::Key;

use super::{Outbox, Site};
use crate::{Feed, PackageEntry, Result, StrataProblem};

const MAIN_FEED: &str = "strata-feed.json";
/// Older clients refuse a feed that has Linux on Arm in it, so that platform has its own.
const ARM_LINUX_FEED: &str = "strata-feed-linux-aarch64.json";
/// The most bytes that Strata's client accepts in a feed.
const MAX_FEED: u64 = 8 << 20;

/// Whether this is a Strata feed or its signature, which each release replaces.
pub(super) fn is_feed_file(file: &str) -> bool {
    matches!(file.trim_end_matches(".sig"), MAIN_FEED | ARM_LINUX_FEED)
}

/// Whether a file is one of Strata's archives or feeds, or a record or signature beside one.
pub(super) fn is_own_file(file: &str) -> bool {
    let archive = file.strip_suffix(".json").unwrap_or(file);
    let is_archive = archive.contains("/strata-engine-")
        && [".zip", ".tar.gz"].iter().any(|end| archive.ends_with(end));
    let is_signature = file.starts_with("strata-feed") && file.ends_with(".sig");
    is_archive || is_signature || is_feed_file(file)
}

/// Whether the site has a feed in Strata's format.
pub fn is_published(site: &Site) -> bool {
    site.store.has(MAIN_FEED).unwrap_or(false)
}

/// Refuses a version that would make Strata's client refuse the whole feed.
pub fn check_version(version: &str) -> Result<()> {
    let is_numeric = version.parse::<Version>().is_ok();
    let parts = version.split('.').count();
    if !is_numeric || !matches!(parts, 3 | 4) {
        return Err(StrataProblem::UnsupportedVersion { version: version.to_owned() }.into());
    }
    Ok(())
}

/// Adds Strata's archives and feeds for `feed` to the outbox.
///
/// The sequence number continues from the site's Strata feed, and is at least `at_least`. Returns
/// the names of the packages that Strata's format cannot hold.
pub fn write(
    feed: &Feed,
    site: &Site,
    outbox: &Outbox,
    key: &Key,
    at_least: u64,
    allow_drop: bool,
) -> Result<Vec<String>> {
    if let Some(version) = &feed.version {
        check_version(version)?;
    }
    let (supported, skipped): (Vec<_>, Vec<_>) = feed.entries().into_iter().partition(is_supported);
    for name in [MAIN_FEED, ARM_LINUX_FEED] {
        let mut packages = Vec::new();
        for entry in supported.iter().filter(|entry| feed_for(entry.platform) == name) {
            packages.push(package::strata_entry(&feed.product, entry, site, outbox, key)?);
        }
        let published = feed::read_published(site, name, key)?;
        if name == ARM_LINUX_FEED && packages.is_empty() && published.is_none() {
            continue;
        }
        if !allow_drop && let Some(published) = &published {
            feed::check_nothing_is_dropped(name, published, &packages)?;
        }
        let document = feed::next_document(published, feed, packages, at_least);
        feed::write_signed(outbox, name, &document, key)?;
    }
    Ok(skipped.into_iter().map(|entry| entry.name).collect())
}

fn feed_for(platform: Platform) -> &'static str {
    if platform == Platform::LinuxAarch64 { ARM_LINUX_FEED } else { MAIN_FEED }
}

/// Whether Strata's client knows the package's platform and backend, and one of its archs.
fn is_supported(entry: &PackageEntry) -> bool {
    let is_mac = entry.platform.os() == Os::Macos;
    let is_arm_linux = entry.platform == Platform::LinuxAarch64;
    let has_archs = !archive::arch_names(entry.backend, &entry.archs).is_empty();
    match entry.backend {
        Backend::Cuda => has_archs && !is_mac,
        Backend::Hip | Backend::Sycl => has_archs && !is_mac && !is_arm_linux,
        Backend::Metal => has_archs && is_mac,
        Backend::Cpu => !is_arm_linux,
        Backend::Vulkan => false,
    }
}
