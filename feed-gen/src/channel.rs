//! Where a channel's feed is, when several channels share one place.
//!
//! One channel is at the top of the place. Each of the others is *apart*: in a folder of its name,
//! or on GitHub, in a branch.

/// The channel that clients follow unless they choose another.
pub const STABLE: &str = "stable";
/// The channel for builds of each day's source.
pub const NIGHTLY: &str = "nightly";

/// How the address of the top ends on GitHub.
const LATEST_RELEASE: &str = "/releases/latest/download";
/// What stands between a repository's address and the name of a branch whose files are wanted.
const BRANCH_FILES: &str = "/raw/refs/heads/";
const MAX_NAME: usize = 32;

/// Whether a channel of this name can be apart: a small letter, and then letters, digits or `-`.
pub fn can_be_apart(channel: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    channel.len() <= MAX_NAME
        && channel.starts_with(|c: char| c.is_ascii_lowercase())
        && channel.chars().all(is_allowed)
}

/// The branch that serves the feed of a channel that is apart on GitHub.
pub fn branch(channel: &str) -> String {
    format!("fatship-{channel}")
}

/// The address of a channel that is apart, given that of the top.
pub fn address_apart(top: &str, channel: &str) -> String {
    let top = top.trim_end_matches('/');
    match top.strip_suffix(LATEST_RELEASE) {
        Some(repository) => format!("{repository}{BRANCH_FILES}{}", branch(channel)),
        None if top.is_empty() => channel.to_owned(),
        None => format!("{top}/{channel}"),
    }
}

/// The address of the top, if this is the one that [`address_apart`] gives for the channel.
pub fn top_address(apart: &str, channel: &str) -> Option<String> {
    if let Some(repository) = apart.strip_suffix(&format!("{BRANCH_FILES}{}", branch(channel))) {
        return Some(format!("{repository}{LATEST_RELEASE}"));
    }
    let top = apart.strip_suffix(channel)?.strip_suffix('/')?;
    // In `https://nightly`, the name is the host's.
    (!top.ends_with('/')).then(|| top.to_owned())
}

/// The tag of the GitHub release that holds a feed. `apart` is its channel, unless that is at the top.
pub fn feed_tag(apart: Option<&str>, sequence: u64) -> String {
    match apart {
        Some(channel) => format!("{channel}-feed-{sequence}"),
        None => format!("feed-{sequence}"),
    }
}

/// Reads what [`feed_tag`] gives.
pub fn parse_feed_tag(tag: &str) -> Option<(Option<&str>, u64)> {
    let (start, number) = tag.rsplit_once('-')?;
    let apart = start.strip_suffix("-feed").filter(|channel| can_be_apart(channel));
    let sequence = number.parse().ok()?;
    (feed_tag(apart, sequence) == tag).then_some((apart, sequence))
}

/// If a feed's address is on GitHub, the address of the release that holds the feed of this number.
pub fn release_address(address: &str, channel: &str, sequence: u64) -> Option<String> {
    let top = top_address(address, channel);
    let repository = top.as_deref().unwrap_or(address).strip_suffix(LATEST_RELEASE)?;
    let tag = feed_tag(top.is_some().then_some(channel), sequence);
    Some(format!("{repository}/releases/download/{tag}"))
}
