//! Copies a bundle onto a stage, and makes each file load its libraries from the package.

use fatship_gpu::Os;

use super::{Bundle, BundledFile};
use crate::Result;
use crate::build::binary::{Binary, set_rpath};
use crate::build::licenses::licenses_of;
use crate::build::paths::{from_origin, parent, search_folder};
use crate::build::{Dependency, Role, Stage};
use crate::library_name::{file_name, short_name};

impl Bundle<'_> {
    /// Copies the files to the stage, and returns the third-party libraries among them.
    pub fn install(&self, stage: &mut Stage) -> Result<Vec<Dependency>> {
        let aliases = self.unused_aliases();
        let mut dependencies = Vec::new();
        for (path, entry) in
            self.entries.iter().filter(|(path, _)| !aliases.contains(path.as_str()))
        {
            let role = if self.claims.engine.as_ref() == Some(path) {
                Role::Program
            } else {
                Role::ByContent
            };
            let content = fs_err::File::open(&entry.from)?.into_file();
            if entry.item.is_unchangeable() {
                stage.add_unchangeable(path, content)?;
            } else {
                stage.add(path, role, content)?;
                self.relink(entry, stage)?;
            }
            if entry.is_fetched() {
                dependencies.push(dependency(entry));
            }
        }
        Ok(dependencies)
    }

    /// Makes a staged Linux binary load its libraries from the package.
    fn relink(&self, entry: &BundledFile, stage: &Stage) -> Result<()> {
        let linux = entry.item.binary.as_ref().filter(|binary| binary.os == Os::Linux);
        let Some(binary) = linux else { return Ok(()) };
        let path = &entry.item.path;
        let help = self.loading_help_from(binary);
        let folders = self.search_path(path, binary, &help.libraries);
        // Libraries do not inherit a `RUNPATH`, so it must become an `RPATH` even if it has the
        // right folders.
        let needs_rpath = binary.runpath && !help.libraries.is_empty();
        if folders != binary.search || needs_rpath || !help.imports.is_empty() {
            set_rpath(&stage.dir().join(path), &folders, &help.imports)?;
        }
        Ok(())
    }

    /// The folder of the package into which the engine's binaries in `folder` were copied, if any
    /// were.
    fn place_of(&self, folder: &std::path::Path) -> Option<&str> {
        if !folder.is_absolute() {
            return None;
        }
        let folder = folder.canonicalize().ok()?;
        let mut own = self
            .entries
            .values()
            .filter(|entry| !entry.is_fetched() && entry.item.binary.is_some());
        let entry = own.find(|entry| {
            entry.from.with_file_name("").canonicalize().is_ok_and(|dir| dir == folder)
        })?;
        Some(parent(&entry.item.path))
    }

    /// The new search path of a binary. It keeps the folders that are inside the package, and adds
    /// the folders of the libraries that it needs and of those in `more`.
    fn search_path(&self, path: &str, binary: &Binary, more: &[&String]) -> Vec<String> {
        let own = |folder: &String| match search_folder(path, folder) {
            Some(_) => Some(folder.clone()),
            None => Some(from_origin(path, self.place_of(folder.as_ref())?)),
        };
        let mut folders: Vec<String> = binary.search.iter().filter_map(own).collect();
        if binary.imports.is_empty() {
            return folders;
        }
        let imported = binary
            .imports
            .iter()
            .filter_map(|import| self.provider(import))
            .map(|entry| &entry.item.path);
        // There is no way to see which file opens a library at run time. So every program, and
        // every library in the same folder, is made to find it.
        let named = self
            .opened_by_name
            .iter()
            .filter(|named| *named != path && (binary.is_program || parent(named) == parent(path)));
        let libraries = imported.chain(named).chain(more.iter().copied());
        for library in libraries {
            if !self.leads_to(path, &folders, file_name(library)) {
                folders.push(from_origin(path, parent(library)));
            }
        }
        folders
    }
}

fn dependency(entry: &BundledFile) -> Dependency {
    let real = entry.from.canonicalize().unwrap_or_else(|_| entry.from.clone());
    let version =
        real.file_name().and_then(|name| Some(name.to_str()?.split_once(".so.")?.1.to_owned()));
    let name = short_name(&entry.item.path);
    let path = Some(entry.item.path.clone());
    Dependency { name, version, path, license_files: licenses_of(&real), ..Dependency::default() }
}
