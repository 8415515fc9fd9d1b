//! Reads everything under a path. An error in one file is recorded, and the others are still read.

use std::collections::BTreeMap;
use std::path::Path;

use fatship_fatbin::{Container, Detail, Error, Member, Region, Unit, archive_kind, walk};
use fatship_gpu::{Arch, Catalog, DeclaredArch, Os};
use fatship_packaging::build::is_part_of;
use fatship_packaging::{Manifest, OptionalLibrary};

use super::kpack;
use super::scanned::File;
use crate::term::Problem;
use crate::term::printable::printable;

const MAX_MANIFEST_BYTES: u64 = 32 << 20;
/// Further fatbins of optional components count as required.
const MAX_OPTIONAL_FATBINS: usize = 10_000;
/// Further optional libraries count as required.
const MAX_OPTIONAL_LIBRARIES: usize = 1000;
/// The most errors, and the most warnings, that are kept, so that a crafted file cannot fill
/// memory.
const MAX_DIAGNOSTICS: usize = 1000;

/// A file that could not be read, in whole or in part.
pub struct ReadError {
    pub path: String,
    pub error: Error,
}

impl ReadError {
    pub fn message(&self) -> String {
        format!("{}: {}", self.path, self.error)
    }

    pub fn problem(&self) -> Problem {
        Problem::new(printable(&self.message())).help(self.error.help())
    }
}

/// All that was read under the path that `inspect` was given.
#[derive(Default)]
pub struct Inspection {
    /// The path as it was given.
    pub name: String,
    /// Whether that is one file, and not a folder or archive.
    pub is_single_file: bool,
    /// How many files were read, with or without device code.
    pub files_read: usize,
    pub files: Vec<File>,
    pub damage: Vec<ReadError>,
    pub warnings: Vec<String>,
    /// The system that the binaries are for, where one of them or a manifest shows it.
    pub os: Option<Os>,
    /// Whether it has the manifest of a fatship package.
    pub is_package: bool,
    /// The archs that such a package declares.
    pub declared_archs: Vec<DeclaredArch>,
    /// The fatbins that such a package can do without, each with its component.
    pub optional: BTreeMap<String, String>,
    /// The libraries that the package can do without, each on one arch.
    optional_libraries: Vec<OptionalLibrary>,
    unopened: Option<UnopenedArchives>,
}

/// The archives that were met and not opened.
struct UnopenedArchives {
    first_path: String,
    first_format: &'static str,
    /// How many there are after the first.
    more: usize,
}

impl Inspection {
    pub fn read(path: &Path, catalog: &Catalog, detail: Detail) -> Result<Self, Problem> {
        let name = path.display().to_string();
        let mut inspection = Self { name: name.clone(), ..Self::default() };
        let walked = walk(path, |member| inspection.add(member, catalog, detail));
        inspection.is_single_file = matches!(walked, Ok(Container::File));
        match walked {
            Ok(container @ (Container::File | Container::Folder)) => {
                for (archive, relative) in
                    kpack::archives_outside(&inspection.files, path, container)
                {
                    inspection.add_kpack_archive(&archive, relative, catalog, detail);
                }
            }
            Ok(_) => {}
            Err(error) if inspection.files_read == 0 => {
                return Err(ReadError { path: name, error }.problem());
            }
            Err(error) if inspection.is_last_damage(&error) => {}
            Err(error) => inspection.damage.push(ReadError { path: name, error }),
        }
        inspection.report_unopened()?;
        Ok(inspection)
    }

    /// The units of all files.
    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.files.iter().flat_map(|file| &file.scan.units)
    }

    /// Whether the walk's error is about the member that was last recorded as damaged. A tar
    /// archive ends at such a member, which would otherwise be reported twice.
    fn is_last_damage(&self, error: &Error) -> bool {
        let Error::Within { place, .. } = error else { return false };
        self.damage.last().is_some_and(|last| *place == last.path)
    }

    /// An archive that was not opened is an error if it is all that was given, and else a warning.
    fn report_unopened(&mut self) -> Result<(), Problem> {
        let Some(UnopenedArchives { first_path: path, first_format: format, more }) =
            &self.unopened
        else {
            return Ok(());
        };
        if self.is_single_file {
            let problem =
                format!("{} is packed with {format}, which inspect does not open", self.name);
            return Err(Problem::new(printable(&problem)).help("unpack it, and give the result"));
        }
        self.warnings.push(match more {
            0 => format!("{path} is an archive, and was not opened; inspect it on its own"),
            _ => format!(
                "{path} and {more} more are archives, and were not opened; inspect each on its own"
            ),
        });
        Ok(())
    }

    fn add_kpack_archive(
        &mut self,
        file: &Path,
        relative: String,
        catalog: &Catalog,
        detail: Detail,
    ) {
        let walked = walk(file, |mut member| {
            // A marker can name any file, and only a kpack archive is read.
            if member.content().is_ok_and(|content| content.starts_with(b"KPAK")) {
                member.path.clone_from(&relative);
                self.add(member, catalog, detail);
            }
        });
        if let Err(error) = walked {
            self.damage.push(ReadError { path: relative, error });
        }
    }

    fn add(&mut self, member: Member, catalog: &Catalog, detail: Detail) {
        if member.link.is_some() {
            return;
        }
        self.files_read += 1;
        let path = member.path.clone();
        let (mut scan, mut errors) = member.salvage(catalog, detail);
        if let Ok(content) = member.content() {
            self.identify(&path, content, !scan.is_empty());
        }
        if errors.is_empty() {
            errors.extend(member.verify().err());
        }
        let room = MAX_DIAGNOSTICS.saturating_sub(self.damage.len());
        let damage = errors.into_iter().map(|error| ReadError { path: path.clone(), error });
        self.damage.extend(damage.take(room));
        let room = MAX_DIAGNOSTICS.saturating_sub(self.warnings.len());
        let warnings = scan.warnings.drain(..).map(|text| format!("{path}: {text}"));
        self.warnings.extend(warnings.take(room));
        if !scan.is_empty() {
            self.files.push(File { path, scan });
        }
    }

    /// Records what a file is apart from its device code: an archive, a binary for some system, or
    /// a package's manifest.
    fn identify(&mut self, path: &str, content: Region, has_device_code: bool) {
        // A Word document is a zip, and Microsoft's licences come as one.
        if path.to_lowercase().ends_with(".docx") {
            return;
        }
        if let Ok(Some(format)) = archive_kind(content) {
            match &mut self.unopened {
                Some(unopened) => unopened.more += 1,
                None => {
                    let first_path = path.to_owned();
                    self.unopened =
                        Some(UnopenedArchives { first_path, first_format: format, more: 0 });
                }
            }
        } else if has_device_code && content.starts_with(b"MZ") {
            self.os = Some(Os::Windows);
        } else if has_device_code && content.starts_with(b"\x7fELF") {
            self.os.get_or_insert(Os::Linux);
        } else if let Some(folder) = path.strip_suffix(Manifest::PATH)
            && (folder.is_empty() || folder.ends_with('/'))
            && content.len() <= MAX_MANIFEST_BYTES
            // Other programs use this file name too, so one that does not parse is no error.
            && let Ok(bytes) = content.head(MAX_MANIFEST_BYTES)
            && let Ok(manifest) = serde_json::from_slice(&bytes)
        {
            self.add_manifest(folder, manifest);
        }
    }

    /// The component or library that `path` is part of, if a device of `arch` can do without it.
    pub fn optional_part(&self, path: &str, arch: &Arch) -> Option<&str> {
        if let Some(component) = self.optional.get(path) {
            return Some(component);
        }
        let optional = self.optional_libraries.iter().find(|optional| {
            optional.arch.stands_for(arch) && is_part_of(path, &optional.library)
        })?;
        Some(&optional.library)
    }

    /// Takes the system and the optional parts from the manifest of the package in `folder`.
    fn add_manifest(&mut self, folder: &str, manifest: Manifest) {
        // The report describes one package, so only the first manifest counts.
        if self.is_package {
            return;
        }
        self.is_package = true;
        self.os = Some(manifest.platform.os());
        self.declared_archs = manifest.declared_archs;
        self.optional_libraries =
            manifest.policy.optional.into_iter().take(MAX_OPTIONAL_LIBRARIES).collect();
        let optional = manifest.components.iter().filter(|component| !component.required);
        let fatbins = optional
            .flat_map(|component| component.fatbins.iter().map(move |fatbin| (component, fatbin)));
        for (component, fatbin) in fatbins.take(MAX_OPTIONAL_FATBINS) {
            let name = component.name.chars().take(100).collect();
            self.optional.insert(format!("{folder}{}", fatbin.path), name);
        }
    }
}
