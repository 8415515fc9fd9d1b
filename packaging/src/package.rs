//! Opens a package's archive, and unpacks it while checking each file against the manifest.

use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::{Digest, Error, File, Manifest, Result, member, text};

/// An open archive.
pub struct Package<R = BufReader<fs_err::File>> {
    path: PathBuf,
    zip: ZipArchive<R>,
    manifest: Manifest,
    manifest_bytes: Vec<u8>,
}

impl Package {
    /// Opens an archive and reads its manifest.
    pub fn open(path: &Path) -> Result<Self> {
        Self::from_reader(path, BufReader::new(fs_err::File::open(path)?))
    }
}

impl<R: Read + Seek> Package<R> {
    /// Like [`Package::open`], for an archive that is not a local file. Messages call it `path`.
    pub fn from_reader(path: &Path, reader: R) -> Result<Self> {
        let damaged = |problem: String| Error::Damaged { archive: path.to_owned(), problem };
        let mut zip = ZipArchive::new(reader)
            .map_err(|error| damaged(format!("this is not a whole zip archive ({error})")))?;
        let not_a_package = || damaged(format!("it has no {} of fatship's", Manifest::PATH));
        let entry = zip.by_name(Manifest::PATH).map_err(|_| not_a_package())?;
        let manifest_bytes = text::at_most(entry, Manifest::LIMIT, "its manifest")
            .map_err(|error| damaged(error.to_string()))?;
        let manifest =
            Manifest::recognise(manifest_bytes.as_slice(), path)?.ok_or_else(not_a_package)?;
        Ok(Self { path: path.to_owned(), zip, manifest, manifest_bytes })
    }

    /// Its manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The hash of its manifest. This identifies all its content, since the manifest has each
    /// file's hash.
    pub fn manifest_sha256(&self) -> Digest {
        Digest::of(&self.manifest_bytes)
    }

    /// Checks all that [`Self::unpack`] does, and writes nothing.
    pub fn check(&mut self) -> Result<()> {
        self.check_listing()?;
        for file in &self.manifest.files.clone() {
            self.extract(file, io::sink())?;
        }
        Ok(())
    }

    /// Unpacks it into an empty folder. Only files that the manifest lists are written, never past
    /// their stated size, and each must have its stated hash.
    pub fn unpack(&mut self, dir: &Path) -> Result<()> {
        self.unpack_reusing(dir, |_| None)
    }

    /// Like [`Self::unpack`], but copies a file from the path that `local` returns if the file
    /// there has the right hash.
    pub fn unpack_reusing(
        &mut self,
        dir: &Path,
        local: impl Fn(&File) -> Option<PathBuf>,
    ) -> Result<()> {
        self.check_listing()?;
        member::check_writable(self.manifest.files.iter().map(|file| file.path.as_str()))?;
        fs_err::create_dir_all(dir)?;
        fs_err::write(dir.join(Manifest::PATH), &self.manifest_bytes)?;
        for file in &self.manifest.files.clone() {
            let target = dir.join(&file.path);
            fs_err::create_dir_all(target.parent().unwrap_or(dir))?;
            let mut out = fs_err::File::create_new(&target)?;
            let is_reused = local(file).is_some_and(|path| copy_and_check(&path, file, &mut out));
            if !is_reused {
                out.set_len(0)?;
                out.rewind()?;
                self.extract(file, &mut out)?;
            }
            #[cfg(unix)]
            if file.executable {
                out.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
            }
        }
        Ok(())
    }

    fn damaged(&self, problem: String) -> Error {
        Error::Damaged { archive: self.path.clone(), problem }
    }

    fn check_listing(&self) -> Result<()> {
        let paths = self.manifest.files.iter().map(|file| file.path.as_str());
        let os = self.manifest.platform.os();
        member::check_all_for(Some(os), paths.clone().chain([Manifest::PATH]))?;
        if self.zip.len() > self.manifest.files.len() + 1 {
            return Err(self.damaged("it holds files that its manifest does not list".into()));
        }
        let engine = self.manifest.engine.iter();
        let mut programs = engine.flat_map(|e| [&e.path].into_iter().chain(&e.smoke_program));
        match programs.find(|program| !paths.clone().any(|path| path == **program)) {
            Some(program) => {
                Err(self.damaged(format!("its engine, {program}, is not among its files")))
            }
            None => Ok(()),
        }
    }

    fn extract(&mut self, file: &File, out: impl Write) -> Result<()> {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        let problem = match self.zip.by_name(&file.path) {
            Err(zip::result::ZipError::Io(error)) => return Err(error.into()),
            Err(_) => "is missing".to_owned(),
            Ok(entry) if entry.is_symlink() => "is a link".to_owned(),
            Ok(entry) => match Digest::copy(entry.take(file.size.saturating_add(1)), out) {
                Ok(got) if got == (file.sha256, file.size) => return Ok(()),
                Ok(_) => "does not have the size and hash that the manifest gives".to_owned(),
                Err(error)
                    if matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) =>
                {
                    format!("cannot be unpacked ({error})")
                }
                Err(error) => return Err(error.into()),
            },
        };
        Err(self.damaged(format!("{} {problem}", file.path)))
    }
}

/// Copies the file at `path` to `out`, and returns whether it had the size and hash of `expected`.
fn copy_and_check(path: &Path, expected: &File, out: impl Write) -> bool {
    let Ok(source) = std::fs::File::open(path) else { return false };
    let copied = Digest::copy(source.take(expected.size), out);
    copied.is_ok_and(|actual| actual == (expected.sha256, expected.size))
}
