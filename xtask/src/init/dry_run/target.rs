//! A project's programs and libraries: their names, their folders, and where they are installed.

use std::collections::BTreeMap;

use super::values::{BUILD_TREE, INSTALL_PREFIX, absolute, expand_generator_expressions, is_known};

#[derive(Clone, Copy, PartialEq)]
pub enum TargetKind {
    Program,
    Shared,
    /// A plug-in, which is loaded at run time.
    Module,
    /// Nothing of it ships: a static library, an alias or the like.
    Other,
}

/// What `add_executable` or `add_library` makes.
pub struct Target {
    pub name: String,
    pub kind: TargetKind,
    /// `file:line`.
    pub place: String,
    /// Whether a real run is sure to have it.
    pub is_certain: bool,
    /// Whether it is built only if another target needs it.
    pub is_excluded: bool,
    /// The names of the libraries that it links, or of the target that it is an alias for.
    pub links: Vec<String>,
    /// The folder that an `install` rule puts it in.
    pub(super) destination: Option<String>,
    pub(super) properties: BTreeMap<String, String>,
    /// Where it goes unless a property names another folder.
    pub(super) default_folder: String,
    pub(super) binary_folder: String,
    /// `RUNTIME` or `LIBRARY`: which of the properties and rules apply to it.
    pub(super) role: &'static str,
}

impl Target {
    /// Its file's name, without the system's prefix and extension. A part of it may be unknown.
    pub fn stem(&self) -> String {
        let own = format!("{}_OUTPUT_NAME", self.role);
        let keys = [&format!("{own}_RELEASE"), &own, "OUTPUT_NAME_RELEASE", "OUTPUT_NAME"];
        let name = keys.into_iter().find_map(|key| self.property(key));
        let postfix = self.property("RELEASE_POSTFIX").unwrap_or_default();
        name.unwrap_or(self.name.clone()) + &postfix
    }

    pub fn property(&self, key: &str) -> Option<String> {
        self.properties.get(key).map(|value| expand_generator_expressions(value))
    }

    /// Its folder from the top of the build tree, or `None` if it is not known to be in there.
    pub fn folder(&self) -> Option<String> {
        let own = format!("{}_OUTPUT_DIRECTORY", self.role);
        let named = self.property(&format!("{own}_RELEASE")).or_else(|| self.property(&own));
        let folder = named.unwrap_or_else(|| self.default_folder.clone());
        below(BUILD_TREE, &absolute(&self.binary_folder, &folder))
    }

    pub fn has_install_rule(&self) -> bool {
        self.destination.is_some()
    }

    /// The folder of the package that it is installed into, if it is known to be.
    pub fn installed_folder(&self) -> Option<String> {
        let destination = expand_generator_expressions(self.destination.as_ref()?);
        below(INSTALL_PREFIX, &absolute(INSTALL_PREFIX, &destination))
    }
}

/// The part of `path` below the folder `top`, if it is known to lie there.
fn below(top: &str, path: &str) -> Option<String> {
    let rest = path.strip_prefix(top).filter(|rest| is_known(rest))?;
    if rest.is_empty() { Some(String::new()) } else { rest.strip_prefix('/').map(str::to_owned) }
}
