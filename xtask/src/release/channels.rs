//! Finds where a channel is in a place: at the top, or apart.

use anyhow::Result;
use fatship_feed_gen::channel::{self, STABLE};
use fatship_feed_gen::release::Site;

use super::destination::{Connection, Destination};
use crate::term::Problem;

/// A channel of a destination, which need not have a feed yet.
pub struct Channel {
    /// Its name, unless it is at the top.
    pub apart: Option<String>,
    pub connection: Box<dyn Connection>,
}

/// Connects to the named channel, or else to `stable` if that is apart, or else to the top.
pub fn open(
    destination: &dyn Destination,
    name: Option<&str>,
    with_history: bool,
) -> Result<Channel> {
    let is_usually_top = name.is_none_or(|name| name == STABLE);
    let top = destination.connect(None, with_history && is_usually_top)?;
    let apart = is_apart(destination, &*top, name)?.then(|| name.unwrap_or(STABLE).to_owned());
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
        (None, Some(at_top)) => at_top != STABLE && apart.iter().any(|name| name == STABLE),
        (Some(name), Some(at_top)) => name != at_top,
        (Some(name), None) => !apart.is_empty() || destination.leaves_top(name),
    })
}

/// A channel that has a feed. Nothing of it has been checked.
pub struct Listed {
    pub name: String,
    pub version: Option<String>,
}

/// The channels of a place, with the top one first.
pub fn all(destination: &dyn Destination) -> Result<Vec<Listed>> {
    let top = destination.connect(None, false)?;
    let mut feeds = Vec::from_iter(Site::peek(top.store())?);
    for name in top.channels_apart()? {
        let feed = Site::peek(destination.connect(Some(&name), false)?.store())?;
        // A folder of such a name may be a place of its own.
        feeds.extend(feed.filter(|feed| feed.channel == name));
    }
    let product = feeds.first().map(|feed| feed.product.clone());
    feeds.retain(|feed| Some(&feed.product) == product.as_ref());
    let listed = feeds.into_iter().map(|feed| Listed { name: feed.channel, version: feed.version });
    Ok(listed.collect())
}
