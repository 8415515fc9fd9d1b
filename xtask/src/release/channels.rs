//! Finds where a channel is in a place: at the top, or apart.

use anyhow::Result;
use fatship_feed_gen::channel::{self, STABLE};
use fatship_feed_gen::release::Site;
use fatship_feed_gen::{Feed, Fetch};

use super::destination::{Connection, Destination};
use crate::term::Problem;

/// A channel of a destination, which need not have a feed yet.
pub struct Channel {
    /// Its name, unless it is at the top.
    pub apart: Option<String>,
    pub connection: Box<dyn Connection>,
}

impl Fetch for Channel {
    fn name(&self) -> String {
        self.connection.store().name()
    }

    fn fetch(&self, file: &str, limit: u64) -> std::io::Result<Option<Vec<u8>>> {
        self.connection.store().fetch(file, limit)
    }
}

/// Connects to the named channel, or else to the top.
pub fn open(
    destination: &dyn Destination,
    name: Option<&str>,
    with_history: bool,
) -> Result<Channel> {
    let is_usually_top = name.is_none_or(|name| name == STABLE);
    let top = destination.connect(None, with_history && is_usually_top)?;
    let is_apart = is_apart(destination, &*top, name)?;
    let apart = name.filter(|_| is_apart).map(str::to_owned);
    if apart.is_none() && (is_usually_top || !with_history) {
        return Ok(Channel { apart, connection: top });
    }
    if let Some(name) = apart.as_deref().filter(|name| !channel::can_be_apart(name)) {
        let problem =
            Problem::new(format!("a channel named `{name}` cannot share a place with another"));
        let help = "name it with up to 32 small letters, digits and `-`, starting with a letter";
        return Err(problem.help(help).into());
    }
    let connection = destination.connect(apart.as_deref(), with_history)?;
    Ok(Channel { apart, connection })
}

fn is_apart(
    destination: &dyn Destination,
    top: &dyn Connection,
    name: Option<&str>,
) -> Result<bool> {
    let at_top = Site::peek(top.store())?.map(|feed| feed.channel);
    let apart = top.channels_apart()?;
    Ok(match (name, at_top) {
        (None | Some(STABLE), None) => false,
        (None, Some(at_top)) if at_top != STABLE && apart.iter().any(|name| name == STABLE) => {
            let problem =
                Problem::new(format!("this place has `{at_top}` at its top, and `{STABLE}` too"));
            return Err(problem.help("say which is meant, with --channel").into());
        }
        (None, Some(_)) => false,
        (Some(name), Some(at_top)) => name != at_top,
        (Some(name), None) => !apart.is_empty() || destination.leaves_top(name),
    })
}

/// The newest feed of each channel of a place, with the top one first. No signature is checked.
pub fn all(destination: &dyn Destination) -> Result<Vec<Feed>> {
    let top = destination.connect(None, false)?;
    let mut feeds = Vec::from_iter(Site::peek(top.store())?);
    for name in top.channels_apart()? {
        let feed = Site::peek(destination.connect(Some(&name), false)?.store())?;
        feeds.extend(feed.filter(|feed| feed.channel == name));
    }
    if let Some(first) = feeds.first().cloned() {
        feeds.retain(|feed| is_of_same_place(feed, &first));
    }
    Ok(feeds)
}

/// A folder within a place may be a place of its own, with another product or other keys.
pub fn is_of_same_place(feed: &Feed, other: &Feed) -> bool {
    feed.product == other.product && feed.keys.shares_key_with(&other.keys)
}
