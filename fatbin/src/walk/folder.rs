//! Visits a folder's files in the order of their names.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::{Link, MemberInfo, Visitor};
use crate::{Region, Result};

pub fn walk(root: &Path, visitor: &mut Visitor) -> Result<()> {
    let mut pending = children(root, "")?;
    while let Some((place, path)) = pending.pop() {
        visitor.count_entry()?;
        let mut info = MemberInfo { path, mode: None, link: None };
        let metadata = match place.symlink_metadata() {
            Ok(metadata) => metadata,
            Err(error) => {
                visitor.visit(info, Err(error.into()))?;
                continue;
            }
        };
        info.mode = mode(&metadata);
        if metadata.is_dir() {
            match children(&place, &format!("{}/", info.path)) {
                Ok(children) => pending.extend(children),
                Err(error) => visitor.visit(info, Err(error.into()))?,
            }
        } else if metadata.is_symlink() {
            match place.read_link() {
                Ok(target) => {
                    info.link = Some(Link::Symbolic(target.to_string_lossy().into_owned()));
                    visitor.visit_link(info)?;
                }
                Err(error) => visitor.visit(info, Err(error.into()))?,
            }
        } else if metadata.is_file() {
            visitor.budget.add_input(metadata.len());
            match File::open(&place) {
                Ok(file) => visitor.visit(info, Ok(Region::new(&file, metadata.len())))?,
                Err(error) => visitor.visit(info, Err(error.into()))?,
            }
        }
    }
    Ok(())
}

/// The path on disk and the member path of each entry. They are in reverse order, for a stack.
fn children(folder: &Path, prefix: &str) -> io::Result<Vec<(PathBuf, String)>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort_unstable();
    let names = names.iter().rev();
    Ok(names.map(|name| (folder.join(name), format!("{prefix}{}", name.display()))).collect())
}

#[cfg(unix)]
pub fn mode(metadata: &Metadata) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777)
}

#[cfg(not(unix))]
pub fn mode(_: &Metadata) -> Option<u32> {
    None
}
