//! What a dry run found.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Backend, Version};

use super::target::{Target, TargetKind};
use super::variables::Variables;

/// What the project would do with one `Setup`.
#[derive(Default)]
pub struct Facts {
    /// The first `project`'s name and version.
    pub name: Option<String>,
    pub version: Option<String>,
    pub oldest_cmake: Option<Version>,
    /// The options and cache strings, in the order of their declarations.
    pub options: Vec<CmakeOption>,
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
    /// The text of each error that the project is sure to stop with, by its `file:line`.
    pub errors: BTreeMap<String, String>,
    pub caveats: BTreeSet<Caveat>,
    /// Where the run was broken off, if it took too long.
    pub gave_up_at: Option<String>,
    pub(super) variables: Option<Variables>,
}

/// A cache variable that the project offers, with `option` or `set(... CACHE)`.
pub struct CmakeOption {
    pub name: String,
    /// Its value in this run.
    pub value: String,
    /// Whether it is a boolean, and not text.
    pub is_boolean: bool,
}

/// GPU archs that the project names in one place.
pub struct ArchList {
    pub backend: Backend,
    pub text: String,
    /// `file:line`.
    pub place: String,
    /// The variable, property or flags that hold it. A later list with the same holder replaces it.
    pub holder: String,
}

/// Something that the run could not follow, or that a build will need. `place` is `file:line`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caveat {
    /// `add_subdirectory` names a folder that has no CMakeLists.txt.
    MissingFolder { place: String, folder: String },
    /// `add_subdirectory` names a folder that is unknown, or in the build tree.
    ComputedFolder { place: String },
    /// The build fetches another project.
    Download { place: String },
    /// The project requires a package that fatship does not install.
    Package { name: String, place: String },
    /// A flag such as `-march=native` ties the code to the builder's CPU.
    NativeFlag { place: String, flag: String },
    /// An error that the project gives if a search of the builder's system finds nothing.
    Search { place: String, error: String },
}

impl Facts {
    /// A variable's value in the top folder, at the end.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.variables.as_ref()?.get(name)
    }

    /// The programs and shared libraries that a build makes.
    pub fn shippable_targets(&self) -> Vec<&Target> {
        let wanted = self.targets.iter().filter(|target| !target.is_excluded);
        let mut built = self.with_linked(wanted.collect());
        built.retain(|target| target.kind != TargetKind::Other);
        built
    }

    /// These targets, and all that they link, directly or not.
    pub fn with_linked<'a>(&'a self, mut targets: Vec<&'a Target>) -> Vec<&'a Target> {
        let mut seen: BTreeSet<&str> = targets.iter().map(|target| target.name.as_str()).collect();
        let mut next = 0;
        while let Some(target) = targets.get(next).copied() {
            for name in &target.links {
                if seen.insert(name) {
                    targets.extend(self.targets.iter().filter(|linked| linked.name == *name));
                }
            }
            next += 1;
        }
        targets
    }

    pub fn option(&self, name: &str) -> Option<&CmakeOption> {
        self.options.iter().find(|option| option.name == name)
    }
}
