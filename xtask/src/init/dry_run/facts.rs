//! What a dry run found.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Backend, Version};

use super::Target;
use super::variables::Variables;

#[derive(Default)]
pub struct Facts {
    /// The first `project`'s name and version.
    pub name: Option<String>,
    pub version: Option<String>,
    pub oldest_cmake: Option<Version>,
    /// The options and cache strings, in the order of their declarations.
    pub knobs: Vec<Knob>,
    /// Variables that were read while they had no value, which `-D` could give them.
    pub undefined: BTreeSet<String>,
    /// The backends that it compiles for, each with whether that is certain.
    pub backends: BTreeMap<Backend, bool>,
    /// The GPU languages that it enables.
    pub languages: BTreeSet<Backend>,

    /// Each value that an arch list took, in order.
    pub arch_lists: Vec<ArchList>,
    /// Packages that are looked for and libraries that are linked, in lower case.
    pub imports: BTreeSet<String>,
    pub targets: Vec<Target>,
    /// The errors that it is sure to stop with, by their places.
    pub errors: BTreeMap<String, String>,
    pub gaps: BTreeSet<Gap>,
    /// Where the run was broken off, if it took too long.
    pub gave_up_at: Option<String>,
    pub(super) variables: Option<Variables>,
}

/// A cache variable that the project offers.
pub struct Knob {
    pub name: String,
    /// What it had in this run.
    pub value: String,
    /// Whether it is on or off, and not text.
    pub is_switch: bool,
}

pub struct ArchList {
    pub backend: Backend,
    pub text: String,
    /// `file:line`.
    pub place: String,
    /// What holds it. A later list with the same holder takes this one's place.
    pub holder: String,
}

/// Something that the run could not follow, or that a build will need. `place` is `file:line`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    MissingFolder {
        place: String,
        folder: String,
    },
    ComputedFolder {
        place: String,
    },
    Download {
        place: String,
    },
    Package {
        name: String,
        place: String,
    },
    NativeFlag {
        place: String,
        flag: String,
    },
    /// An error that the project gives if a search of the builder's system finds nothing.
    Search {
        place: String,
        error: String,
    },
}

impl Facts {
    /// A variable's value in the top folder, at the end.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.variables.as_ref()?.get(name)
    }

    pub fn knob(&self, name: &str) -> Option<&Knob> {
        self.knobs.iter().find(|knob| knob.name == name)
    }
}
