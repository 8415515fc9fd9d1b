//! The folders that differ from one machine to the next, and paths that are written without them.
//!
//! A key or a record has a number in place of each such folder. So it holds for another user,
//! another checkout and another install of the same toolchain.

use std::collections::BTreeSet;
use std::path::Path;

use memchr::memmem;

/// Stands on both sides of a root's number. No real path or argument can hold it.
const MARK: char = '\0';
pub const SEPARATORS: [char; 2] = ['/', '\\'];

/// The folders that one compile's paths start with.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Roots(Vec<String>);

impl Roots {
    /// The number of the folder in which the compiler runs.
    pub const WORKING_FOLDER: usize = 0;

    /// `dir` is where the compiler runs. Of `folders`, only the outermost absolute ones count, so
    /// that a key still says how the others lie within them.
    pub fn new<'a>(dir: &Path, folders: impl IntoIterator<Item = &'a str>) -> Self {
        let mut candidates = Vec::new();
        for folder in folders {
            let folder = folder.trim_end_matches(SEPARATORS);
            if Path::new(folder).is_absolute() && !candidates.contains(&folder) {
                candidates.push(folder);
            }
        }
        let dir = dir.to_string_lossy();
        let mut roots = vec![dir.to_string()];
        for &folder in &candidates {
            let is_inner = candidates.iter().any(|&other| other != folder && is_in(folder, other));
            if !is_inner && !is_in(folder, &dir) {
                roots.push(folder.to_owned());
            }
        }
        Self(roots)
    }

    pub fn get(&self, number: usize) -> Option<&str> {
        self.0.get(number).map(String::as_str)
    }

    pub fn numbers(&self) -> std::ops::Range<usize> {
        0..self.0.len()
    }

    /// The number of the root that a path lies in.
    pub fn holding(&self, path: &str) -> Option<usize> {
        self.0.iter().position(|root| is_in(path, root))
    }

    /// Whether the working folder lies in another root, so that two roots lead to its files.
    pub fn is_working_folder_nested(&self) -> bool {
        self.0[1..].iter().any(|root| is_in(&self.0[Self::WORKING_FOLDER], root))
    }

    /// A path with a number in place of its root.
    pub fn mask(&self, path: &str) -> String {
        match self.holding(path) {
            Some(number) => format!("{MARK}{number}{MARK}{}", &path[self.0[number].len()..]),
            None => path.to_owned(),
        }
    }

    /// What a masked path stands for on this machine.
    pub fn unmask(&self, masked: &str) -> String {
        let unmasked = || {
            let (number, rest) = masked.strip_prefix(MARK)?.split_once(MARK)?;
            Some([self.get(number.parse().ok()?)?, rest].concat())
        };
        unmasked().unwrap_or_else(|| masked.to_owned())
    }

    /// Masks the paths in an argument such as `PATH`, `-isystemPATH` or `--flag=PATH`.
    pub fn mask_argument(&self, arg: &str) -> String {
        let mut parts: Vec<String> = arg.split('=').map(str::to_owned).collect();
        // What a prefix map gives in place of a folder becomes part of the program.
        let paths = if parts[0].ends_with("-prefix-map") { 2 } else { parts.len() };
        for part in parts.iter_mut().take(paths) {
            let flag = ["-isystem", "-I"].into_iter().find(|flag| part.starts_with(flag));
            let flag = flag.unwrap_or_default();
            *part = [flag, &self.mask(&part[flag.len()..])].concat();
        }
        parts.join("=")
    }

    /// The roots whose names are in a text.
    pub fn named_in_text(&self, text: &[u8]) -> BTreeSet<usize> {
        self.numbers().filter(|&number| contains(text, self.0[number].as_bytes())).collect()
    }

    /// The roots whose names are in compiled code, in narrow or in wide characters.
    pub fn named_in_code(&self, code: &[u8]) -> BTreeSet<usize> {
        let mut named = self.named_in_text(code);
        for (number, root) in self.0.iter().enumerate() {
            let utf16: Vec<u8> = root.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let utf32: Vec<u8> = root.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
            if contains(code, &utf16) || contains(code, &utf32) {
                named.insert(number);
            }
        }
        named
    }
}

/// Whether a path is `folder` or lies in it, as both are spelled.
pub fn is_in(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with(SEPARATORS))
}

fn contains(bytes: &[u8], part: &[u8]) -> bool {
    memmem::find(bytes, part).is_some()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_same_layout_in_other_folders_gives_the_same_arguments() {
        let masked = |home: &str| {
            let folders = ["sdk/include", "sdk/", "src"].map(|name| format!("{home}/{name}"));
            let roots = Roots::new(&Path::new(home).join("b"), folders.iter().map(String::as_str));
            let header = format!("{home}/sdk/include/a.h");
            assert_eq!(roots.unmask(&roots.mask(&header)), header);
            ["-isystem~/sdk/include", "-ffile-prefix-map=~/src=/source", "~/b/k.hip", "/usr/x"]
                .map(|arg| roots.mask_argument(&arg.replace('~', home)))
        };
        assert_eq!(masked("/home/one"), masked("/two"));
    }

    #[test]
    fn what_a_prefix_map_gives_and_a_longer_name_are_not_masked() {
        let roots = Roots::new(Path::new("/b"), []);
        assert_eq!(roots.mask_argument("-ffile-prefix-map=/x=/b"), "-ffile-prefix-map=/x=/b");
        assert_eq!(roots.mask("/build"), "/build");
    }
}
