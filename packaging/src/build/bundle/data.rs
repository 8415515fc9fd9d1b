//! Adds the data that a bundle's libraries keep for each arch.

use std::path::Path;

use fatship_fatbin::{CoverageIndex, Extent};
use fatship_gpu::Os;

use super::{Bundle, Source};
use crate::build::arch_data::{self, archs_in, is_data_of};
use crate::build::libraries::has_arch_data;
use crate::build::package_file::PackageFile;
use crate::build::paths::{self, parent};
use crate::library_name::short_name;
use crate::member::is_named_for_setting;
use crate::{Error, Result};

impl Bundle<'_> {
    /// Adds each library's data, at the same path relative to the library as on the build machine.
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

    fn add_data_folder(&mut self, origin: &Path, item: &PackageFile) -> Result<()> {
        let name = short_name(&item.path);
        let has_data = self.entries.keys().any(|path| is_data_of(path, &item.path));
        if has_arch_data(&name) && !has_data && origin.join(&name).is_dir() {
            let place = paths::join(parent(&item.path), &name).unwrap_or_default();
            self.add_as(Source::LibraryData, &place, &origin.join(&name), true)?;
        }
        Ok(())
    }

    /// Adds the archives that hold a binary's code.
    ///
    /// An archive for one feature setting has a colon in its name, which neither Windows nor older
    /// updaters can unpack. So it is added only if the chip's plain archive lacks some of the code.
    fn add_kpacks(&mut self, origin: &Path, item: &PackageFile) -> Result<()> {
        let (for_settings, plain): (Vec<String>, Vec<String>) =
            self.kpacks_of(origin, item).into_iter().partition(|file| is_named_for_setting(file));
        for relative in plain {
            self.add_kpack(origin, item, &relative)?;
        }
        for relative in for_settings {
            if !self.plain_archives_suffice(item, &relative) {
                self.add_kpack(origin, item, &relative)?;
            } else if let Some(place) = paths::join(parent(&item.path), &relative) {
                self.spare_archives.insert(place);
            }
        }
        Ok(())
    }

    /// Whether the bundle's plain archives have all of a binary's code for the setting that
    /// `archive` is named for.
    fn plain_archives_suffice(&self, item: &PackageFile, archive: &str) -> bool {
        let (Some(kpack), Some(setting)) = (&item.code.kpack, archs_in(archive).last()) else {
            return false;
        };
        let mut code = item.code.clone();
        for (path, entry) in &self.entries {
            if !is_named_for_setting(path) && kpack.reaches(&item.path, path) {
                code.attach(&entry.item.code);
            }
        }
        CoverageIndex::new(&code.units, self.catalog).coverage(&setting.into()).extent()
            == Extent::Every
    }

    fn add_kpack(&mut self, origin: &Path, item: &PackageFile, relative: &str) -> Result<()> {
        let place = paths::join(parent(&item.path), relative).ok_or_else(|| {
            Error::DeviceCodeOutside { binary: item.path.clone(), archive: relative.to_owned() }
        })?;
        if !self.has(&place) {
            self.add_as(Source::LibraryData, &place, &origin.join(relative), false)?;
        }
        Ok(())
    }

    /// The archives for a setting such as `xnack-` that were left out, since the chip's plain
    /// archive has the same kernels.
    pub fn spare_archives(&self) -> impl Iterator<Item = &str> {
        self.spare_archives.iter().map(String::as_str).filter(|place| !self.has(place))
    }

    /// The kpack archives on the build machine that hold a binary's code for the package's archs.
    /// The paths are relative to `origin`, the binary's folder.
    pub(super) fn kpacks_of(&self, origin: &Path, item: &PackageFile) -> Vec<String> {
        let mut files = Vec::new();
        for pattern in item.code.kpack.iter().flat_map(|kpack| &kpack.search_paths) {
            for device in &self.devices {
                files.extend(arch_data::kpack_files(pattern, device, self.catalog));
            }
        }
        files.retain(|file| !file.starts_with('/') && origin.join(file).is_file());
        if self.platform.os() != Os::Linux {
            files.retain(|file| !is_named_for_setting(file));
        }
        files
    }
}
