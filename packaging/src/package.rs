//! Opens an archive, and unpacks it against its manifest.

use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::{Digest, Error, Manifest, Result, member};

/// An open archive.
pub struct Package {
    path: PathBuf,
    zip: ZipArchive<BufReader<fs_err::File>>,
    manifest: Manifest,
}

impl Package {
    /// Opens an archive and reads its manifest.
    pub fn open(path: &Path) -> Result<Self> {
        let damaged = |problem: String| Error::Damaged { archive: path.to_owned(), problem };
        let mut zip = ZipArchive::new(BufReader::new(fs_err::File::open(path)?))
            .map_err(|error| damaged(format!("this is not a whole zip archive ({error})")))?;
        let entry = zip.by_name(Manifest::PATH).ok();
        let manifest = entry.map(|entry| Manifest::recognise(entry, path)).transpose()?.flatten();
        let manifest = manifest
            .ok_or_else(|| damaged(format!("it has no {} of fatship's", Manifest::PATH)))?;
        Ok(Self { path: path.to_owned(), zip, manifest })
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Unpacks it into an empty folder. Only files that the manifest lists are written, never past
    /// their stated size, and each must have its stated hash.
    pub fn unpack(&mut self, dir: &Path) -> Result<()> {
        let damaged = |problem: String| Error::Damaged { archive: self.path.clone(), problem };
        let paths = self.manifest.files.iter().map(|file| file.path.as_str());
        member::check_all(paths.clone().chain([Manifest::PATH]))?;
        if self.zip.len() > self.manifest.files.len() + 1 {
            return Err(damaged("it holds files that its manifest does not list".into()));
        }
        if let Some(engine) =
            self.manifest.engine.as_ref().filter(|e| !paths.clone().any(|path| path == e.path))
        {
            return Err(damaged(format!("its engine, {}, is not among its files", engine.path)));
        }
        let mut extract = |name: &str, limit: u64| {
            let entry =
                self.zip.by_name(name).map_err(|_| damaged(format!("{name} is missing")))?;
            let target = dir.join(name);
            fs_err::create_dir_all(target.parent().unwrap_or(dir))?;
            Digest::copy(entry.take(limit), fs_err::File::create_new(&target)?).map_err(|error| {
                match error.kind() {
                    io::ErrorKind::InvalidData
                    | io::ErrorKind::InvalidInput
                    | io::ErrorKind::UnexpectedEof => {
                        damaged(format!("{name} cannot be unpacked ({error})"))
                    }
                    _ => error.into(),
                }
            })
        };
        extract(Manifest::PATH, Manifest::LIMIT)?;
        for file in &self.manifest.files {
            if extract(&file.path, file.size.saturating_add(1))? != (file.sha256, file.size) {
                return Err(damaged(format!(
                    "{} does not have the size and hash that the manifest gives",
                    file.path
                )));
            }
            #[cfg(unix)]
            if file.executable {
                let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
                fs_err::set_permissions(dir.join(&file.path), mode)?;
            }
        }
        Ok(())
    }
}
