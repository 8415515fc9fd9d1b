//! Reads and writes `state.json`.

use std::io;

use fatship_feed_gen::Trust;
use fatship_packaging::{Digest, atomic, member, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Failure, Root, STATE};
use crate::{FolderProblem, Result};

/// The version of the format that this crate writes, and the newest that it reads.
const SCHEMA: u32 = 1;
/// The most bytes that the file may have.
const MAX_SIZE: u64 = 1 << 20;

/// All that the updater remembers between runs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    schema: u32,
    pub current: Option<Slot>,
    pub previous: Option<Slot>,
    /// The manifest's hash of the package that the user rolled back from. An update skips it.
    pub rolled_back: Option<Digest>,
    pub trust: Trust,
    /// The packages that have failed their test, where the feed has others to fall back to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed: Vec<Failure>,
}

/// The state's record of one installed engine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// The name of its folder under `engines/`.
    pub folder: String,
    pub manifest_sha256: Digest,
    /// Its revision in the feed, or `None` for a package that came from a file.
    pub revision: Option<u32>,
    /// Why its version was withdrawn. This is stored because `rollback` and `status` read no feed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawn: Option<String>,
}

impl State {
    /// The state of a folder with no engine.
    pub fn new() -> Self {
        Self { schema: SCHEMA, ..Self::default() }
    }

    /// The current engine's slot and the previous one's, as far as they exist.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.current.iter().chain(&self.previous)
    }

    fn parse(text: &str) -> std::result::Result<Self, FolderProblem> {
        let damaged =
            |error: serde_json::Error| FolderProblem::DamagedState { reason: error.to_string() };
        let value: Value = serde_json::from_str(text).map_err(damaged)?;
        if value["schema"].as_u64().is_some_and(|schema| schema > SCHEMA.into()) {
            return Err(FolderProblem::NewerState);
        }
        let state = Self::deserialize(value).map_err(damaged)?;
        // A folder's name must not lead out of `engines/`.
        if let Some(problem) = state.slots().find_map(|slot| member::problem(&slot.folder)) {
            return Err(FolderProblem::DamagedState { reason: problem.to_string() });
        }
        Ok(state)
    }
}

impl Root {
    /// Reads the state. A folder that has none yet gets an empty one.
    pub(crate) fn state(&self) -> Result<State> {
        match text::read(&self.dir.join(STATE), MAX_SIZE) {
            Ok(text) => State::parse(&text).map_err(|problem| self.error(problem)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(State::new()),
            Err(error) => Err(error.into()),
        }
    }

    /// Replaces the state in one step.
    pub(crate) fn save(&self, state: &State) -> Result<()> {
        let json = serde_json::to_vec_pretty(state).map_err(io::Error::from)?;
        Ok(atomic::write(&self.dir.join(STATE), &json)?)
    }
}
