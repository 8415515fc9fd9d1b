//! Simulates each system's loader, to see where it would find an import inside the package.

use std::collections::{HashMap, HashSet, VecDeque};

use fatship_gpu::Os;

use crate::build::binary::Binary;
use crate::build::libraries::file_name;
use crate::build::package_file::PackageFile;
use crate::build::paths::{self, parent, search_folder};

/// A longer chain of links than this is taken to be a loop.
const MAX_LINKS: usize = 16;

pub struct Loader<'a> {
    by_path: HashMap<&'a str, &'a PackageFile>,
    by_lower_path: HashMap<String, &'a PackageFile>,
    programs: Vec<(&'a PackageFile, &'a Binary)>,
    /// The package's folders that are on Windows' `PATH`.
    library_path: &'a [String],
    /// The libraries that the programs load at their start. A plug-in then finds these by name.
    loaded: HashMap<&'a str, &'a PackageFile>,
    /// By file and import, whether each program that loads the file finds the import.
    at_start: Resolved<'a>,
    /// By file and import, whether each plug-in that loads the file finds the import.
    with_plug_in: Resolved<'a>,
}

type Resolved<'a> = HashMap<(&'a str, &'a str), bool>;

impl<'a> Loader<'a> {
    pub fn new(items: &'a [PackageFile], library_path: &'a [String]) -> Self {
        let mut loader = Self {
            by_path: items.iter().map(|item| (&*item.path, item)).collect(),
            by_lower_path: items.iter().map(|item| (item.path.to_lowercase(), item)).collect(),
            programs: PackageFile::binaries(items)
                .filter(|(_, binary)| binary.is_program)
                .collect(),
            library_path,
            loaded: HashMap::new(),
            at_start: HashMap::new(),
            with_plug_in: HashMap::new(),
        };
        let mut at_start = Resolved::new();
        let mut with_plug_in = Resolved::new();
        let linux = || PackageFile::binaries(items).filter(|(_, binary)| binary.os == Os::Linux);
        for (item, binary) in linux().filter(|(_, binary)| binary.is_program) {
            let loaded = loader.simulate_start(item, binary, &mut at_start);
            loader.loaded.extend(loaded);
        }
        let imported: HashSet<&str> =
            linux().flat_map(|(_, binary)| &binary.imports).map(String::as_str).collect();
        for (item, binary) in linux() {
            if !binary.is_program && !imported.contains(file_name(&item.path)) {
                loader.simulate_start(item, binary, &mut with_plug_in);
            }
        }
        Self { at_start, with_plug_in, ..loader }
    }

    /// Follows one Linux program or plug-in as its loader does: breadth first, each name once, and
    /// with the `RPATH` of every file on the way to a library that has no `RUNPATH`.
    ///
    /// Returns the libraries that it loads, by name.
    fn simulate_start(
        &self,
        program: &'a PackageFile,
        binary: &'a Binary,
        resolved: &mut Resolved<'a>,
    ) -> HashMap<&'a str, &'a PackageFile> {
        let mut queue = VecDeque::from([(program, binary, Vec::new())]);
        let mut loaded: HashMap<&str, &PackageFile> = HashMap::new();
        while let Some((item, binary, inherited)) = queue.pop_front() {
            let own: Vec<String> = binary
                .search
                .iter()
                .filter_map(|folder| search_folder(&item.path, folder))
                .collect();
            let (search, passed_on) = match binary.runpath {
                true => (own, inherited),
                false => ([own.clone(), inherited.clone()].concat(), [own, inherited].concat()),
            };
            for import in binary.imports.iter().filter(|import| !import.contains('/')) {
                let found = search.iter().find_map(|dir| self.file(&paths::join(dir, import)?));
                if let Some(found) = found
                    && !loaded.contains_key(import.as_str())
                {
                    loaded.insert(import, found);
                    if let Some(library) = &found.binary {
                        queue.push_back((found, library, passed_on.clone()));
                    }
                }
                let is_found = loaded.contains_key(import.as_str());
                let always_found = resolved.entry((&item.path, import)).or_insert(true);
                *always_found &= is_found;
            }
        }
        loaded
    }

    /// Whether an import is found, by every program that needs it to start.
    pub fn loads(&self, item: &PackageFile, binary: &Binary, import: &str) -> bool {
        let key = (item.path.as_str(), import);
        if let Some(found) = self.at_start.get(&key) {
            return *found;
        }
        self.with_plug_in.get(&key) == Some(&true) || self.find(item, binary, import).is_some()
    }

    /// The file at a path, through any links.
    pub fn file(&self, path: &str) -> Option<&'a PackageFile> {
        let mut item = *self.by_path.get(path)?;
        for _ in 0..MAX_LINKS {
            let Some(target) = &item.link else { return Some(item) };
            let target = paths::join(parent(&item.path), target)?;
            item = self.by_path.get(target.as_str())?;
        }
        None
    }

    fn find(&self, item: &PackageFile, binary: &Binary, import: &str) -> Option<&'a PackageFile> {
        let within = |dir: &str, name: &str| self.file(&paths::join(dir, name)?);
        let programs = || {
            self.programs
                .iter()
                .filter(|(_, program)| program.os == binary.os && !binary.is_program)
        };
        let folders = |(item, binary): (&PackageFile, &Binary)| -> Vec<String> {
            binary.search.iter().filter_map(|folder| search_folder(&item.path, folder)).collect()
        };
        let searched = |name: &str| {
            let inherited =
                programs().filter(|(_, program)| !program.runpath && !binary.runpath).copied();
            [(item, binary)]
                .into_iter()
                .chain(inherited)
                .flat_map(folders)
                .find_map(|dir| within(&dir, name))
        };
        let mut program_dirs = programs().map(|(program, _)| parent(&program.path));
        match (binary.os, paths::after_origin(import)) {
            (Os::Windows, _) => {
                let on_path = self.library_path.iter().map(String::as_str);
                program_dirs.chain([parent(&item.path)]).chain(on_path).find_map(|dir| {
                    self.by_lower_path.get(&paths::join(dir, import)?.to_lowercase()).copied()
                })
            }
            (_, Some(rest)) if import.starts_with("@executable_path") && !binary.is_program => {
                program_dirs.find_map(|dir| within(dir, rest))
            }
            (_, Some(rest)) => within(parent(&item.path), rest),
            (Os::Macos, None) => searched(import.strip_prefix("@rpath/")?),
            (Os::Linux, None) if import.contains('/') => None,
            (Os::Linux, None) if binary.is_program => searched(import),
            (Os::Linux, None) => searched(import).or_else(|| self.loaded.get(import).copied()),
        }
    }

    /// A file with the import's name, wherever it is.
    pub fn anywhere(&self, import: &str) -> Option<&'a str> {
        self.by_path
            .keys()
            .copied()
            .filter(|path| file_name(path).eq_ignore_ascii_case(file_name(import)))
            .min()
    }
}
