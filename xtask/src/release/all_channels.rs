//! Carries a release's changes to the other channels of its place, or warns that they lack them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_feed_gen::Feed;
use fatship_feed_gen::release::strata;

use super::changes::Changes;
use super::channels;
use super::keys::Keys;
use super::notes::Notes;
use super::pipeline::{Packages, Released, Request, run_on_channel, stage_on_channel};
use super::place::Place;
use super::stage::Staged;
use crate::term;

/// Builds if need be, signs and publishes.
///
/// Unless a channel is named, a renewal and a change of keys are for every channel of the place.
pub fn run(
    request: &Request,
    packages: Packages,
    notes: &Notes,
    dry_run: bool,
) -> Result<Released> {
    let Request { destination, .. } = *request;
    let keys = request.keys()?;
    let mut changes = request.changes.clone();
    let is_for_all = changes.channel.is_none() && (changes.renew || changes.changes_keys());
    let has_packages = !matches!(&packages, Packages::Archives(archives, _) if archives.is_empty());
    let mut others = other_channels(request, &keys)?;
    // With nothing that is for one channel alone, any may go first, and the top may be empty.
    if is_for_all && !has_packages && changes.keep.is_none() && changes.withdraw.is_none() {
        changes.channel = others.first().map(|feed| feed.channel.clone());
    }

    let place = Place::open(destination, &changes, &keys)?;
    let own = Request { changes: &changes, ..*request };
    let mut released = run_on_channel(&own, place, packages, notes, dry_run)?;
    others.retain(|other| other.channel != released.staged.feed.channel);
    if !is_for_all {
        warn_of_others(&changes, &released.staged.feed, &others);
        return Ok(released);
    }
    for Feed { channel, .. } in others {
        let changes = changes.for_other_channel(&channel);
        let other = Request { changes: &changes, ..*request };
        let done = run_on_other_channel(&other, &keys, notes, dry_run);
        let done = done.with_context(|| format!("the channel `{channel}` has not changed"))?;
        released.other_channels.push(done);
    }
    Ok(released)
}

/// Signs one channel's next feed for these archives into an outbox.
pub fn stage(request: &Request, archives: &[PathBuf], outbox: &Path) -> Result<Staged> {
    let keys = request.keys()?;
    let staged = stage_on_channel(request, &keys, archives, outbox)?;
    warn_of_others(request.changes, &staged.feed, &other_channels(request, &keys)?);
    Ok(staged)
}

/// The newest feeds of the place's channels, if the request may matter to more than one.
fn other_channels(request: &Request, keys: &Keys) -> Result<Vec<Feed>> {
    let changes = request.changes;
    // A second key that signs becomes a trusted one.
    let may_change_keys = changes.changes_keys() || keys.signing.len() > 1;
    if changes.renew || changes.withdraw.is_some() || may_change_keys {
        channels::all(request.destination)
    } else {
        Ok(Vec::new())
    }
}

fn run_on_other_channel(
    request: &Request,
    keys: &Keys,
    notes: &Notes,
    dry_run: bool,
) -> Result<Released> {
    let mut place = Place::open(request.destination, request.changes, keys)?;
    if !strata::is_published(&place.site()?) {
        place.keys.strata = None;
    }
    run_on_channel(request, place, Packages::Archives(Vec::new(), None), notes, dry_run)
}

/// Warns of each other channel that lacks a change which `feed` has.
fn warn_of_others(changes: &Changes, feed: &Feed, others: &[Feed]) {
    for other in others.iter().filter(|other| other.channel != feed.channel) {
        let name = &other.channel;
        let fix = format!("run this with --channel {name} too");
        if let Some(withdrawal) = &changes.withdraw
            && other.version.as_ref() == Some(&withdrawal.version)
        {
            term::warn(format_args!("`{name}` still has {}; {fix}", withdrawal.version));
        }
        let lacks_key = feed.keys.trusted.iter().any(|key| !other.keys.trusted.contains(key));
        if lacks_key || !feed.keys.retired.is_subset(&other.keys.retired) {
            term::warn(format_args!(
                "the keys of `{name}` have not changed; repeat the change with --renew --channel {name}"
            ));
        } else if changes.renew && changes.channel.is_none() {
            term::warn(format_args!("`{name}` is not renewed; {fix}"));
        }
    }
}
