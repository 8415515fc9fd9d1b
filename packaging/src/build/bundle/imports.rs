//! Follows the imports of a bundle's files, and fetches the libraries that they need.

use std::path::{Path, PathBuf};

use fatship_gpu::{Os, Platform};

use super::{Bundle, BundledFile, Source, search};
use crate::Result;
use crate::build::libraries::{is_hip_runtime, plug_ins};
use crate::build::package_file::PackageFile;
use crate::build::paths;
use crate::build::system_libraries::is_provided;
use crate::library_name::{COMGR, HIP, file_name, is_called};

impl Bundle<'_> {
    /// Adds what the files import, what that imports, and each library's data.
    ///
    /// An import that is nowhere to be found is left for the audit to report.
    pub fn follow_imports(&mut self) -> Result<()> {
        if self.claims.policy.bundles_hip_runtime() {
            self.add_library(HIP)?;
            self.add_comgr()?;
        }
        loop {
            let mut pending = Vec::new();
            for entry in self
                .entries
                .values_mut()
                .filter(|entry| !entry.followed && entry.item.binary.is_some())
            {
                entry.followed = true;
                pending.push((entry.from.clone(), entry.item.clone()));
            }
            if pending.is_empty() {
                break;
            }
            for (from, item) in pending {
                self.follow(&from, &item)?;
                self.add_plug_ins_of(&from, &item)?;
            }
        }
        self.place_dlls();
        self.add_data()
    }

    /// Adds the comgr that the HIP runtime opens by name. If there is none, the audit says so.
    ///
    /// The build machine's own system is not searched, since its comgr belongs to another runtime.
    fn add_comgr(&mut self) -> Result<()> {
        let libraries = |name: &'static str| {
            let binaries = self.entries.values().filter(|entry| entry.item.binary.is_some());
            binaries.filter(move |entry| is_called(&entry.item.path, name))
        };
        let own: Vec<String> = libraries(COMGR).map(|entry| entry.item.path.clone()).collect();
        if !own.is_empty() {
            self.opened_by_name.extend(own);
            return Ok(());
        }
        let os = self.platform.os();
        let beside_runtime = libraries(HIP).map(|entry| entry.from.with_file_name(""));
        let folders: Vec<PathBuf> = beside_runtime.chain(self.folders.iter().cloned()).collect();
        for folder in folders {
            let before = self.opened_by_name.len();
            for file in search::candidates(&folder, COMGR, os) {
                let Some(place) = self.fetch_file(&file, COMGR)? else { continue };
                self.opened_by_name.push(place);
                // A Windows SDK may have comgr under two names, and the runtime chooses one when it
                // starts, so both are needed. On Linux the other names are only links.
                if os != Os::Windows {
                    break;
                }
            }
            if self.opened_by_name.len() > before {
                break;
            }
        }
        Ok(())
    }

    fn follow(&mut self, from: &Path, item: &PackageFile) -> Result<()> {
        let os = self.platform.os();
        let Some(binary) = &item.binary else { return Ok(()) };
        if binary.platform != Some(self.platform) || os == Os::Macos {
            return Ok(());
        }
        // Look first where the binary itself would look on the build machine.
        let origin = from.parent().unwrap_or(from);
        let own = binary.search.iter().map(|folder| {
            paths::after_origin(folder).map_or_else(|| folder.into(), |rest| origin.join(rest))
        });
        let own: Vec<PathBuf> =
            own.filter(|folder| folder.is_absolute()).chain([origin.to_owned()]).collect();
        for import in binary.imports.iter().filter(|import| !import.contains('/')) {
            let undecided = is_hip_runtime(import) && self.claims.policy.hip_runtime.is_none();
            if !undecided
                && !is_provided(import, os, &self.claims.policy)
                && self.provider(import).is_none()
            {
                self.fetch(import, &own)?;
            }
        }
        Ok(())
    }

    /// The library in the bundle that has an import's name.
    pub(super) fn provider(&self, import: &str) -> Option<&BundledFile> {
        let same = |name: &str| {
            if self.platform.os() == Os::Windows {
                name.eq_ignore_ascii_case(import)
            } else {
                name == import
            }
        };
        self.entries
            .values()
            .find(|entry| entry.item.binary.is_some() && same(file_name(&entry.item.path)))
    }

    /// Looks for a library on the build machine and adds it. Returns its path in the package.
    pub(super) fn fetch(&mut self, name: &str, first: &[PathBuf]) -> Result<Option<String>> {
        let os = self.platform.os();
        // A compiler's own run-time libraries, such as libgomp, are in the system's folders.
        let is_native_linux = os == Os::Linux && Platform::host() == Some(self.platform);
        let system = if is_native_linux {
            search::folders(&["/usr".into()], self.platform)
        } else {
            Vec::new()
        };
        let folders = first.iter().chain(&self.folders).chain(&system);
        let candidates: Vec<PathBuf> =
            folders.flat_map(|folder| search::candidates(folder, name, os)).collect();
        for from in candidates {
            if let Some(place) = self.fetch_file(&from, name)? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// Adds a file as the library `name`, and returns its path in the package. Returns `None` if
    /// the file is for another platform.
    fn fetch_file(&mut self, from: &Path, name: &str) -> Result<Option<String>> {
        let found = from.file_name().unwrap_or_default().to_string_lossy();
        let mut item = PackageFile::of_file(&found, from, self.catalog)?;
        let binary = item.binary.as_ref().filter(|binary| binary.platform == Some(self.platform));
        let Some(binary) = binary else { return Ok(None) };
        // A library that was asked for by a short name goes in under the name that others import.
        let file = match binary.soname.as_deref() {
            Some(soname) if found != name && !soname.contains('/') => soname,
            _ => &found,
        };
        let dir = match self.platform.os() {
            Os::Windows => self.program_folder(),
            _ => "lib",
        };
        item.path = paths::join(dir, file).unwrap_or_default();
        let place = item.path.clone();
        let entry = BundledFile::new(from.to_owned(), item, Source::Fetched);
        self.entries.entry(place.clone()).or_insert(entry);
        Ok(Some(place))
    }

    /// Adds the plug-ins of a library that was fetched, unless the package already has one of them.
    fn add_plug_ins_of(&mut self, from: &Path, item: &PackageFile) -> Result<()> {
        let names = plug_ins(&item.path);
        let has = |name: &&str| self.entries.keys().any(|path| is_called(path, name));
        if names.iter().any(has)
            || !self.entries.get(&item.path).is_some_and(BundledFile::is_fetched)
        {
            return Ok(());
        }
        for name in names {
            let place = self.fetch(name, &[from.with_file_name("")])?;
            self.opened_by_name.extend(place);
        }
        Ok(())
    }
}
