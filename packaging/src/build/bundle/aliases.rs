//! Finds the further names of a library that a package can do without.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::Bundle;
use crate::build::libraries::file_name;

impl Bundle<'_> {
    /// The names of a library that nothing would ask for, such as `libx.so` and `libx.so.1.2` beside
    /// `libx.so.1`. A package holds no links, so each would be another copy.
    pub(super) fn needless_aliases(&self) -> HashSet<&str> {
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
