//! Copies a bundle onto a stage, and makes each file load its libraries from the package.

use fatship_gpu::Os;

use super::{Bundle, Entry};
use crate::Result;
use crate::build::binary::{Binary, set_rpath};
use crate::build::libraries::{file_name, short_name};
use crate::build::licenses::licenses_of;
use crate::build::paths::{from_origin, join, parent, search_folder};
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
            stage.add(path, role, fs_err::File::open(&entry.from)?.into_file())?;
            if let Some(binary) = entry.item.binary.as_ref().filter(|binary| binary.os == Os::Linux)
            {
                let folders = self.search_path(path, binary);
                if folders != binary.search {
                    set_rpath(&stage.dir().join(path), &folders)?;
                }
            }
            ingredients.extend(entry.is_fetched().then(|| ingredient(entry)));
        }
        Ok(ingredients)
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

    /// Its own folders within the package, and those of the libraries that it needs.
    fn search_path(&self, path: &str, binary: &Binary) -> Vec<String> {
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
        for library in imported.chain(named).filter(|_| !binary.imports.is_empty()) {
            let mut dirs = folders.iter().filter_map(|folder| search_folder(path, folder));
            if !dirs.any(|dir| join(&dir, file_name(library)).is_some_and(|place| self.has(&place)))
            {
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
