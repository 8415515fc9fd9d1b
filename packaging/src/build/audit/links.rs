//! Checks links, and the files that stand in place of a library.

use super::claims::Claims;
use super::finding::{Finding, FindingKind};
use super::results::Results;
use super::tree::{Lookup, Tree};
use crate::build::package_file::PackageFile;
use crate::build::paths::{self, parent};
use crate::library_name::file_name;

const LFS_POINTER: &str = "version https://git-lfs";

pub fn check(items: &[PackageFile], tree: &Tree, claims: &Claims, results: &mut Results) {
    for item in items {
        results.findings.extend(match &item.link {
            Some(target) => unusable_link(item, target, tree, claims),
            None => stand_in(item, tree),
        });
    }
}

fn unusable_link(
    item: &PackageFile,
    target: &str,
    tree: &Tree,
    claims: &Claims,
) -> Option<Finding> {
    let finding = |kind, problem: &str, fix| {
        Some(Finding::new(kind, &item.path, format!("is a link to {target}, {problem}"), fix))
    };
    if paths::join(parent(&item.path), target).is_none() {
        return finding(
            FindingKind::BuilderPath,
            "which is outside the package",
            "ship the file itself",
        );
    }
    if !item.is_named_like_library() {
        return None;
    }
    if !matches!(tree.lookup_beside(item, file_name(&item.path)), Lookup::File(_)) {
        let fix = "point it at the library, or ship the library under this name";
        return finding(FindingKind::Damaged, "which leads to no file in the package", fix);
    }
    if claims.is_packed_wheel {
        let fix = "ship the library under the name that is imported";
        return finding(FindingKind::Damaged, "and pip installs a link as a text file", fix);
    }
    None
}

/// The finding for what an archiver, git or a failed download has left in place of a binary.
pub fn stand_in(item: &PackageFile, tree: &Tree) -> Option<Finding> {
    let start = item.start.as_deref()?;
    let text = String::from_utf8_lossy(start);
    let text = text.trim();
    let (problem, fix) = if start.iter().all(|byte| *byte == 0) {
        ("is empty, or starts with nothing but zeros".to_owned(), "build or download it again")
    } else if text.starts_with('<') {
        ("is a web page, and not a binary".to_owned(), "download it again")
    } else if text.starts_with(LFS_POINTER) {
        (
            "is a Git LFS pointer, and not a binary".to_owned(),
            "run `git lfs pull` before you pack it",
        )
    } else if !matches!(tree.lookup_beside(item, text), Lookup::Nothing) {
        (
            format!("was a link to {text}, and has become a text file with that name in it"),
            "pack it with a tool that keeps links, such as tar or `zip -y`, or ship a copy of the library",
        )
    } else {
        return None;
    };
    Some(Finding::new(FindingKind::Damaged, &item.path, problem, fix))
}
