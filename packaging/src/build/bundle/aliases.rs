//! Finds the aliases of a library that a package does not need.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::Bundle;
use crate::library_name::file_name;

impl Bundle<'_> {
    /// The names of a library that nothing would ask for, such as `libx.so` and `libx.so.1.2`
    /// beside `libx.so.1`. A package holds no links, so each would be another copy.
    pub(super) fn unused_aliases(&self) -> HashSet<&str> {
        let binaries =
            || self.entries.values().filter_map(|entry| Some((entry, entry.item.binary.as_ref()?)));
        let imported: HashSet<&str> = binaries()
            .flat_map(|(_, binary)| &binary.imports)
            .map(|import| file_name(import))
            .collect();
        // For each real file, its paths in the package and whether each of them is needed.
        let mut names: HashMap<PathBuf, Vec<(&str, bool)>> = HashMap::new();
        for (entry, binary) in binaries().filter(|(_, binary)| !binary.is_program) {
            let path = &entry.item.path;
            let name = file_name(&entry.item.path);
            // A library that nothing imports is a plug-in, which may be opened by its bare name.
            let plug_in = binary.soname.as_deref().is_none_or(|soname| !imported.contains(soname));
            let is_needed = imported.contains(name)
                || (plug_in && name.ends_with(".so"))
                || binary.soname.as_deref() == Some(name)
                || self.opened_by_name.contains(path);
            let real_file = entry.from.canonicalize().unwrap_or_else(|_| entry.from.clone());
            names.entry(real_file).or_default().push((path, is_needed));
        }
        let groups =
            names.into_values().filter(|group| group.iter().any(|(_, is_needed)| *is_needed));
        groups.flatten().filter(|(_, is_needed)| !is_needed).map(|(path, _)| path).collect()
    }
}
