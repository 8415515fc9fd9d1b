//! The stage is the folder in which a package's files are collected, hashed and audited.

use std::collections::HashMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use fatship_fatbin::Region;
use fatship_gpu::Catalog;

use super::audit::{self, Audit, Claims, Finding, FindingKind};
use super::binary::Binary;
use super::bundle::search::tree;
use super::package_file::PackageFile;
use super::sbom::{self, Dependency};
use crate::member::SBOM_PATH;
use crate::{Digest, File, Manifest, Result, member};

/// What a file is for. Its mode in the archive comes from this, never from the build machine's
/// disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A program, which gets the execute bit.
    Program,
    /// A data file, which does not get the execute bit.
    Data,
    /// A file that gets the execute bit if it is a program or starts with `#!`.
    ByContent,
}

/// The files of a package that is being built. Other programs may change and add files in its
/// folder.
pub struct Stage {
    dir: PathBuf,
    roles: HashMap<String, Role>,
    /// The files that must be shipped as they came, and the hashes that they came with.
    unchangeable: HashMap<String, Digest>,
}

impl Stage {
    /// A stage in an empty folder.
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), roles: HashMap::new(), unchangeable: HashMap::new() }
    }

    /// Its folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Adds a file.
    pub fn add(&mut self, path: &str, role: Role, mut content: impl Read) -> Result<()> {
        let is_own_sbom = path == SBOM_PATH && role == Role::Data;
        if member::is_reserved(path) && !is_own_sbom {
            let problem = "fatship writes a file of this name".to_owned();
            return Err(crate::Error::Member { path: path.to_owned(), problem });
        }
        member::check_writable([path])?;
        if self.roles.insert(path.to_owned(), role).is_some() {
            // The path was added before. Checking it twice gives the error for a duplicate name.
            member::check_writable([path, path])?;
        }
        let target = self.dir.join(path);
        fs_err::create_dir_all(target.parent().unwrap_or(&self.dir))?;
        // A hook may have left a link here, and writing to that would change the file behind it.
        if target.symlink_metadata().is_ok() {
            fs_err::remove_file(&target)?;
        }
        let copied = io::copy(&mut content, &mut fs_err::File::create_new(&target)?.into_file());
        copied.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot write {}: {error}", target.display()))
        })?;
        Ok(())
    }

    /// Adds a library that no other program may change.
    pub(super) fn add_unchangeable(&mut self, path: &str, content: impl Read) -> Result<()> {
        self.add(path, Role::ByContent, content)?;
        self.unchangeable.insert(path.to_owned(), Digest::of_file(&self.dir.join(path))?);
        Ok(())
    }

    fn forbidden_changes(&self, files: &[File]) -> Vec<Finding> {
        let is_changed = |file: &&File| {
            self.unchangeable.get(&file.path).is_some_and(|hash| *hash != file.sha256)
        };
        let finding = |file: &File| {
            Finding::new(
                FindingKind::Damaged,
                &file.path,
                "was changed after staging, which its vendor's licence forbids",
                "have the `hook` leave this file alone",
            )
        };
        files.iter().filter(is_changed).map(finding).collect()
    }

    /// Adds each dependency's licence files.
    pub fn add_licenses(&mut self, dependencies: &[Dependency]) -> Result<()> {
        for dependency in dependencies {
            for file in &dependency.license_files {
                let path = format!(
                    "{}/{}",
                    dependency.license_folder(),
                    file.file_name().unwrap_or_default().display()
                );
                if !self.roles.contains_key(&path) {
                    self.add(&path, Role::Data, fs_err::File::open(file)?)?;
                }
            }
        }
        Ok(())
    }

    /// Hashes the files in its folder, for the manifest.
    pub fn files(&self) -> Result<Vec<File>> {
        let files = self.files_with_manifest()?;
        member::check_writable(
            [Manifest::PATH].into_iter().chain(files.iter().map(|file| file.path.as_str())),
        )?;
        Ok(files)
    }

    /// Like [`Self::files`], for a folder that is an unpacked package and so has a manifest.
    pub fn files_with_manifest(&self) -> Result<Vec<File>> {
        let mut found = tree(&self.dir)?;
        found.sort();
        found.into_iter().map(|(path, _)| self.describe(path)).collect()
    }

    fn describe(&self, path: String) -> Result<File> {
        let file = fs_err::File::open(self.dir.join(&path))?;
        let (sha256, size) = Digest::copy(&file, io::sink())?;
        let content = Region::new(file.file(), size);
        let executable = match self.roles.get(&path).unwrap_or(&Role::ByContent) {
            Role::ByContent => {
                content.starts_with(b"#!")
                    || Binary::read(content).ok().flatten().is_some_and(|binary| binary.is_program)
            }
            role => *role == Role::Program,
        };
        Ok(File { path, size, sha256, executable })
    }

    /// Finishes the package: adds the SBOM, lists every file in the manifest, and audits the files
    /// against the manifest's claims.
    pub fn seal(
        &mut self,
        manifest: &mut Manifest,
        dependencies: &[Dependency],
        catalog: &Catalog,
    ) -> Result<Audit> {
        manifest.files = self.files()?;
        let item = |file: &File| {
            let item = PackageFile::of_file(&file.path, &self.dir.join(&file.path), catalog)?;
            Ok(PackageFile { mode: Some(if file.executable { 0o755 } else { 0o644 }), ..item })
        };
        let items = manifest.files.iter().map(item).collect::<Result<Vec<_>>>()?;

        let code = manifest
            .files
            .iter()
            .zip(&items)
            .filter(|(_, item)| item.binary.is_some() || !item.code.is_empty());
        let sbom = sbom::sbom(manifest, dependencies, code.map(|(file, _)| file));
        self.add(SBOM_PATH, Role::Data, sbom.as_slice())?;
        manifest.files.retain(|file| file.path != SBOM_PATH);
        manifest.files.push(self.describe(SBOM_PATH.to_owned())?);
        manifest.files.sort_by(|a, b| a.path.cmp(&b.path));
        let findings = self.forbidden_changes(&manifest.files);
        Ok(audit::check(items, Claims::from(&*manifest), catalog, findings))
    }
}
