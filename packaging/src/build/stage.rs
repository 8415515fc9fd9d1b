//! A folder in which a package's files are gathered.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::{Digest, File, Manifest, Result, member};

/// What a file is for. Its mode in the archive comes from this, never from the builder's disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is run.
    Program,
    /// It is read.
    Data,
}

/// The files of a package that is being built.
pub struct Stage {
    dir: PathBuf,
    roles: BTreeMap<String, Role>,
}

impl Stage {
    /// A stage in an empty folder.
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), roles: BTreeMap::new() }
    }

    /// Its folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Adds a file.
    pub fn add(&mut self, path: &str, role: Role, mut content: impl Read) -> Result<()> {
        member::check_all([path])?;
        let target = self.dir.join(path);
        fs_err::create_dir_all(target.parent().unwrap_or(&self.dir))?;
        io::copy(&mut content, &mut fs_err::File::create_new(target)?)?;
        self.roles.insert(path.to_owned(), role);
        Ok(())
    }

    /// Hashes the files, for the manifest.
    pub fn files(&self) -> Result<Vec<File>> {
        member::check_all(
            [Manifest::PATH].into_iter().chain(self.roles.keys().map(String::as_str)),
        )?;
        let file = |(path, role): (&String, &Role)| {
            let (sha256, size) =
                Digest::copy(fs_err::File::open(self.dir.join(path))?, io::sink())?;
            Ok(File { path: path.clone(), size, sha256, executable: *role == Role::Program })
        };
        self.roles.iter().map(file).collect()
    }
}
