//! Removes what interrupted installs have left among the toolchains.
//!
//! A rerun of the same install clears its own. This is for those that are never run again.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use fatship_packaging::Digest;

use super::environments::COMPLETE;
use crate::cache::{ToolchainsLayout, names, usage};
use crate::util::files;

/// How long a downloaded wheel is kept for an install that has not come.
const UNUSED_WHEEL: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Removes whatever no running install holds the lock of. What resists is left for a later run.
pub fn remove() {
    let Ok(toolchains) = ToolchainsLayout::find() else { return };
    remove_incomplete_toolchains(&toolchains.root);
    remove_partial_packages(&toolchains.conda_packages());
    remove_unused_wheels(&toolchains.wheels());
}

fn remove_incomplete_toolchains(root: &Path) {
    for dir in files::children(root) {
        let name = files::name_of(&dir);
        let is_incomplete = || !dir.join(COMPLETE).exists();
        // It is asked again under the lock, since its install may have ended in between.
        if names::ends_in_short_hash(&name)
            && !dir.is_symlink()
            && is_incomplete()
            && let Some(_guard) = try_lock(&root.join(format!("{name}.lock")))
            && is_incomplete()
        {
            let _ = std::fs::remove_dir_all(&dir);
        }
    }
}

fn remove_partial_packages(store: &Path) {
    for dir in files::children(store) {
        if let Some(name) = files::name_of(&dir).strip_suffix(".part")
            && names::ends_in_short_hash(name)
            && let Some(_guard) = try_lock(&store.join(format!("{name}.lock")))
        {
            let _ = std::fs::remove_dir_all(&dir);
        }
    }
}

fn remove_unused_wheels(store: &Path) {
    let Some(_guard) = try_lock(&store.join("download.lock")) else { return };
    let _ = std::fs::remove_file(store.join("download.part"));
    for dir in files::children(store) {
        let is_old = usage::age(dir.metadata()).is_some_and(|age| age > UNUSED_WHEEL);
        if is_old && Digest::is_short(&files::name_of(&dir)) && !dir.is_symlink() {
            remove_wheel(&dir);
        }
    }
}

/// Removes the wheel whose hash names the folder, and then the folder if that leaves it empty.
fn remove_wheel(dir: &Path) {
    for file in files::children(dir) {
        if file.extension().is_some_and(|extension| extension == "whl")
            && Digest::of_file(&file).is_ok_and(|hash| dir.ends_with(hash.short()))
        {
            let _ = std::fs::remove_file(&file);
            let _ = std::fs::remove_dir(dir);
        }
    }
}

/// Takes a lock, unless it is held or no install has ever made its file.
fn try_lock(path: &Path) -> Option<File> {
    let file = File::options().append(true).read(true).open(path).ok()?;
    file.try_lock().ok()?;
    Some(file)
}
