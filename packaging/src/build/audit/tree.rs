//! A package's files at the places that they have once it is installed, with its links followed.

use std::collections::HashMap;

use super::wheel;
use crate::build::package_file::PackageFile;
use crate::build::paths::parent;
use crate::library_name::file_name;

/// Linux takes a path with more links than this for a loop.
const MAX_LINKS: usize = 40;

pub struct Tree<'a> {
    is_wheel: bool,
    by_place: HashMap<String, &'a PackageFile>,
    by_lower_place: HashMap<String, &'a PackageFile>,
    /// The first file of each name, in lower case.
    by_name: HashMap<String, &'a PackageFile>,
}

/// What is at a place.
#[derive(Clone, Copy)]
pub enum Lookup<'a> {
    File(&'a PackageFile),
    /// A link that leads to no file.
    BrokenLink(&'a PackageFile),
    Nothing,
}

impl<'a> Tree<'a> {
    pub fn new(items: &'a [PackageFile], is_wheel: bool) -> Self {
        let mut tree = Self {
            is_wheel,
            by_place: HashMap::new(),
            by_lower_place: HashMap::new(),
            by_name: HashMap::new(),
        };
        for item in items {
            let place = tree.place(item);
            tree.by_lower_place.insert(place.to_lowercase(), item);
            tree.by_place.insert(place, item);
            let first = tree.by_name.entry(file_name(&item.path).to_lowercase()).or_insert(item);
            if item.path < first.path {
                *first = item;
            }
        }
        tree
    }

    fn place(&self, item: &PackageFile) -> String {
        if self.is_wheel { wheel::installed_place(&item.path) } else { item.path.clone() }
    }

    /// The folder that a file is installed in.
    pub fn folder(&self, item: &PackageFile) -> String {
        parent(&self.place(item)).to_owned()
    }

    /// Looks in a folder that is [resolved](Self::resolve) already, which is quick for a plain name.
    pub fn lookup_in(&self, folder: &str, name: &str) -> Lookup<'a> {
        let place = format!("{folder}/{name}");
        if !name.contains('/') && !self.by_place.contains_key(place.trim_start_matches('/')) {
            return Lookup::Nothing;
        }
        self.lookup(&place)
    }

    fn lookup(&self, place: &str) -> Lookup<'a> {
        if let Some(item) = self.resolve(place).and_then(|place| self.by_place.get(&place)) {
            return Lookup::File(item);
        }
        let folder = self.resolve(parent(place)).unwrap_or_default();
        let link = format!("{folder}/{}", file_name(place));
        match self.by_place.get(link.trim_start_matches('/')) {
            Some(link) if link.link.is_some() => Lookup::BrokenLink(link),
            _ => Lookup::Nothing,
        }
    }

    /// Like [`Self::lookup_in`], as Windows does it.
    pub fn lookup_in_any_case(&self, folder: &str, name: &str) -> Lookup<'a> {
        let place = format!("{folder}/{name}").to_lowercase();
        match self.by_lower_place.get(place.trim_start_matches('/')) {
            Some(item) => self.lookup(&self.place(item)),
            None => Lookup::Nothing,
        }
    }

    /// What a path leads to from the folder of a file.
    pub fn lookup_beside(&self, item: &PackageFile, path: &str) -> Lookup<'a> {
        self.lookup(&format!("{}/{path}", self.folder(item)))
    }

    /// A file with this name in some letter case, wherever it is.
    pub fn anywhere(&self, name: &str) -> Option<&'a PackageFile> {
        self.by_name.get(&file_name(name).to_lowercase()).copied()
    }

    /// The same place without links, `.` and `..`. Returns `None` if it is outside the package, or
    /// its links form a loop.
    pub fn resolve(&self, place: &str) -> Option<String> {
        let mut pending: Vec<&str> = place.rsplit('/').collect();
        let mut resolved = String::new();
        let mut links = 0;
        while let Some(part) = pending.pop() {
            match part {
                "" | "." => continue,
                ".." => {
                    remove_last_part(&mut resolved)?;
                    continue;
                }
                _ if resolved.is_empty() => resolved += part,
                _ => resolved.extend(["/", part]),
            }
            let item = self.by_place.get(&resolved);
            if let Some(target) = item.and_then(|item| item.link.as_ref()) {
                links += 1;
                if links > MAX_LINKS || target.starts_with('/') {
                    return None;
                }
                remove_last_part(&mut resolved);
                pending.extend(target.rsplit('/'));
            }
        }
        Some(resolved)
    }
}

/// Returns `None` if the path is the root already.
fn remove_last_part(path: &mut String) -> Option<()> {
    if path.is_empty() {
        return None;
    }
    path.truncate(parent(path).len());
    Some(())
}
