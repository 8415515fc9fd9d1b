//! Reads everything that the audit needs from a package, in one pass.

use std::collections::HashMap;
use std::path::Path;

use fatship_fatbin::{Container, Member, Region};
use fatship_gpu::Catalog;

use super::finding::Finding;
use super::wheel::Wheel;
use crate::build::cpu::CpuLevels;
use crate::build::native::{COMPILE_COMMANDS, read_compile_commands};
use crate::build::package_file::PackageFile;
use crate::library_name::file_name;
use crate::{Digest, Error, Manifest, Result};

#[derive(Default)]
pub struct Contents {
    pub items: Vec<PackageFile>,
    pub hashes: HashMap<String, Digest>,
    pub manifest: Option<Result<Manifest>>,
    pub wheel: Wheel,
    /// Each `compile_commands.json`, and the CPU levels in it.
    pub compile_commands: Vec<(String, CpuLevels)>,
    /// What was found wrong while reading.
    pub findings: Vec<Finding>,
}

impl Contents {
    pub fn read(path: &Path, catalog: &Catalog) -> Result<(Self, Container)> {
        let unreadable = |problem: String| Error::Unreadable { path: path.to_owned(), problem };
        let mut contents = Self::default();
        let container = fatship_fatbin::walk(path, |member| contents.add(member, path, catalog))
            .map_err(|error| unreadable(error.to_string()))?;
        let is_package = match &contents.items[..] {
            [] => false,
            [only] if container == Container::File => only.binary.is_some(),
            _ => true,
        };
        if !is_package {
            let problem = "it is not a zip, a tar.gz, a program or a folder with files in it";
            return Err(unreadable(problem.into()));
        }
        Ok((contents, container))
    }

    fn add(&mut self, member: Member, package: &Path, catalog: &Catalog) {
        let mut item = PackageFile::of_member(&member, catalog);
        if let Ok(content) = member.content() {
            match Digest::copy(content.reader(), std::io::sink()) {
                Ok((hash, _)) => {
                    self.hashes.insert(item.path.clone(), hash);
                }
                Err(error) => item.damage = Some(error.to_string()),
            }
            self.read_description(&item.path, content, package);
        }
        if let Err(error) = member.verify() {
            item.damage.get_or_insert(error.to_string());
        }
        self.items.push(item);
    }

    /// Reads a file that describes the package, if this is one.
    fn read_description(&mut self, path: &str, content: Region, package: &Path) {
        if path == Manifest::PATH {
            self.manifest = Manifest::recognise(content.reader(), package).transpose();
        } else if file_name(path) == COMPILE_COMMANDS {
            match read_compile_commands(path, content.reader()) {
                Ok(levels) => self.compile_commands.push((path.to_owned(), levels)),
                Err(finding) => self.findings.push(finding),
            }
        } else {
            self.wheel.read(path, content);
        }
    }
}
