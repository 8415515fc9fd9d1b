//! The commit that a package is built from, and whether its sources differ from that commit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::util::git::git;

/// The state of the source, as git knows it.
pub struct Revision {
    pub commit: Option<String>,
    has_changes: bool,
    /// The real paths of the files and nested repositories that git neither tracks nor ignores.
    untracked: HashSet<PathBuf>,
}

impl Revision {
    pub fn of(dir: &Path) -> Self {
        let ask = |args: &[&str]| git(dir).args(args).read().unwrap_or_default();
        let answer = ask(&["rev-parse", "--show-toplevel", "HEAD"]);
        let Some((top, commit)) = answer.trim_end().rsplit_once('\n') else {
            return Self { commit: None, has_changes: false, untracked: HashSet::new() };
        };
        let top = dunce::canonicalize(top).unwrap_or_default();
        let status =
            ask(&["--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all"]);
        let mut revision =
            Self { commit: Some(commit.into()), has_changes: false, untracked: HashSet::new() };
        for entry in status.split_terminator('\0') {
            match entry.strip_prefix("?? ") {
                Some(file) => {
                    revision.untracked.insert(top.join(file));
                }
                None => revision.has_changes = true,
            }
        }
        revision
    }

    /// Whether code that was made from these files is not that of the commit.
    pub fn is_dirty(&self, mut files: impl Iterator<Item = PathBuf>) -> bool {
        self.has_changes
            || (!self.untracked.is_empty() && files.any(|file| self.is_untracked(&file)))
    }

    /// A link counts by itself, and so does the file that it leads to.
    fn is_untracked(&self, file: &Path) -> bool {
        file.ancestors().any(|path| {
            let places = [with_real_folder(path), dunce::canonicalize(path).ok()];
            places.iter().flatten().any(|place| self.untracked.contains(place))
        })
    }
}

/// The path with the links followed in its folder, but not in its last part.
fn with_real_folder(path: &Path) -> Option<PathBuf> {
    let folder = dunce::canonicalize(path.parent()?).ok()?;
    Some(folder.join(path.file_name()?))
}

/// Whether a file that git tracks differs from the last commit.
pub fn has_uncommitted_changes(dir: &Path) -> bool {
    Revision::of(dir).has_changes
}
