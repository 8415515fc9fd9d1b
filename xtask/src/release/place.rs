//! The channel that a release goes to, opened with the release's keys.

use anyhow::{Context, Result};
use fatship_feed_gen::channel::{NIGHTLY, STABLE};
use fatship_feed_gen::release::Site;
use fatship_feed_gen::{Error as FeedError, Feed, KeyId, KeyProblem};
use fatship_gpu::join;

use super::changes::{Changes, Promotion};
use super::channels::{self, Channel};
use super::destination::{Connection, Destination};
use super::keys::{self, Keys};
use crate::term::{self, Problem};

pub struct Place {
    channel: Channel,
    /// The keys, less those that this very command has retired here already.
    pub keys: Keys,
    /// If the channel is new to a place that has others, the newest feed of one of them.
    pub sibling: Option<Feed>,
    /// The channel that a version is promoted from.
    pub source: Option<Source>,
}

pub struct Source {
    pub channel: Channel,
    pub site: Site,
}

impl Place {
    pub fn open(destination: &dyn Destination, changes: &Changes, keys: &Keys) -> Result<Self> {
        let name = changes.channel.as_deref();
        let channel = channels::open(destination, name, changes.needs_history())?;
        let mut place = Self { channel, keys: keys.clone(), sibling: None, source: None };
        let is_new = place.site_without_retired_keys(changes)?.newest().is_none();
        if is_new && (place.apart().is_some() || !place.connection().channels_apart()?.is_empty()) {
            place.sibling = place.read_sibling(destination)?;
        }
        if is_new && place.apart().is_none() && name == Some(NIGHTLY) {
            term::step(
                "Note",
                format_args!(
                    "{NIGHTLY} takes the top of this folder, and {STABLE} will be in a folder within it; for the reverse, first make a folder named {NIGHTLY} there"
                ),
            );
        }
        if let Some(promotion) = &changes.promote {
            place.source = Some(place.read_source(destination, promotion)?);
        }
        Ok(place)
    }

    pub fn apart(&self) -> Option<&str> {
        self.channel.apart.as_deref()
    }

    pub fn connection(&self) -> &dyn Connection {
        &*self.channel.connection
    }

    pub fn site(&self) -> Result<Site> {
        self.connection().site(&self.keys.signing, &self.keys.trusted)
    }

    /// Reads again what is published, as after a build that may have taken hours.
    pub fn reconnect(&mut self, destination: &dyn Destination, changes: &Changes) -> Result<()> {
        self.channel.connection = destination.connect(self.apart(), changes.needs_history())?;
        Ok(())
    }

    /// Reads the site, and sets aside each signing key that this very command has retired already.
    ///
    /// That is so when a rotation is run again after a kill.
    fn site_without_retired_keys(&mut self, changes: &Changes) -> Result<Site> {
        let retiring: Vec<KeyId> =
            changes.retire_keys.iter().map(|key| keys::id(key)).collect::<Result<_>>()?;
        loop {
            let error = match self.site() {
                Ok(site) => return Ok(site),
                Err(error) => error,
            };
            let retired = match error.downcast_ref() {
                Some(FeedError::Key(KeyProblem::SigningWithRetired { key })) => *key,
                _ => return Err(error),
            };
            if !retiring.contains(&retired) {
                return Err(error);
            }
            for key in self.keys.signing.extract_if(.., |key| key.public().id() == retired) {
                self.keys.trusted.push(key.public().clone());
            }
        }
    }

    fn read_other(&self, channel: &Channel, name: &str) -> Result<Site> {
        let site = channel.connection.site(&self.keys.signing, &self.keys.trusted);
        site.with_context(|| format!("the channels of a place share their keys, and on `{name}`"))
    }

    fn read_sibling(&self, destination: &dyn Destination) -> Result<Option<Feed>> {
        let Some(other) = channels::all(destination)?.into_iter().next() else { return Ok(None) };
        let channel = channels::open(destination, Some(&other.channel), false)?;
        match self.read_other(&channel, &other.channel) {
            // A folder within a new top may be a place of its own, with other keys.
            Err(error) if self.apart().is_none() && is_signed_by_other(&error) => {
                let name = &other.channel;
                term::warn(format_args!(
                    "`{name}` has other keys, and so is taken for a place of its own"
                ));
                Ok(None)
            }
            site => Ok(site?.newest().map(|signed| signed.feed.clone())),
        }
    }

    fn read_source(&self, destination: &dyn Destination, promotion: &Promotion) -> Result<Source> {
        let Promotion { version, from } = promotion;
        let channel = channels::open(destination, Some(from), true)?;
        let site = self.read_other(&channel, from)?;
        if site.newest().is_none() {
            let problem =
                Problem::new(format!("there is no channel `{from}` here to promote from"));
            let help = match join(channels::all(destination)?.iter().map(|feed| &feed.channel)) {
                names if names.is_empty() => "nothing is published here; check --to".to_owned(),
                names => format!("pass --from with one of [{names}]"),
            };
            return Err(problem.help(help).into());
        }
        if channel.apart == self.channel.apart {
            let problem =
                Problem::new(format!("{version} would go from `{from}` to that same channel"));
            return Err(problem.help("name the other channel with --channel or --from").into());
        }
        Ok(Source { channel, site })
    }
}

fn is_signed_by_other(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(FeedError::Key(KeyProblem::FeedSignedByOther { .. })))
}
