//! Simulates each system's loader, to see where it would find an import inside the package.
//!
//! It starts each program, and then opens each plug-in, which is a library that nothing imports.

use std::collections::{HashMap, HashSet, VecDeque};

use fatship_gpu::Os;

use super::tree::{Lookup, Tree};
use crate::build::binary::Binary;
use crate::build::package_file::PackageFile;
use crate::build::paths::{after_origin, parent};
use crate::build::system_libraries::is_system_library;
use crate::library_name::file_name;

/// At most this many folders are searched for one import.
const MAX_FOLDERS: usize = 256;

pub struct Loader<'a> {
    pub tree: Tree<'a>,
    /// Each program and plug-in, with the libraries that it loads.
    pub loads: Vec<Load<'a>>,
    /// The package's folders that are on Windows' `PATH`.
    library_path: &'a [String],
    /// What the programs pass on to a plug-in.
    host: Host<'a>,
    /// What each file finds for each import. If one way of loading the file finds nothing, that
    /// counts.
    providers: HashMap<(&'a str, &'a str), Lookup<'a>>,
    loaded: HashSet<&'a str>,
    loaded_at_start: HashSet<&'a str>,
    /// Whether Python opens the plug-ins, and not one of the package's programs.
    is_wheel: bool,
}

/// A program or plug-in, and the package's libraries that are loaded with it.
pub struct Load<'a> {
    pub root: &'a PackageFile,
    /// The root, and then the libraries.
    pub files: Vec<&'a PackageFile>,
    /// Those of them that a plug-in brings into a process which is running already.
    pub opened: Vec<&'a PackageFile>,
}

/// The process that a file is loaded into.
#[derive(Default)]
struct Host<'a> {
    program_folders: Vec<String>,
    /// The folders that the program tells the loader to search for every library.
    search: Vec<String>,
    libraries: Libraries<'a>,
}

/// The libraries that are loaded already, which are found by their names alone. One that came from
/// the system is [`Lookup::Nothing`].
type Libraries<'a> = HashMap<&'a str, Lookup<'a>>;

/// A file whose imports are still to be looked for.
struct Pending<'a> {
    item: &'a PackageFile,
    /// What `$ORIGIN` means for it.
    origin: String,
    /// The search folders of the files on the way to it.
    inherited: Vec<String>,
}

impl<'a> Loader<'a> {
    pub fn new(items: &'a [PackageFile], library_path: &'a [String], is_wheel: bool) -> Self {
        let mut loader = Self {
            tree: Tree::new(items, is_wheel),
            loads: Vec::new(),
            library_path,
            host: Host::default(),
            providers: HashMap::new(),
            loaded: HashSet::new(),
            loaded_at_start: HashSet::new(),
            is_wheel,
        };
        loader.start_programs(items);
        loader.loaded_at_start = loader.loaded.clone();
        loader.open_libraries(items);
        loader
    }

    /// What the loader finds for an import.
    pub fn provider(&self, item: &PackageFile, import: &str) -> Lookup<'a> {
        self.providers.get(&(item.path.as_str(), import)).copied().unwrap_or(Lookup::Nothing)
    }

    /// The library of the package that the loader finds for an import.
    pub fn library(
        &self,
        item: &PackageFile,
        import: &str,
    ) -> Option<(&'a PackageFile, &'a Binary)> {
        let Lookup::File(library) = self.provider(item, import) else { return None };
        Some((library, library.binary.as_ref()?))
    }

    /// Whether it is a program, or a library that some program cannot start without.
    pub fn is_loaded_at_start(&self, item: &PackageFile) -> bool {
        self.loaded_at_start.contains(item.path.as_str())
    }

    fn start_programs(&mut self, items: &'a [PackageFile]) {
        let mut all = Host::default();
        for (item, binary) in PackageFile::binaries(items).filter(|(_, binary)| binary.is_program) {
            let folder = self.tree.folder(item);
            self.host = Host { program_folders: vec![folder.clone()], ..Host::default() };
            all.libraries.extend(self.load(item, Vec::new()));
            if !binary.runpath {
                all.search = joined(all.search, &self.own_folders(binary, &folder));
            }
            all.program_folders = joined(all.program_folders, &[folder]);
        }
        self.host = if self.is_wheel { Host::default() } else { all };
    }

    /// Opens the plug-ins, and then each library that is imported but was not found.
    fn open_libraries(&mut self, items: &'a [PackageFile]) {
        let imports = PackageFile::binaries(items).flat_map(|(_, binary)| &binary.imports);
        let imported: HashSet<String> =
            imports.map(|name| file_name(name).to_lowercase()).collect();
        let mut libraries: Vec<_> = PackageFile::binaries(items).collect();
        libraries.sort_by_cached_key(|(item, binary)| {
            let mut names = [&item.path].into_iter().chain(&binary.soname);
            names.any(|name| imported.contains(&file_name(name).to_lowercase()))
        });
        for (item, binary) in libraries {
            if self.loaded.contains(item.path.as_str()) {
                continue;
            }
            let mut inherited = self.host.search.clone();
            // Whoever links to such a library has an rpath to its folder, and passes that on.
            let is_linked_by_rpath =
                binary.soname.as_ref().is_some_and(|name| name.starts_with("@rpath/"));
            if is_linked_by_rpath && item.path.ends_with(".dylib") {
                inherited.push(self.tree.folder(item));
            }
            self.load(item, inherited);
        }
    }

    /// Follows the imports from one file as a loader does: breadth first, and each name once.
    ///
    /// Returns the libraries that it loads, by name.
    fn load(&mut self, root: &'a PackageFile, inherited: Vec<String>) -> Libraries<'a> {
        let mut queue =
            VecDeque::from([Pending { item: root, origin: self.tree.folder(root), inherited }]);
        let mut by_name = HashMap::new();
        let mut seen = HashSet::from([root.path.as_str()]);
        let mut files = vec![root];
        let mut opened = Vec::new();
        while let Some(Pending { item, origin, inherited }) = queue.pop_front() {
            let Some(binary) = &item.binary else { continue };
            self.loaded.insert(&item.path);
            if root.is_library() {
                opened.push(item);
            }
            if let Some(soname) = &binary.soname {
                by_name.entry(soname.as_str()).or_insert(Lookup::File(item));
            }
            let (search, passed_on) = self.folders(binary, &origin, inherited);
            for import in binary.imports.iter().map(String::as_str) {
                let known = by_name.get(import).or(self.host.libraries.get(import));
                let (found, folder) = match known {
                    Some(known) => (*known, None),
                    None => self.find(binary, import, &origin, &search),
                };
                self.record(item, import, found);
                if binary.os == Os::Linux && is_system_library(import, Os::Linux) {
                    by_name.insert(import, found);
                }
                let Lookup::File(library) = found else { continue };
                if !binary.requires(import) {
                    continue;
                }
                if after_origin(import).is_none() {
                    by_name.insert(import, found);
                }
                if !seen.insert(&library.path) {
                    continue;
                }
                files.push(library);
                if let Some(folder) = folder {
                    // glibc takes the folder in which it opened a library, even through a link.
                    let origin =
                        if binary.os == Os::Linux { folder } else { self.tree.folder(library) };
                    queue.push_back(Pending {
                        item: library,
                        origin,
                        inherited: passed_on.clone(),
                    });
                }
            }
        }
        self.loads.push(Load { root, files, opened });
        by_name
    }

    fn record(&mut self, item: &'a PackageFile, import: &'a str, found: Lookup<'a>) {
        let recorded = self.providers.entry((&item.path, import)).or_insert(found);
        if !matches!(found, Lookup::File(_)) {
            *recorded = found;
        }
    }

    /// The folders in which a file's imports are looked for, and those that its libraries inherit.
    fn folders(
        &self,
        binary: &Binary,
        origin: &str,
        inherited: Vec<String>,
    ) -> (Vec<String>, Vec<String>) {
        if binary.os == Os::Windows {
            let near = joined(self.host.program_folders.clone(), &[origin.to_owned()]);
            return (joined(near, self.library_path), Vec::new());
        }
        let own = self.own_folders(binary, origin);
        if binary.runpath {
            return (own, inherited);
        }
        let all = joined(own, &inherited);
        (all.clone(), all)
    }

    /// The file's own search folders that are in the package.
    fn own_folders(&self, binary: &Binary, origin: &str) -> Vec<String> {
        let folders = binary.search.iter().flat_map(|folder| self.expand(folder, origin));
        folders.filter_map(|folder| self.tree.resolve(&folder)).take(MAX_FOLDERS).collect()
    }

    /// The places that a path from `$ORIGIN` or its like can mean. Any other path means none.
    fn expand(&self, path: &str, origin: &str) -> Vec<String> {
        let Some(rest) = after_origin(path) else { return Vec::new() };
        let programs = &self.host.program_folders;
        if path.starts_with("@executable_path") && (self.is_wheel || !programs.is_empty()) {
            return programs.iter().map(|folder| format!("{folder}/{rest}")).collect();
        }
        vec![format!("{origin}/{rest}")]
    }

    /// Looks for an import. If it is found, the folder in which it was opened is returned too.
    fn find(
        &self,
        binary: &Binary,
        import: &str,
        origin: &str,
        search: &[String],
    ) -> (Lookup<'a>, Option<String>) {
        let name = match binary.os {
            Os::Macos => import.strip_prefix("@rpath/"),
            _ => Some(import).filter(|import| !import.contains('/')),
        };
        let places: Vec<(String, &str)> = match name {
            Some(name) => search.iter().map(|folder| (folder.clone(), name)).collect(),
            None => {
                let places = self.expand(import, origin);
                let folders = places.iter().filter_map(|place| self.tree.resolve(parent(place)));
                folders.map(|folder| (folder, file_name(import))).collect()
            }
        };
        let mut closest = Lookup::Nothing;
        for (folder, name) in places {
            let found = match binary.os {
                Os::Windows => self.tree.lookup_in_any_case(&folder, name),
                _ => self.tree.lookup_in(&folder, name),
            };
            match found {
                Lookup::File(_) => return (found, Some(folder)),
                Lookup::BrokenLink(_) => closest = found,
                Lookup::Nothing => {}
            }
        }
        (closest, None)
    }
}

/// `first`, and then those of `more` that it lacks.
fn joined(mut first: Vec<String>, more: &[String]) -> Vec<String> {
    for folder in more {
        if first.len() < MAX_FOLDERS && !first.contains(folder) {
            first.push(folder.clone());
        }
    }
    first
}
