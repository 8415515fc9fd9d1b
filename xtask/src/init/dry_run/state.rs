//! The state of a dry run. The files beside this one add CMake's commands to it as methods.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;

use super::body::Function;
use super::facts::Facts;
use super::setup::Setup;
use super::sources::{Sources, slashed};
use super::target::Target;
use super::values::{BUILD_TREE, MAX_VALUE_BYTES, UNKNOWN};
use super::variables::Variables;

/// The folder whose CMakeLists.txt is being followed.
#[derive(Clone)]
pub struct Folder {
    pub source: String,
    /// Its counterpart in the build tree.
    pub binary: String,
    /// Whether it is under `EXCLUDE_FROM_ALL`.
    pub is_excluded: bool,
}

/// One dry run in progress.
pub struct Run<'a> {
    pub sources: &'a mut Sources,
    pub setup: &'a Setup,
    pub facts: Facts,
    pub targets: Vec<Target>,
    pub variables: Variables,
    /// The project's functions and macros, by their names in lower case.
    pub functions: BTreeMap<String, Rc<Function>>,
    /// `NAME_` for each package that was looked for. The package's own script would set variables
    /// that start so, and their values are unknown.
    pub package_prefixes: BTreeSet<String>,
    /// The variables that say whether a library or a package was found.
    pub search_variables: BTreeSet<String>,
    /// The place and text of the last error in a branch that a real run may not take.
    pub last_uncertain_error: Option<(String, String)>,
    pub folder: Folder,
    /// The scripts that are being followed, outermost first.
    pub open_files: Vec<PathBuf>,
    /// The functions and macros that are being followed, outermost first.
    pub open_calls: Vec<String>,
    /// Whether a real run is sure to reach the current command.
    pub is_certain: bool,
    /// How many files, calls and blocks enclose the current command.
    pub nesting: usize,
    /// The work done so far, which is limited so that every run ends soon. A command is one step,
    /// and one that handles long texts or many items adds steps in proportion to them.
    pub steps: usize,
}

impl<'a> Run<'a> {
    /// A run that stands in the project's top folder, with no variable set.
    pub fn new(sources: &'a mut Sources, setup: &'a Setup) -> Self {
        let source = slashed(&sources.root);
        Self {
            sources,
            setup,
            facts: Facts::default(),
            targets: Vec::new(),
            variables: Variables::new(),
            functions: BTreeMap::new(),
            package_prefixes: BTreeSet::new(),
            search_variables: BTreeSet::new(),
            last_uncertain_error: None,
            folder: Folder { source, binary: BUILD_TREE.into(), is_excluded: false },
            open_files: Vec::new(),
            open_calls: Vec::new(),
            is_certain: true,
            nesting: 0,
            steps: 0,
        }
    }

    /// Sets a variable, to an unknown value for `None`.
    pub fn assign(&mut self, name: &str, value: Option<String>) {
        let value = value.filter(|value| value.len() <= MAX_VALUE_BYTES);
        self.variables.set(name, value.as_deref().unwrap_or(UNKNOWN));
    }
}
