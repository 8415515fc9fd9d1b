//! Helps a library that may not be changed to find its own imports, by changing the file that loads
//! it.
//!
//! A library without a `RUNPATH` also searches the `RPATH` of the files that loaded it. A library
//! with a `RUNPATH` searches only there, but accepts a library that is already loaded.

use super::{Bundle, BundledFile};
use crate::build::binary::Binary;
use crate::build::libraries::plug_ins;
use crate::build::paths::{join, search_folder};
use crate::library_name::{file_name, is_called};

/// What a file must do for the unchanged libraries that it loads.
#[derive(Default)]
pub struct LoadingHelp<'a> {
    /// The libraries that its `RPATH` must lead to.
    pub libraries: Vec<&'a String>,
    /// The names of those among them that it must import itself.
    pub imports: Vec<String>,
}

impl Bundle<'_> {
    pub(super) fn loading_help_from(&self, binary: &Binary) -> LoadingHelp<'_> {
        let mut loaded: Vec<&BundledFile> =
            binary.imports.iter().filter_map(|import| self.provider(import)).collect();
        // Whichever file opens a library by name, the program is at the start of that chain of
        // loads.
        if binary.is_program && !binary.imports.is_empty() {
            loaded.extend(self.opened_by_name.iter().filter_map(|path| self.entries.get(path)));
        }
        let mut help = LoadingHelp::default();
        let mut next = 0;
        while let Some(&entry) = loaded.get(next) {
            next += 1;
            let Some(library) = &entry.item.binary else { continue };
            if !entry.item.is_unchangeable() {
                continue;
            }
            for needed in self.needed_by(&entry.item.path, library) {
                let path = &needed.item.path;
                let name = file_name(&needed.item.path);
                if !loaded.iter().any(|known| known.item.path == *path) {
                    loaded.push(needed);
                }
                if self.leads_to(&entry.item.path, &library.search, name) {
                    continue;
                }
                help.libraries.push(path);
                let mut imports = binary.imports.iter().chain(&help.imports);
                if library.runpath && !imports.any(|import| import == name) {
                    help.imports.push(name.to_owned());
                }
            }
        }
        help
    }

    /// The libraries of the bundle that one imports, or is known to open by name.
    fn needed_by(&self, path: &str, library: &Binary) -> Vec<&BundledFile> {
        let imported = library.imports.iter().filter_map(|import| self.provider(import));
        let is_plug_in = |named: &&String| plug_ins(path).iter().any(|name| is_called(named, name));
        let opened =
            self.opened_by_name.iter().filter(is_plug_in).filter_map(|path| self.entries.get(path));
        imported.chain(opened).collect()
    }

    /// Whether the search folders of the file at `path` lead to a library with this file name.
    pub(super) fn leads_to(&self, path: &str, folders: &[String], name: &str) -> bool {
        let mut dirs = folders.iter().filter_map(|folder| search_folder(path, folder));
        dirs.any(|dir| join(&dir, name).is_some_and(|place| self.has(&place)))
    }
}
