//! Adds the data that a bundle's libraries keep for each arch.

use std::path::Path;

use super::Bundle;
use crate::build::arch_data::{self, is_data_of};
use crate::build::item::Item;
use crate::build::libraries::{has_arch_data, short_name};
use crate::build::paths::{self, parent};
use crate::{Error, Result};

impl Bundle<'_> {
    /// Adds a library's data folder and kpack archives, at the same place from it as on the builder.
    pub(super) fn add_data_of(&mut self, from: &Path, item: &Item) -> Result<()> {
        let (origin, name) = (from.parent().unwrap_or(from), short_name(&item.path));
        let has_data = self.entries.keys().any(|path| is_data_of(path, &item.path));
        if has_arch_data(&name) && !has_data && origin.join(&name).is_dir() {
            self.add(
                &paths::join(parent(&item.path), &name).unwrap_or_default(),
                &origin.join(&name),
                true,
            )?;
        }
        let searched = item.code.kpack.iter().flat_map(|kpack| &kpack.search_paths);
        let wanted: Vec<String> = searched
            .flat_map(|path| {
                self.devices.iter().flat_map(|device| arch_data::kpack_files(path, device))
            })
            .collect();
        for relative in wanted
            .iter()
            .filter(|relative| !relative.starts_with('/') && origin.join(relative).is_file())
        {
            let place = paths::join(parent(&item.path), relative).ok_or_else(|| Error::Bundle {
                problem: format!("{} looks for its device code at {relative}, which would be outside the package", item.path),
                fix: "put the program in a folder such as bin/, so that its libraries go there too".into(),
            })?;
            if !self.has(&place) {
                self.add(&place, &origin.join(relative), false)?;
            }
        }
        Ok(())
    }
}
