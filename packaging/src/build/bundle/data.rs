//! Adds the data that a bundle's libraries keep for each arch.

use std::path::Path;

use super::{Bundle, Source};
use crate::build::arch_data::{self, is_data_of};
use crate::build::item::Item;
use crate::build::libraries::{has_arch_data, short_name};
use crate::build::paths::{self, parent};
use crate::{Error, Result};

impl Bundle<'_> {
    /// Adds each library's data, at the same place from it as on the builder.
    pub(super) fn add_data(&mut self) -> Result<()> {
        let mut libraries = Vec::new();
        for entry in self.entries.values().filter(|entry| entry.item.binary.is_some()) {
            if entry.item.code.kpack.is_some() || has_arch_data(&short_name(&entry.item.path)) {
                libraries.push((entry.from.with_file_name(""), entry.item.clone()));
            }
        }
        for (origin, item) in libraries {
            self.add_data_folder(&origin, &item)?;
            self.add_kpacks(&origin, &item)?;
        }
        Ok(())
    }

    fn add_data_folder(&mut self, origin: &Path, item: &Item) -> Result<()> {
        let name = short_name(&item.path);
        let has_data = self.entries.keys().any(|path| is_data_of(path, &item.path));
        if has_arch_data(&name) && !has_data && origin.join(&name).is_dir() {
            let place = paths::join(parent(&item.path), &name).unwrap_or_default();
            self.add_as(Source::LibraryData, &place, &origin.join(&name), true)?;
        }
        Ok(())
    }

    fn add_kpacks(&mut self, origin: &Path, item: &Item) -> Result<()> {
        for relative in self.kpacks_of(origin, item) {
            let place = paths::join(parent(&item.path), &relative).ok_or_else(|| Error::Bundle {
                problem: format!(
                    "{} looks for its device code at {relative}, which would be outside the package",
                    item.path
                ),
                fix: "put it in a folder such as bin/; or if it is an SDK's, leave it out, and fatship takes it from there".into(),
            })?;
            if !self.has(&place) {
                self.add_as(Source::LibraryData, &place, &origin.join(&relative), false)?;
            }
        }
        Ok(())
    }

    /// The builder's archives that hold a binary's code for the package's archs, from its folder.
    pub(super) fn kpacks_of(&self, origin: &Path, item: &Item) -> Vec<String> {
        let mut files = Vec::new();
        for pattern in item.code.kpack.iter().flat_map(|kpack| &kpack.search_paths) {
            for device in &self.devices {
                files.extend(arch_data::kpack_files(pattern, device));
            }
        }
        files.retain(|file| !file.starts_with('/') && origin.join(file).is_file());
        files
    }
}
