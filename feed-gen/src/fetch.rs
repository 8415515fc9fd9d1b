//! The interface through which a feed's files are read, and its implementation for a folder.

use std::io;
use std::path::PathBuf;

use fatship_packaging::text;

/// A place that serves a feed's files.
pub trait Fetch {
    /// The place's address, as messages should show it.
    fn name(&self) -> String;

    /// Returns a file's content, or `None` if there is no such file.
    ///
    /// A file of more than `limit` bytes is an error.
    fn fetch(&self, file: &str, limit: u64) -> io::Result<Option<Vec<u8>>>;
}

/// A feed's folder on this machine.
#[derive(Debug, Clone)]
pub struct Folder(pub PathBuf);

impl Fetch for Folder {
    fn name(&self) -> String {
        self.0.display().to_string()
    }

    fn fetch(&self, file: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        match fs_err::File::open(self.0.join(file)) {
            Ok(opened) => text::at_most(opened, limit, file).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Whether an address is an `http` or `https` one, and not a path.
pub fn is_web(address: &str) -> bool {
    let Some((scheme, _)) = address.split_once("://") else { return false };
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}
