//! Removes what a channel no longer keeps, once the feed that says so is live.

use anyhow::Result;
use fatship_feed_gen::Feed;

use super::destination::Connection;
use crate::term;

/// Says which versions go. This comes after the build, and before the destination changes.
pub fn announce(versions: &[String]) {
    if !versions.is_empty() {
        let count = term::count(versions.len(), "version");
        term::step("Pruning", format_args!("{count} will go: {}", fatship_gpu::join(versions)));
    }
}

/// Lists all that `feed` leaves unneeded, and then removes it. Returns that list.
pub fn run(connection: &dyn Connection, feed: &Feed) -> Result<Vec<String>> {
    let unneeded = connection.unneeded(feed)?;
    for name in &unneeded {
        term::step("Removing", name);
    }
    let bar = term::bar("Removing", unneeded.len() as u64, "{pos}/{len}");
    for name in bar.wrap_iter(unneeded.iter()) {
        connection.remove(name)?;
    }
    Ok(unneeded)
}
