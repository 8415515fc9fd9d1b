//! Reads everything under a path. What cannot be read is kept beside the rest.

use std::collections::BTreeMap;
use std::path::Path;

use fatship_fatbin::{Container, Detail, Error, Member, archive_kind, walk};
use fatship_gpu::{Arch, Catalog, Os};
use fatship_packaging::build::is_part_of;
use fatship_packaging::{Manifest, OptionalLibrary};

use super::kpack;
use super::printable::printable;
use super::scanned::File;
use crate::term::Problem;

const MAX_MANIFEST: u64 = 32 << 20;
/// Further fatbins of optional components count as required.
const MAX_OPTIONAL: usize = 10_000;
/// Past this many errors or warnings, more are only a way to fill memory.
const MAX_REMARKS: usize = 1000;

pub struct Damage {
    pub path: String,
    pub error: Error,
}

impl Damage {
    pub fn message(&self) -> String {
        format!("{}: {}", self.path, self.error)
    }

    pub fn problem(&self) -> Problem {
        Problem::new(printable(&self.message())).help(self.error.help())
    }
}

#[derive(Default)]
pub struct Survey {
    /// The path as it was given.
    pub name: String,
    /// Whether that is one file, and not a folder or archive.
    pub single: bool,
    /// How many files were read, with or without device code.
    pub read: usize,
    pub files: Vec<File>,
    pub damage: Vec<Damage>,
    pub warnings: Vec<String>,
    /// The system that the binaries are for, where one of them or a manifest shows it.
    pub os: Option<Os>,
    /// Whether it has the manifest of a fatship package.
    pub package: bool,
    /// The fatbins that such a package can do without, each with its component.
    pub optional: BTreeMap<String, String>,
    /// The libraries that it can do without, each on one arch.
    libraries: Vec<OptionalLibrary>,
    /// The first archive inside it, its format, and how many more there are.
    unopened: Option<(String, &'static str, usize)>,
}

impl Survey {
    pub fn read(path: &Path, catalog: &Catalog, detail: Detail) -> Result<Self, Problem> {
        let name = path.display().to_string();
        let mut survey = Self { name: name.clone(), ..Self::default() };
        let walked = walk(path, |member| survey.add(member, catalog, detail));
        survey.single = matches!(walked, Ok(Container::File));
        match walked {
            Ok(container @ (Container::File | Container::Folder)) => {
                for (archive, relative) in kpack::archives_outside(&survey.files, path, container) {
                    survey.add_kpack_archive(&archive, relative, catalog, detail);
                }
            }
            Ok(_) => {}
            Err(error) if survey.read == 0 => return Err(Damage { path: name, error }.problem()),
            Err(error) => {
                // A tar archive ends at a damaged member, which has been reported already.
                let is_reported = |last: &Damage| matches!(&error, Error::Within { place, .. } if *place == last.path);
                if !survey.damage.last().is_some_and(is_reported) {
                    survey.damage.push(Damage { path: name.clone(), error });
                }
            }
        }
        match &survey.unopened {
            None => {}
            Some((_, kind, _)) if survey.single => {
                let problem = format!("{name} is packed with {kind}, which inspect does not open");
                return Err(
                    Problem::new(printable(&problem)).help("unpack it, and give the result")
                );
            }
            Some((path, _, 0)) => survey
                .warnings
                .push(format!("{path} is an archive, and was not opened; inspect it on its own")),
            Some((path, _, more)) => survey.warnings.push(format!(
                "{path} and {more} more are archives, and were not opened; inspect each on its own"
            )),
        }
        Ok(survey)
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
            self.damage.push(Damage { path: relative, error });
        }
    }

    fn add(&mut self, member: Member, catalog: &Catalog, detail: Detail) {
        if member.link.is_some() {
            return;
        }
        self.read += 1;
        let path = member.path.clone();
        let (mut scan, mut errors) = member.salvage(catalog, detail);
        if let Ok(content) = member.content() {
            if let Ok(Some(kind)) = archive_kind(content) {
                match &mut self.unopened {
                    Some((.., more)) => *more += 1,
                    None => self.unopened = Some((path.clone(), kind, 0)),
                }
            } else if !scan.is_empty() && content.starts_with(b"MZ") {
                self.os = Some(Os::Windows);
            } else if !scan.is_empty() && content.starts_with(b"\x7fELF") {
                self.os.get_or_insert(Os::Linux);
            } else if let Some(folder) = path.strip_suffix(Manifest::PATH)
                && (folder.is_empty() || folder.ends_with('/'))
                && content.len() <= MAX_MANIFEST
                // Many other things have a file of this name.
                && let Ok(bytes) = content.head(MAX_MANIFEST)
                && let Ok(manifest) = serde_json::from_slice(&bytes)
            {
                self.note(folder, manifest);
            }
        }
        if errors.is_empty() {
            errors.extend(member.verify().err());
        }
        let room = MAX_REMARKS.saturating_sub(self.damage.len());
        let damage = errors.into_iter().map(|error| Damage { path: path.clone(), error });
        self.damage.extend(damage.take(room));
        let room = MAX_REMARKS.saturating_sub(self.warnings.len());
        self.warnings
            .extend(scan.warnings.drain(..).take(room).map(|text| format!("{path}: {text}")));
        if !scan.is_empty() {
            self.files.push(File { path, scan });
        }
    }

    /// The component or library that `path` is part of, if a device of `arch` can do without it.
    pub fn spare(&self, path: &str, arch: &Arch) -> Option<&str> {
        let declared = |optional: &&OptionalLibrary| {
            optional.arch.stands_for(arch) && is_part_of(path, &optional.library)
        };
        let library = || self.libraries.iter().find(declared).map(|optional| &optional.library);
        self.optional.get(path).or_else(library).map(String::as_str)
    }

    fn note(&mut self, folder: &str, manifest: Manifest) {
        // One package is all that an answer can be about.
        if std::mem::replace(&mut self.package, true) {
            return;
        }
        self.os = Some(manifest.platform.os());
        self.libraries = manifest.policy.optional.into_iter().take(MAX_REMARKS).collect();
        let optional = manifest.components.iter().filter(|component| !component.required);
        let fatbins = optional.flat_map(|own| own.fatbins.iter().map(move |fatbin| (own, fatbin)));
        for (component, fatbin) in fatbins.take(MAX_OPTIONAL) {
            let name = component.name.chars().take(100).collect();
            self.optional.insert(format!("{folder}{}", fatbin.path), name);
        }
    }
}
