//! Recognises what fatship has made in the cache and among the toolchains.
//!
//! A variable may put either in a folder that also holds the user's files, which must stay.

use std::path::Path;

use fatship_packaging::{Digest, Manifest, Package, atomic};

use crate::util::files;

pub const TREE_RECORD: &str = "fatship-1.json";
pub const TREE_BUILD: &str = "build";
pub const TREE_INSTALL: &str = "install";
pub const TREE_LOG: &str = "build.log";
pub const TREE_COUNTS: &str = "launch.json";

/// What a build tree's folder holds, beside its lock. The record is first, since it vouches for
/// the rest.
pub const TREE_PARTS: [&str; 5] = [TREE_RECORD, TREE_BUILD, TREE_INSTALL, TREE_LOG, TREE_COUNTS];

/// Whether a name is like `NAME-0123456789ab`, as those of trees and toolchains are.
pub fn ends_in_short_hash(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(_, hash)| Digest::is_short(hash))
}

/// Whether this is a file of the compile store, which is named for a hash.
pub fn is_stored_file(path: &Path) -> bool {
    files::name_of(path).parse::<Digest>().is_ok() || atomic::is_temporary(path)
}

/// Whether a file in ccache's folder is one of its entries, which lie in folders named by a digit.
pub fn is_of_ccache(path: &Path) -> bool {
    const SHORTEST_NAME: usize = 30;
    let name = files::name_of(path);
    let folder = files::name_of(&path.with_file_name(""));
    folder.len() == 1
        && name.len() >= SHORTEST_NAME
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

pub fn is_tree(path: &Path) -> bool {
    ends_in_short_hash(&files::name_of(path))
}

/// Whether this is the folder of a fetched source, whole or still being unpacked.
pub fn is_source(path: &Path) -> bool {
    let name = files::name_of(path);
    Digest::is_short(name.strip_suffix(".part").unwrap_or(&name))
}

/// Whether this is a package under the name that a build gives it.
pub fn is_built_archive(path: &Path) -> bool {
    built_manifest(path).is_some()
}

/// The manifest of such a package. One that has been given another name is the user's.
pub fn built_manifest(path: &Path) -> Option<Manifest> {
    let package = Package::open(path).ok()?;
    let manifest = package.manifest();
    (manifest.archive_name() == files::name_of(path)).then(|| manifest.clone())
}
