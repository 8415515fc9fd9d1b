//! Decides which files of the builder go into a package, and where: the engine's folder, the
//! libraries that it needs, theirs in turn, and the data for the package's archs.

mod install;
pub(super) mod search;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use fatship_gpu::{Arch, Catalog, Os, Platform, join};

use super::arch_data::{self, archs_in, is_arch_data, is_data_of, serves};
use super::audit::{self, Claims, Finding};
use super::item::Item;
use super::libraries::{
    file_name, has_arch_data, is_called, is_hip_runtime, is_provided, plug_ins, short_name,
};
use super::paths::{self, parent};
use crate::{Error, Floors, HipRuntime, Result};

struct Entry {
    from: PathBuf,
    item: Item,
    /// Whether it is someone else's library, fetched for an import or by name.
    fetched: bool,
    /// Whether its imports and data have been looked for.
    followed: bool,
}

/// The files that are to go into one package.
pub struct Bundle<'a> {
    catalog: &'a Catalog,
    platform: Platform,
    claims: Claims,
    devices: Vec<Arch>,
    folders: Vec<PathBuf>,
    entries: BTreeMap<String, Entry>,
    /// The libraries that were asked for by name, which a program loads at run time.
    named: Vec<String>,
}

impl<'a> Bundle<'a> {
    /// An empty bundle that looks for libraries in these folders, and in their `lib`, `bin` and the like.
    pub fn new(
        platform: Platform,
        claims: Claims,
        roots: &[PathBuf],
        catalog: &'a Catalog,
    ) -> Self {
        let (devices, folders) =
            (arch_data::devices(&claims.archs, catalog), search::folders(roots, platform));
        Self {
            catalog,
            platform,
            claims,
            devices,
            folders,
            entries: BTreeMap::new(),
            named: Vec::new(),
        }
    }

    /// Adds a file, or every file under a folder. Libraries' data for other archs is left out;
    /// with `trim`, so is any file whose path names another arch. Gives the number added.
    pub fn add(&mut self, path: &str, from: &Path, trim: bool) -> Result<usize> {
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
            // Outside a library's data, a name that only looks like an arch is no reason to leave a file out.
            let named: Vec<Arch> = archs_in(&place)
                .filter(|arch| is_arch_data(&place) || self.catalog.info(arch).is_some())
                .collect();
            let serving =
                |arch: &Arch| self.devices.iter().any(|device| serves(arch, device, self.catalog));
            if (trim || is_arch_data(&place)) && !named.is_empty() && !named.iter().any(serving) {
                continue;
            }
            if let Some(other) = self.entries.get(&place).filter(|other| other.from != file) {
                let problem = format!(
                    "both {} and {} would go to {place}",
                    other.from.display(),
                    file.display()
                );
                return Err(Error::Bundle {
                    problem,
                    fix: "leave one out, or give it another place".into(),
                });
            }
            let item = Item::of_file(&place, &file, self.catalog)?;
            self.entries.insert(place, Entry { from: file, item, fetched: false, followed: false });
            added += 1;
        }
        Ok(added)
    }

    /// The links under a folder that was [added](Self::add) which lead out of it, and their targets.
    /// What they lead to is copied like any other file, which the folder's owner may not expect.
    pub fn links_out_of(&self, dir: &Path) -> BTreeMap<PathBuf, PathBuf> {
        let Ok(root) = dir.canonicalize() else { return BTreeMap::new() };
        let leaving = |path: &Path| {
            let target = path.canonicalize().ok().filter(|target| !target.starts_with(&root))?;
            Some((path.to_owned(), target))
        };
        // For a file in a linked folder, the link is the outermost part of its path that leaves.
        let link = |entry: &Entry| {
            entry
                .from
                .ancestors()
                .take_while(|path| path.starts_with(dir))
                .map_while(leaving)
                .last()
        };
        self.entries.values().filter(|entry| !entry.fetched).filter_map(link).collect()
    }

    /// The programs among its files.
    pub fn programs(&self) -> Vec<&str> {
        let programs = self
            .entries
            .values()
            .filter(|entry| entry.item.binary.as_ref().is_some_and(|binary| binary.is_program));
        programs.map(|entry| entry.item.path.as_str()).collect()
    }

    /// The highest needs among its files.
    pub fn needs(&self) -> Floors {
        let mut highest = Floors::default();
        for binary in self.entries.values().filter_map(|entry| entry.item.binary.as_ref()) {
            highest.raise(binary.needs.clone());
        }
        highest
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

    /// Names the main program, beside which Windows libraries go.
    pub fn set_engine(&mut self, path: &str) {
        self.claims.engine = Some(path.to_owned());
    }

    /// Adds a library that is loaded at run time, by its file's name or a short one such as `rocblas`.
    pub fn add_library(&mut self, name: &str) -> Result<()> {
        let own = self
            .entries
            .values()
            .filter(|entry| entry.item.binary.is_some())
            .map(|entry| &entry.item.path);
        let place =
            match own.filter(|path| is_called(path, name)).min_by_key(|path| path.len()).cloned() {
                Some(place) => Some(place),
                None => self.fetch(name, &[])?,
            };
        self.named.push(place.ok_or_else(|| Error::Bundle {
            problem: match self.folders.as_slice() {
                [] => {
                    format!("there is no {} library `{name}`, and no SDK to look in", self.platform)
                }
                folders => format!(
                    "there is no {} library `{name}` in {}",
                    self.platform,
                    join(folders.iter().map(|f| f.display()))
                ),
            },
            fix: "correct the name, or add its folder to `search`".into(),
        })?);
        Ok(())
    }

    /// Adds what the files import, what that imports, and each library's data.
    ///
    /// An import that is nowhere to be found is left for the audit to report.
    pub fn follow_imports(&mut self) -> Result<()> {
        if self.claims.policy.hip_runtime == Some(HipRuntime::Bundled) {
            self.add_library("amdhip64")?;
            // The runtime may load its compiler library by name, without importing it.
            self.add_library("amd_comgr").or_else(|error| {
                if let Error::Bundle { .. } = error { Ok(()) } else { Err(error) }
            })?;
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
                return Ok(());
            }
            for (from, item) in pending {
                self.follow(&from, &item)?;
                self.add_plug_ins_of(&from, &item)?;
                self.add_data_of(&from, &item)?;
            }
        }
    }

    /// What the libraries so far lack for the package's archs.
    pub fn check_libraries(&self) -> Vec<Finding> {
        audit::check_libraries(
            self.entries.values().map(|entry| entry.item.clone()).collect(),
            &self.claims,
            self.catalog,
        )
    }

    fn follow(&mut self, from: &Path, item: &Item) -> Result<()> {
        let os = self.platform.os();
        let Some(binary) =
            item.binary.as_ref().filter(|b| b.platform == Some(self.platform) && os != Os::Macos)
        else {
            return Ok(());
        };
        // First where the binary itself would look on the builder.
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
    fn provider(&self, import: &str) -> Option<&Entry> {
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

    /// Looks for a library on the builder, adds it, and gives its place.
    fn fetch(&mut self, name: &str, first: &[PathBuf]) -> Result<Option<String>> {
        let os = self.platform.os();
        // A compiler's own run-time libraries, such as libgomp, are in the system's folders.
        let system = (os == Os::Linux && Platform::host() == Some(self.platform))
            .then(|| search::folders(&["/usr".into()], self.platform));
        let folders = first.iter().chain(&self.folders).chain(system.iter().flatten());
        for from in
            folders.flat_map(|folder| search::candidates(folder, name, os)).collect::<Vec<_>>()
        {
            let mut item = Item::of_file("", &from, self.catalog)?;
            let Some(binary) =
                item.binary.as_ref().filter(|binary| binary.platform == Some(self.platform))
            else {
                continue;
            };
            let found = from.file_name().unwrap_or_default().to_string_lossy();
            let file = binary
                .soname
                .as_deref()
                .filter(|soname| found != name && !soname.contains('/'))
                .unwrap_or(&found);
            let dir = if os == Os::Windows {
                self.claims.engine.as_deref().map_or("", parent)
            } else {
                "lib"
            };
            item.path = paths::join(dir, file).unwrap_or_default();
            let place = item.path.clone();
            self.entries.entry(place.clone()).or_insert(Entry {
                from: from.clone(),
                item,
                fetched: true,
                followed: false,
            });
            return Ok(Some(place));
        }
        Ok(None)
    }

    /// Adds the plug-ins of a library that was fetched, unless the package has chosen among them.
    fn add_plug_ins_of(&mut self, from: &Path, item: &Item) -> Result<()> {
        let names = plug_ins(&item.path);
        let has = |name: &&str| self.entries.keys().any(|path| is_called(path, name));
        if names.iter().any(has) || !self.entries.get(&item.path).is_some_and(|e| e.fetched) {
            return Ok(());
        }
        for name in names {
            let place = self.fetch(name, &[from.with_file_name("")])?;
            self.named.extend(place);
        }
        Ok(())
    }

    /// Adds a library's data folder and kpack archives, at the same place from it as on the builder.
    fn add_data_of(&mut self, from: &Path, item: &Item) -> Result<()> {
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

    /// The names of a library that nothing would ask for, such as `libx.so` and `libx.so.1.2` beside
    /// `libx.so.1`. A package holds no links, so each would be another copy.
    fn needless_aliases(&self) -> HashSet<&str> {
        let binaries =
            || self.entries.values().filter_map(|entry| Some((entry, entry.item.binary.as_ref()?)));
        let imported: HashSet<&str> = binaries()
            .flat_map(|(_, binary)| &binary.imports)
            .map(|import| file_name(import))
            .collect();
        let mut names: HashMap<PathBuf, Vec<(&str, bool)>> = HashMap::new();
        for (entry, binary) in binaries().filter(|(_, binary)| !binary.is_program) {
            let (path, name) = (&entry.item.path, file_name(&entry.item.path));
            // A library that nothing imports is a plug-in, which may be opened by its bare name.
            let plug_in = binary.soname.as_deref().is_none_or(|soname| !imported.contains(soname));
            let asked = imported.contains(name)
                || (plug_in && name.ends_with(".so"))
                || binary.soname.as_deref() == Some(name)
                || self.named.contains(path);
            names
                .entry(entry.from.canonicalize().unwrap_or_else(|_| entry.from.clone()))
                .or_default()
                .push((path, asked));
        }
        let groups = names.into_values().filter(|group| group.iter().any(|(_, asked)| *asked));
        groups.flatten().filter(|(_, asked)| !asked).map(|(path, _)| path).collect()
    }
}
