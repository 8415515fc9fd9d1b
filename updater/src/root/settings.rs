//! What a folder remembers of its last update: the feed, the channel and the user's choices.
//!
//! It has a file of its own, since an earlier updater would drop these from `state.json`.

use std::io;

use fatship_gpu::Backend;
use fatship_packaging::{atomic, text};
use serde::{Deserialize, Serialize};

use super::{Root, SETTINGS};
use crate::{FolderProblem, Result};

const SCHEMA: u32 = 1;
const MAX_SIZE: u64 = 64 << 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub feed: String,
    pub channel: String,
    pub backend: Option<Backend>,
    pub package: Option<String>,
    #[serde(default)]
    pub experimental: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    schema: u32,
    #[serde(flatten)]
    settings: T,
}

impl Root {
    /// Returns `None` for a folder that has not been updated from a feed by this updater.
    pub(crate) fn settings(&self) -> Result<Option<Settings>> {
        let text = match text::read(&self.dir.join(SETTINGS), MAX_SIZE) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            text => text?,
        };
        let damaged = |error: serde_json::Error| {
            self.error(FolderProblem::DamagedSettings { reason: error.to_string() })
        };
        let stored: Stored<serde_json::Value> = serde_json::from_str(&text).map_err(damaged)?;
        if stored.schema > SCHEMA {
            return Err(self.error(FolderProblem::NewerState));
        }
        Ok(Some(Settings::deserialize(stored.settings).map_err(damaged)?))
    }

    pub(crate) fn remember(&self, settings: &Settings) -> Result<()> {
        if self.settings().is_ok_and(|old| old.as_ref() == Some(settings)) {
            return Ok(());
        }
        let json = serde_json::to_vec_pretty(&Stored { schema: SCHEMA, settings });
        // The feed's address may hold a password.
        let write = if settings.feed.contains('@') { atomic::write_secret } else { atomic::write };
        Ok(write(&self.dir.join(SETTINGS), &json.map_err(io::Error::from)?)?)
    }
}
