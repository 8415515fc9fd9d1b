//! Copies a bundle onto a stage, and makes each file load its libraries from the package.

use fatship_gpu::Os;

use super::{Bundle, Entry};
use crate::Result;
use crate::build::binary::{Binary, set_rpath};
use crate::build::libraries::{file_name, short_name};
use crate::build::licenses::licenses_of;
use crate::build::paths::{from_origin, parent, search_folder};
use crate::build::{Ingredient, Role, Stage};

impl Bundle<'_> {
    /// Copies the files, and gives the libraries among them that are someone else's.
    pub fn install(&self, stage: &mut Stage) -> Result<Vec<Ingredient>> {
        let aliases = self.needless_aliases();
        let mut ingredients = Vec::new();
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
            ingredients.extend(entry.is_fetched().then(|| ingredient(entry)));
        }
        Ok(ingredients)
    }

    /// Makes a staged Linux binary load its libraries from the package.
    fn relink(&self, entry: &Entry, stage: &Stage) -> Result<()> {
        let linux = entry.item.binary.as_ref().filter(|binary| binary.os == Os::Linux);
        let Some(binary) = linux else { return Ok(()) };
        let path = &entry.item.path;
        let assistance = self.assistance_by(binary);
        let folders = self.search_path(path, binary, &assistance.libraries);
        // A `RUNPATH` is not handed on to the libraries, even if it has the right folders.
        let must_hand_on = binary.runpath && !assistance.libraries.is_empty();
        if folders != binary.search || must_hand_on || !assistance.imports.is_empty() {
            set_rpath(&stage.dir().join(path), &folders, &assistance.imports)?;
        }
        Ok(())
    }

    /// The folder of the package that a folder of the builder's went into, if it is the engine's own.
    fn place_of(&self, folder: &std::path::Path) -> Option<&str> {
        let folder = folder.canonicalize().ok().filter(|_| folder.is_absolute())?;
        let mut own = self
            .entries
            .values()
            .filter(|entry| !entry.is_fetched() && entry.item.binary.is_some());
        let entry = own.find(|entry| {
            entry.from.with_file_name("").canonicalize().is_ok_and(|dir| dir == folder)
        })?;
        Some(parent(&entry.item.path))
    }

    /// Its own folders within the package, and those of the libraries that it needs and of `more`.
    fn search_path(&self, path: &str, binary: &Binary, more: &[&String]) -> Vec<String> {
        let own = |folder: &String| match search_folder(path, folder) {
            Some(_) => Some(folder.clone()),
            None => Some(from_origin(path, self.place_of(folder.as_ref())?)),
        };
        let mut folders: Vec<String> = binary.search.iter().filter_map(own).collect();
        let imported = binary
            .imports
            .iter()
            .filter_map(|import| self.provider(import))
            .map(|entry| &entry.item.path);
        // Which file loads a library at run time cannot be seen, so the programs and its neighbours can all find it.
        let named = self
            .named
            .iter()
            .filter(|named| *named != path && (binary.is_program || parent(named) == parent(path)));
        let libraries = imported.chain(named).chain(more.iter().copied());
        for library in libraries.filter(|_| !binary.imports.is_empty()) {
            if !self.leads_to(path, &folders, file_name(library)) {
                folders.push(from_origin(path, parent(library)));
            }
        }
        folders
    }
}

fn ingredient(entry: &Entry) -> Ingredient {
    let real = entry.from.canonicalize().unwrap_or_else(|_| entry.from.clone());
    let version =
        real.file_name().and_then(|name| Some(name.to_str()?.split_once(".so.")?.1.to_owned()));
    let (name, path) = (short_name(&entry.item.path), Some(entry.item.path.clone()));
    Ingredient { name, version, path, license_files: licenses_of(&real), ..Ingredient::default() }
}
