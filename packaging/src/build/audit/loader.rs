//! Where each system's loader would find an import, if the package were all there is.

use std::collections::{HashMap, HashSet};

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
    /// What the programs have loaded before any plug-in, which a plug-in then finds by name.
    loaded: HashMap<&'a str, &'a Item>,
}

impl<'a> Loader<'a> {
    pub fn new(items: &'a [Item]) -> Self {
        let mut loader = Self {
            by_path: items.iter().map(|item| (&*item.path, item)).collect(),
            by_lower_path: items.iter().map(|item| (item.path.to_lowercase(), item)).collect(),
            programs: Item::binaries(items).filter(|(_, binary)| binary.is_program).collect(),
            loaded: HashMap::new(),
        };
        // The loader goes breadth first, and looks for each name once.
        let mut queue: std::collections::VecDeque<_> = loader.programs.iter().copied().collect();
        let mut seen = HashSet::new();
        while let Some((item, binary)) = queue.pop_front() {
            for import in &binary.imports {
                if let Some(found) =
                    loader.find(item, binary, import).filter(|_| seen.insert(import))
                {
                    loader.loaded.insert(import, found);
                    queue.extend(found.binary.as_ref().map(|binary| (found, binary)));
                }
            }
        }
        loader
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

    pub fn find(&self, item: &Item, binary: &Binary, import: &str) -> Option<&'a Item> {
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
            (Os::Windows, _) => program_dirs.chain([parent(&item.path)]).find_map(|dir| {
                self.by_lower_path.get(&paths::join(dir, import)?.to_lowercase()).copied()
            }),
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
