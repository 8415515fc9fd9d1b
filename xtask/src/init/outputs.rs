//! What a CMake project would build and install for one variant, and so what ships.

use std::collections::BTreeSet;
use std::path::Path;

use super::guards::Guards;
use super::survey::{Installed, Project, Target};

pub struct Outputs<'a> {
    project: &'a Project,
    /// Those that are sure to be built.
    targets: Vec<&'a Target>,
    /// The rules that may apply.
    installed: Vec<&'a Installed>,
}

impl<'a> Outputs<'a> {
    /// Of the `switches`, those in `on` are on. Other options keep their defaults.
    pub fn of(project: &'a Project, switches: &BTreeSet<String>, on: &BTreeSet<String>) -> Self {
        let value = |name: &String| match switches.contains(name) {
            true => Some(on.contains(name)),
            false => *project.options.get(name)?,
        };
        let is_sure = |guards: &Guards| guards.iter().all(|g| g.holds(value) == Some(true));
        let may_be = |guards: &Guards| guards.iter().all(|g| g.holds(value) != Some(false));
        Self {
            project,
            targets: project.targets.iter().filter(|target| is_sure(&target.guards)).collect(),
            installed: project.installed.iter().filter(|rule| may_be(&rule.guards)).collect(),
        }
    }

    /// Whether `cmake --install` gives the package. A vendored static library's rule does not.
    pub fn are_installed(&self) -> bool {
        let is_static = |rule: &Installed| self.project.static_libraries.contains(&rule.name);
        self.installed.iter().any(|rule| self.targets.is_empty() || !is_static(rule))
    }

    fn in_tree(&self) -> impl Iterator<Item = &'a Target> {
        let is_in_source =
            |target: &Target| Path::new(&target.folder).starts_with(&self.project.root);
        self.targets.iter().copied().filter(move |target| !is_in_source(target))
    }

    /// Patterns in the build tree.
    pub fn files(&self) -> Vec<String> {
        let pattern = |Target { is_program, folder, file, .. }: &Target| match is_program {
            true => path(folder, file),
            false if cfg!(windows) => path(folder, &format!("{file}.dll")),
            false if cfg!(target_os = "macos") => path(folder, &format!("lib{file}*.dylib")),
            false => path(folder, &format!("lib{file}.so*")),
        };
        self.in_tree().map(pattern).collect()
    }

    /// The programs' paths in the package. One that is named like the project comes first.
    pub fn programs(&self, installed: bool) -> Vec<String> {
        let mut programs: Vec<_> =
            if installed { self.targets.clone() } else { self.in_tree().collect() };
        programs.retain(|target| target.is_program);
        programs.sort_by_key(|target| Some(&target.name) != self.project.name.as_ref());
        let place = |target: &Target| {
            let rule = self.installed.iter().find(|rule| rule.name == target.name);
            Some(path(if installed { &rule?.folder } else { &target.folder }, &target.file))
        };
        programs.into_iter().filter_map(place).collect()
    }
}

fn path(folder: &str, file: &str) -> String {
    let parts = folder.split('/').filter(|part| !["", "."].contains(part));
    parts.chain([file]).collect::<Vec<_>>().join("/")
}
