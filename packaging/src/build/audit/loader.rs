//! Where each system's loader would find an import, if the package were all there is.

use std::collections::{HashMap, HashSet, VecDeque};

use fatship_gpu::Os;

use crate::build::binary::Binary;
use crate::build::item::Item;
use crate::build::libraries::file_name;
use crate::build::paths::{self, parent, search_folder};

/// More links in a row than this is a loop.
const MAX_LINKS: usize = 16;

pub struct Loader<'a> {
    by_path: HashMap<&'a str, &'a Item>,
    by_lower_path: HashMap<String, &'a Item>,
    programs: Vec<(&'a Item, &'a Binary)>,
    /// The package's folders that are on Windows' `PATH`.
    library_path: &'a [String],
    /// What the programs have loaded before any plug-in, which a plug-in then finds by name.
    loaded: HashMap<&'a str, &'a Item>,
    /// By file and import, whether each program that loads the file finds the import.
    at_start: Resolved<'a>,
    /// The same for each plug-in that loads the file.
    with_plug_in: Resolved<'a>,
}

type Resolved<'a> = HashMap<(&'a str, &'a str), bool>;

impl<'a> Loader<'a> {
    pub fn new(items: &'a [Item], library_path: &'a [String]) -> Self {
        let mut loader = Self {
            by_path: items.iter().map(|item| (&*item.path, item)).collect(),
            by_lower_path: items.iter().map(|item| (item.path.to_lowercase(), item)).collect(),
            programs: Item::binaries(items).filter(|(_, binary)| binary.is_program).collect(),
            library_path,
            loaded: HashMap::new(),
            at_start: HashMap::new(),
            with_plug_in: HashMap::new(),
        };
        let (mut at_start, mut with_plug_in) = (Resolved::new(), Resolved::new());
        let linux = || Item::binaries(items).filter(|(_, binary)| binary.os == Os::Linux);
        for (item, binary) in linux().filter(|(_, binary)| binary.is_program) {
            let loaded = loader.start(item, binary, &mut at_start);
            loader.loaded.extend(loaded);
        }
        let imported: HashSet<&str> =
            linux().flat_map(|(_, binary)| &binary.imports).map(String::as_str).collect();
        for (item, binary) in linux() {
            if !binary.is_program && !imported.contains(file_name(&item.path)) {
                loader.start(item, binary, &mut with_plug_in);
            }
        }
        Self { at_start, with_plug_in, ..loader }
    }

    /// Follows one Linux program or plug-in as its loader does: breadth first, each name once, and
    /// with the `RPATH` of every file on the way to a library that has no `RUNPATH`.
    ///
    /// Gives the libraries that it loads, by name.
    fn start(
        &self,
        program: &'a Item,
        binary: &'a Binary,
        resolved: &mut Resolved<'a>,
    ) -> HashMap<&'a str, &'a Item> {
        let mut queue = VecDeque::from([(program, binary, Vec::new())]);
        let mut loaded: HashMap<&str, &Item> = HashMap::new();
        while let Some((item, binary, inherited)) = queue.pop_front() {
            let own: Vec<String> = binary
                .search
                .iter()
                .filter_map(|folder| search_folder(&item.path, folder))
                .collect();
            let (search, handed_on) = match binary.runpath {
                true => (own, inherited),
                false => ([own.clone(), inherited.clone()].concat(), [own, inherited].concat()),
            };
            for import in binary.imports.iter().filter(|import| !import.contains('/')) {
                let found = search.iter().find_map(|dir| self.file(&paths::join(dir, import)?));
                if let Some(found) = found.filter(|_| !loaded.contains_key(import.as_str())) {
                    loaded.insert(import, found);
                    queue.extend(
                        found.binary.as_ref().map(|binary| (found, binary, handed_on.clone())),
                    );
                }
                *resolved.entry((&item.path, import)).or_insert(true) &=
                    loaded.contains_key(import.as_str());
            }
        }
        loaded
    }

    /// Whether an import is found, by every program that needs it to start.
    pub fn loads(&self, item: &Item, binary: &Binary, import: &str) -> bool {
        let key = (item.path.as_str(), import);
        if let Some(found) = self.at_start.get(&key) {
            return *found;
        }
        self.with_plug_in.get(&key) == Some(&true) || self.find(item, binary, import).is_some()
    }

    /// The file at a path, through any links.
    pub fn file(&self, path: &str) -> Option<&'a Item> {
        let follow = |item: &&'a Item| {
            self.by_path.get(&*paths::join(parent(&item.path), item.link.as_ref()?)?).copied()
        };
        std::iter::successors(self.by_path.get(path).copied(), follow)
            .take(MAX_LINKS)
            .find(|item| item.link.is_none())
    }

    fn find(&self, item: &Item, binary: &Binary, import: &str) -> Option<&'a Item> {
        let within = |dir: &str, name: &str| self.file(&paths::join(dir, name)?);
        let programs = || {
            self.programs
                .iter()
                .filter(|(_, program)| program.os == binary.os && !binary.is_program)
        };
        let folders = |(item, binary): (&Item, &Binary)| -> Vec<String> {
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
            (Os::Linux, None) => searched(import)
                .or_else(|| self.loaded.get(import).copied().filter(|_| !binary.is_program)),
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
