//! Checks that the loader finds a library for every import.

use std::collections::BTreeSet;

use fatship_gpu::{Os, join};

use super::claims::Claims;
use super::finding::{Declaration, Finding, FindingKind};
use super::links;
use super::loader::Loader;
use super::results::Results;
use super::tree::Lookup;
use crate::build::binary::Binary;
use crate::build::libraries::is_hip_runtime;
use crate::build::package_file::PackageFile;
use crate::build::paths::{self, parent};
use crate::build::system_libraries::{is_provided, is_visual_cpp_runtime};
use crate::library_name::file_name;

pub fn check(
    binaries: &[(&PackageFile, &Binary)],
    loader: &Loader,
    claims: &Claims,
    results: &mut Results,
) {
    let mut from_elsewhere = BTreeSet::new();
    for &(item, binary) in binaries {
        for name in &binary.imports {
            let import = Import { item, binary, name, loader, claims };
            match loader.provider(item, name) {
                Lookup::File(found) => results.findings.extend(import.unusable(found)),
                _ if import.is_expected() => {}
                // The link is reported for itself.
                Lookup::BrokenLink(link) if link.is_named_like_library() => {}
                _ if import.may_come_from_another_wheel() => {
                    from_elsewhere.insert(file_name(name));
                }
                // Weak libraries are meant to be absent, but few programs survive a missing DLL.
                _ if !binary.requires(name) && (claims.is_foreign || binary.os == Os::Macos) => {
                    let text = format!("uses {name} if the PC has it");
                    results.remark(FindingKind::UnresolvedImport, &item.path, text);
                }
                _ => results.findings.push(import.unresolved()),
            }
        }
    }
    if !from_elsewhere.is_empty() {
        let libraries = join(from_elsewhere);
        results.notes.push(format!("it expects these from other wheels or a GPU SDK: {libraries}"));
    }
}

struct Import<'a> {
    item: &'a PackageFile,
    binary: &'a Binary,
    name: &'a str,
    loader: &'a Loader<'a>,
    claims: &'a Claims,
}

impl Import<'_> {
    /// Whether it is there at run time, although the loader does not find it in the package.
    fn is_expected(&self) -> bool {
        let os = self.binary.os;
        if is_provided(self.name, os, &self.claims.policy) || self.is_apples_runtime() {
            return true;
        }
        let Some(wheel) = &self.claims.wheel else { return false };
        let is_in_added_folder = os == Os::Windows
            && wheel.adds_dll_folders
            && self.loader.tree.anywhere(self.name).is_some_and(PackageFile::is_library);
        is_in_added_folder || wheel.can_expect(self.name, os)
    }

    /// Whether it is Swift's or C++'s runtime, which an rpath into macOS leads to.
    fn is_apples_runtime(&self) -> bool {
        let is_runtime =
            ["@rpath/libswift", "@rpath/libc++"].iter().any(|name| self.name.starts_with(name));
        is_runtime && self.binary.search.iter().any(|folder| folder.starts_with("/usr/lib"))
    }

    fn may_come_from_another_wheel(&self) -> bool {
        let Some(wheel) = &self.claims.wheel else { return false };
        !self.is_builder_path()
            && self.loader.tree.anywhere(self.name).is_none()
            && wheel.may_get_elsewhere(self.name, &self.binary.search)
    }

    fn is_builder_path(&self) -> bool {
        self.name.contains('/') && !self.name.starts_with(['@', '$'])
    }

    /// The finding, if the file that the loader finds is not a library.
    fn unusable(&self, found: &PackageFile) -> Option<Finding> {
        let problem = match &found.binary {
            Some(binary) if binary.can_be_imported => return None,
            Some(_) => "a program or plug-in",
            None if found.damage.is_some()
                || links::stand_in(found, &self.loader.tree).is_some() =>
            {
                return None;
            }
            None => "not a library",
        };
        let reason = format!("but {} is {problem}, so the loader refuses it", found.path);
        Some(self.finding(&reason, "ship the library itself under that name"))
    }

    fn unresolved(&self) -> Finding {
        if self.is_builder_path() {
            return Finding::new(
                FindingKind::BuilderPath,
                &self.item.path,
                format!("imports {}, a path on the builder", self.name),
                "give that library a name of its own (-soname, or -install_name @rpath/…) and link again",
            );
        }
        if let Some(found) = self.loader.tree.anywhere(self.name) {
            let reason = format!("which is at {}, where the loader does not look", found.path);
            return self.finding(&reason, &self.fix_for_misplaced_library(&found.path));
        }
        if is_hip_runtime(self.name) && self.claims.policy.hip_runtime.is_none() {
            let finding = self.finding(
                "the HIP runtime, and nothing says where that comes from",
                "choose `hip_runtime: system` or `bundled` under `bundle`",
            );
            return finding.resolved_by(Declaration::HipRuntime);
        }
        let reason = if self.claims.is_wheel() && is_visual_cpp_runtime(self.name) {
            "which comes with neither Windows nor Python, but with the Visual C++ Redistributable"
        } else {
            "which is neither in the package nor on a clean PC"
        };
        let fix = if self.claims.is_foreign {
            "ship it, unless users are known to have it"
        } else {
            "bundle it (`search` says where it is), or if users have it, list it under `system`"
        };
        self.finding(reason, fix).resolved_by(Declaration::Library(file_name(self.name).to_owned()))
    }

    /// How to make the importer find the library at `library`.
    fn fix_for_misplaced_library(&self, library: &str) -> String {
        match self.binary.os {
            Os::Windows if self.claims.is_wheel() => {
                "move it beside this file, or call os.add_dll_directory for its folder".to_owned()
            }
            Os::Windows => "move it beside the program".to_owned(),
            _ if file_name(library) != file_name(self.name) => {
                "give it that name in exactly that letter case".to_owned()
            }
            Os::Linux if self.item.is_unchangeable() => {
                "have the file that loads this one import it too, since this one may not be changed"
                    .to_owned()
            }
            Os::Linux => {
                let folder = paths::from_origin(&self.item.path, parent(library));
                format!("add {folder} to this file's RPATH")
            }
            Os::Macos if !self.name.starts_with('@') => {
                "give that library an -install_name that starts with @rpath, and link again"
                    .to_owned()
            }
            Os::Macos => "add that folder as an rpath that starts with @loader_path".to_owned(),
        }
    }

    fn finding(&self, reason: &str, fix: &str) -> Finding {
        let problem = format!("imports {}, {reason}", self.name);
        Finding::new(FindingKind::UnresolvedImport, &self.item.path, problem, fix)
    }
}
