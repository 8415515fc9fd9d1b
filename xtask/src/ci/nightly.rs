//! Decides whether there is anything new for a nightly.

use anyhow::Result;
use fatship_feed_gen::Feed;
use fatship_feed_gen::channel::NIGHTLY;
use fatship_updater::{Network, Source};

/// Why this version is not to be built, if the nightly feed at that address gives a reason.
///
/// No signature is checked, since the job that asks has no key, and the release checks them all.
pub fn skip_reason(address: &str, new: &str) -> Result<Option<String>> {
    let top = Source::new(address, &Network::default())?;
    // A server that cannot be reached is an error here, and not a missing feed.
    let feed = match Feed::peek(&top.apart(NIGHTLY))? {
        Some(feed) => Some(feed),
        None => Feed::peek(&top)?,
    };
    let Some(feed) = feed.filter(|feed| feed.channel == NIGHTLY) else { return Ok(None) };
    if feed.has_withdrawn(new) {
        return Ok(Some(format!("the source is still at {new}, which is withdrawn")));
    }
    Ok(feed.version.filter(|old| old == new).map(|old| format!("the nightly is at {old} already")))
}
