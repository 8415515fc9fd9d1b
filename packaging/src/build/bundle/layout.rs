//! Decides where the DLLs of a Windows package go.
//!
//! Windows looks for DLLs beside the program, so they normally go there. But ROCm's libraries look
//! for their device code in `../.kpack`, which would be outside the package if they were in its
//! root. In that case they go into a folder of their own, which must be on `PATH`.
//!
//! The HIP runtime always stays beside the program, because Windows would otherwise find the
//! driver's copy in System32 before it searches `PATH`.

use fatship_gpu::Os;

use super::{Bundle, BundledFile, Source};
use crate::build::arch_data::is_data_of;
use crate::build::libraries::is_hip_runtime;
use crate::build::paths::{self, parent};
use crate::build::vendor_libraries::is_sdk;
use crate::library_name::file_name;

/// The folder for ROCm's DLLs. Strata's own packages use the same one.
const ROCM_FOLDER: &str = "rocm/bin";

impl Bundle<'_> {
    /// The folders of the package that must be on `PATH` for its programs to start.
    pub fn library_path(&self) -> Vec<String> {
        if self.platform.os() != Os::Windows || self.program_folder() == ROCM_FOLDER {
            return Vec::new();
        }
        let binaries = self.entries.values().filter(|entry| entry.item.binary.is_some());
        let (inside, outside): (Vec<&BundledFile>, Vec<&BundledFile>) =
            binaries.partition(|entry| parent(&entry.item.path) == ROCM_FOLDER);
        let is_needed = |entry: &&BundledFile| {
            let name = file_name(&entry.item.path);
            let mut imports =
                outside.iter().flat_map(|other| &other.item.binary).flat_map(|b| &b.imports);
            let is_imported = imports.any(|import| import.eq_ignore_ascii_case(name));
            let has_copy = self.has(&paths::join(self.program_folder(), name).unwrap_or_default());
            entry.is_fetched() || (is_imported && !has_copy)
        };
        if inside.iter().any(is_needed) { vec![ROCM_FOLDER.to_owned()] } else { Vec::new() }
    }

    /// The main program's folder, or the package's root while that program is not known yet.
    pub(super) fn program_folder(&self) -> &str {
        self.claims.engine.as_deref().map_or("", parent)
    }

    /// Moves each fetched DLL to its place, which depends on the program and on the other DLLs.
    pub(super) fn place_dlls(&mut self) {
        if self.platform.os() != Os::Windows {
            return;
        }
        let beside = self.program_folder();
        let fetched = || self.entries.values().filter(|entry| entry.is_fetched());
        let reaches_outside = |entry: &BundledFile| {
            let archives = self.kpacks_of(&entry.from.with_file_name(""), &entry.item);
            archives.iter().any(|archive| paths::join(beside, archive).is_none())
        };
        let needs_folder = fetched().any(reaches_outside);
        let mut moves = Vec::new();
        for entry in fetched() {
            let path = &entry.item.path;
            let is_rocm =
                (is_sdk(path) || entry.item.code.kpack.is_some()) && !is_hip_runtime(path);
            let folder = if needs_folder && is_rocm { ROCM_FOLDER } else { beside };
            if parent(path) != folder {
                moves.push((path.clone(), folder.to_owned()));
            }
        }
        if !moves.is_empty() {
            // The libraries' data is added again afterwards, relative to their new places.
            self.entries.retain(|_, entry| entry.source != Source::LibraryData);
        }
        for (library, folder) in moves {
            self.move_library(&library, &folder);
        }
    }

    /// Moves a library, and the data that the matrix has put beside it.
    fn move_library(&mut self, library: &str, folder: &str) {
        let belongs = |path: &&String| *path == library || is_data_of(path, library);
        let moved: Vec<String> = self.entries.keys().filter(belongs).cloned().collect();
        for old in moved {
            let Some(mut entry) = self.entries.remove(&old) else { continue };
            let relative = old[parent(library).len()..].trim_start_matches('/');
            let new = paths::join(folder, relative).unwrap_or_default();
            for named in self.opened_by_name.iter_mut().filter(|named| **named == old) {
                named.clone_from(&new);
            }
            entry.item.path.clone_from(&new);
            // If the engine already has a file there, keep it: the engine was built with that one.
            self.entries.entry(new).or_insert(entry);
        }
    }
}
