//! Decides which files of the build machine go into a package, and where: the engine's folder, the
//! libraries that it needs, theirs in turn, and the data for the package's archs.

mod aliases;
mod data;
mod imports;
mod install;
mod layout;
pub(super) mod search;
mod unchanged;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fatship_gpu::{Arch, Catalog, Platform};

use super::arch_data::{self, archs_in, is_arch_data, serves};
use super::audit::{self, Claims, Finding};
use super::package_file::PackageFile;
use super::vendor_libraries::is_sdk;
use crate::library_name::is_called;
use crate::{Cpu, Error, Result};

/// How a file came into the bundle.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// It is one of the engine's files, or the matrix names it.
    Own,
    /// It is a third-party library, which was fetched for an import or by name.
    Fetched,
    /// It is data that came with a library.
    LibraryData,
}

/// A file that is to go into the package.
struct BundledFile {
    /// Its path on the build machine.
    from: PathBuf,
    item: PackageFile,
    source: Source,
    /// Whether its imports have been looked for.
    followed: bool,
}

impl BundledFile {
    fn new(from: PathBuf, item: PackageFile, source: Source) -> Self {
        Self { from, item, source, followed: false }
    }

    fn is_fetched(&self) -> bool {
        self.source == Source::Fetched
    }
}

/// The files that are to go into one package.
pub struct Bundle<'a> {
    catalog: &'a Catalog,
    platform: Platform,
    claims: Claims,
    devices: Vec<Arch>,
    folders: Vec<PathBuf>,
    entries: BTreeMap<String, BundledFile>,
    /// The libraries that were asked for by name, which a program loads at run time.
    opened_by_name: Vec<String>,
    /// The kpack archives that some library could use, and does not need.
    spare_archives: BTreeSet<String>,
}

impl<'a> Bundle<'a> {
    /// An empty bundle that looks for libraries in these folders, and in their `lib`, `bin` and the
    /// like.
    pub fn new(
        platform: Platform,
        mut claims: Claims,
        roots: &[PathBuf],
        catalog: &'a Catalog,
    ) -> Self {
        claims.archs = claims.policy.counted(&claims.archs, catalog);
        let devices = arch_data::devices(&claims.archs, catalog);
        let folders = search::folders(roots, platform);
        Self {
            catalog,
            platform,
            claims,
            devices,
            folders,
            entries: BTreeMap::new(),
            opened_by_name: Vec::new(),
            spare_archives: BTreeSet::new(),
        }
    }

    /// Adds a file, or every file under a folder, and returns how many were added.
    ///
    /// Libraries' data for other archs is left out. With `trim`, so is any file whose path names
    /// another arch.
    pub fn add(&mut self, path: &str, from: &Path, trim: bool) -> Result<usize> {
        self.add_as(Source::Own, path, from, trim)
    }

    fn add_as(&mut self, source: Source, path: &str, from: &Path, trim: bool) -> Result<usize> {
        let files = if from.is_dir() {
            search::tree(from)?
        } else {
            vec![(String::new(), from.to_owned())]
        };
        let mut added = 0;
        for (name, file) in files {
            let place = [path, &name]
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("/");
            if (trim || is_arch_data(&place)) && self.is_for_other_archs(&place) {
                continue;
            }
            if let Some(other) = self.entries.get(&place).filter(|other| other.from != file) {
                return Err(Error::PlaceTaken { place, first: other.from.clone(), second: file });
            }
            let item = PackageFile::of_file(&place, &file, self.catalog)?;
            self.entries.insert(place, BundledFile::new(file, item, source));
            added += 1;
        }
        Ok(added)
    }

    /// Whether a path names archs, and none of them serves a device of the package.
    fn is_for_other_archs(&self, path: &str) -> bool {
        // Outside a library's data, a name that only looks like an arch does not count.
        let is_real = |arch: &Arch| is_arch_data(path) || self.catalog.info(arch).is_some();
        let archs: Vec<Arch> = archs_in(path).filter(is_real).collect();
        let is_needed =
            |arch: &Arch| self.devices.iter().any(|device| serves(arch, device, self.catalog));
        !archs.is_empty() && !archs.iter().any(is_needed)
    }

    /// The links under an [added](Self::add) folder that point outside it, with their targets. The
    /// targets are copied like any other file, which the folder's owner may not expect.
    pub fn links_out_of(&self, dir: &Path) -> BTreeMap<PathBuf, PathBuf> {
        let Ok(root) = dir.canonicalize() else { return BTreeMap::new() };
        let leaving = |path: &Path| {
            let target = path.canonicalize().ok().filter(|target| !target.starts_with(&root))?;
            Some((path.to_owned(), target))
        };
        // For a file in a linked folder, report the outermost part of its path that points outside.
        let link = |entry: &BundledFile| {
            entry
                .from
                .ancestors()
                .take_while(|path| path.starts_with(dir))
                .map_while(leaving)
                .last()
        };
        self.entries.values().filter(|entry| !entry.is_fetched()).filter_map(link).collect()
    }

    /// The programs among its files.
    pub fn programs(&self) -> Vec<&str> {
        let programs = self
            .entries
            .values()
            .filter(|entry| entry.item.binary.as_ref().is_some_and(|binary| binary.is_program));
        programs.map(|entry| entry.item.path.as_str()).collect()
    }

    /// One of the engine's own files that has code for this arch.
    pub fn own_file_with_code_for(&self, arch: &Arch) -> Option<&str> {
        let own = self.entries.values().filter(|entry| entry.source == Source::Own);
        let mut items = own.map(|entry| &entry.item).filter(|item| !is_sdk(&item.path));
        let found = items.find(|item| item.code.archs().iter().any(|code| arch.stands_for(code)));
        found.map(|item| item.path.as_str())
    }

    /// Whether any of its files has device code.
    pub fn has_device_code(&self) -> bool {
        self.entries.values().any(|entry| !entry.item.code.is_empty())
    }

    /// The oldest CPU that the package is for.
    pub fn cpu_floor(&self) -> Option<Cpu> {
        self.claims.policy.floors.cpu
    }

    /// Raises that floor to what the engine's compile commands need.
    pub fn raise_cpu_floor(&mut self, level: Option<Cpu>) {
        self.claims.policy.floors.cpu = self.cpu_floor().max(level);
    }

    /// Whether any of its files imports the library with this file name, in any letter case.
    pub fn imports(&self, library: &str) -> bool {
        let binaries = self.entries.values().filter_map(|entry| entry.item.binary.as_ref());
        binaries.flat_map(|binary| &binary.imports).any(|name| name.eq_ignore_ascii_case(library))
    }

    /// Whether it has a file at this place.
    pub fn has(&self, path: &str) -> bool {
        self.entries.contains_key(path)
    }

    /// Names the main program. [`Self::follow_imports`] then puts Windows libraries where it finds
    /// them.
    pub fn set_engine(&mut self, path: &str) {
        self.claims.engine = Some(path.to_owned());
    }

    /// Adds a library that is loaded at run time, by its file's name or a short one such as
    /// `rocblas`.
    pub fn add_library(&mut self, name: &str) -> Result<()> {
        let own = self
            .entries
            .values()
            .filter(|entry| entry.item.binary.is_some())
            .map(|entry| &entry.item.path);
        let shortest = own.filter(|path| is_called(path, name)).min_by_key(|path| path.len());
        let place = match shortest.cloned() {
            Some(place) => Some(place),
            None => self.fetch(name, &[])?,
        };
        let Some(place) = place else {
            return Err(Error::LibraryNotFound {
                name: name.to_owned(),
                platform: self.platform,
                folders: self.folders.clone(),
            });
        };
        self.opened_by_name.push(place);
        Ok(())
    }

    /// Reports the code and data that the libraries added so far lack for the package's archs.
    pub fn check_libraries(&self) -> Vec<Finding> {
        let items = self.entries.values().map(|entry| entry.item.clone()).collect();
        let mut claims = self.claims.clone();
        claims.opened = self.opened_by_name.clone();
        audit::check_libraries(items, &claims, self.catalog)
    }
}
