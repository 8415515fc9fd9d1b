//! What publishing asks of a place that holds files by name, and a folder as such a place.

use std::io;
use std::panic::RefUnwindSafe;
use std::path::{Path, PathBuf};

use fatship_packaging::folder::{children, name_of};
use fatship_packaging::{Digest, atomic};

use crate::{Fetch, Folder};

/// A place that a static host serves, such as a folder or a bucket. Paths in it have `/`.
pub trait Store: Fetch + Send + Sync + RefUnwindSafe {
    /// The names of the files and folders in a folder. `""` is the top, and an absent one is empty.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;

    /// A file's size, or `None` if there is no such file.
    fn size(&self, file: &str) -> io::Result<Option<u64>>;

    /// Whether there is such a file.
    fn has(&self, file: &str) -> io::Result<bool> {
        Ok(self.size(file)?.is_some())
    }

    /// A file's place, as messages show it.
    fn path(&self, file: &str) -> PathBuf {
        Path::new(&self.name()).join(file)
    }

    /// A path on this machine with the file's content, which lasts as long as the store.
    fn local(&self, file: &str) -> io::Result<PathBuf>;

    /// A file's hash.
    fn digest(&self, file: &str) -> io::Result<Digest> {
        Digest::of_file(&self.local(file)?)
    }

    /// Copies `from` to a file that never changes, in one step. Returns false if the file exists.
    fn create(&self, file: &str, from: &Path) -> io::Result<bool>;

    /// Makes an empty file. Returns false if the file exists.
    fn claim(&self, file: &str) -> io::Result<bool>;

    /// Writes a file that each release changes, in one step.
    ///
    /// Returns false, and writes nothing, if the store can tell that someone else has changed it.
    fn replace(&self, file: &str, content: &[u8]) -> io::Result<bool>;

    /// Deletes a file, if it is there.
    fn remove(&self, file: &str) -> io::Result<()>;

    /// Clears away what interrupted writes have left. It is called once a release is live.
    fn remove_leftovers(&self) -> io::Result<()> {
        Ok(())
    }
}

impl Store for Folder {
    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let dir = self.0.join(folder);
        if dir.is_dir() {
            // `children` would take a folder that cannot be read for an empty one.
            fs_err::read_dir(&dir)?;
        }
        Ok(children(&dir).iter().map(|path| name_of(path)).collect())
    }

    fn size(&self, file: &str) -> io::Result<Option<u64>> {
        match fs_err::metadata(self.0.join(file)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            metadata => Ok(Some(metadata?.len())),
        }
    }

    fn local(&self, file: &str) -> io::Result<PathBuf> {
        Ok(self.0.join(file))
    }

    fn create(&self, file: &str, from: &Path) -> io::Result<bool> {
        atomic::create(&self.0.join(file), fs_err::File::open(from)?)
    }

    fn claim(&self, file: &str) -> io::Result<bool> {
        atomic::create(&self.0.join(file), io::empty())
    }

    fn replace(&self, file: &str, content: &[u8]) -> io::Result<bool> {
        atomic::write(&self.0.join(file), content)?;
        Ok(true)
    }

    fn remove(&self, file: &str) -> io::Result<()> {
        let path = self.0.join(file);
        match fs_err::remove_file(&path) {
            Err(error) if path.exists() => return Err(error),
            _ => {}
        }
        remove_empty_folders(&path, &self.0);
        Ok(())
    }
}

/// Removes the folders between a deleted file and `top` that are left empty.
pub(super) fn remove_empty_folders(file: &Path, top: &Path) {
    for folder in file.ancestors().skip(1).take_while(|folder| *folder != top) {
        let _ = std::fs::remove_dir(folder);
    }
}
