//! Checks that the package's libraries have the symbols and symbol versions that are asked of them.
//!
//! They do not if a library is from another build than the file that imports it.

use std::collections::HashSet;

use fatship_gpu::Os;

use super::finding::FindingKind;
use super::loader::{Load, Loader};
use super::results::Results;
use crate::build::binary::{Binary, ImportedSymbol, Symbols};
use crate::build::package_file::PackageFile;
use crate::build::system_libraries::{is_system_library, versions_all_symbols};
use crate::library_name::stem;

const FIX: &str = "ship the build of that library which this file was linked against";

pub fn check(binaries: &[(&PackageFile, &Binary)], loader: &Loader, results: &mut Results) {
    let all: Vec<Option<&Symbols>> =
        binaries.iter().map(|(_, binary)| binary.symbols.as_deref()).collect();
    let mut reported = HashSet::new();
    for &(item, binary) in binaries {
        let problem = missing_version(item, binary, loader)
            .or_else(|| missing_in_named_library(item, binary, &all, loader))
            .or_else(|| missing_in_own_family(item, binary, &all, loader));
        if let Some(problem) = problem {
            results.report(FindingKind::UnresolvedImport, &item.path, problem, FIX);
            reported.insert(&item.path);
        }
    }
    for load in loader.loads.iter().filter(|load| !reported.contains(&load.root.path)) {
        if let Some(problem) = missing_in_all_libraries(load, loader) {
            results.report(FindingKind::UnresolvedImport, &load.root.path, problem, FIX);
        }
    }
}

fn missing_version(item: &PackageFile, binary: &Binary, loader: &Loader) -> Option<String> {
    for needed in binary.needed_versions.iter().filter(|needed| !needed.is_weak) {
        let Some((file, library)) = loader.library(item, &needed.library) else { continue };
        // The loader usually only warns of a library that has no versions at all.
        let defined = &library.defined_versions;
        if !defined.is_empty() && !defined.contains(&needed.name) {
            return Some(format!("needs version {}, which {} lacks", needed.name, file.path));
        }
    }
    None
}

/// Checks the symbols that are imported from a certain library.
fn missing_in_named_library(
    item: &PackageFile,
    binary: &Binary,
    all: &[Option<&Symbols>],
    loader: &Loader,
) -> Option<String> {
    for (name, imported) in &binary.symbols.as_ref()?.imports {
        let Some((file, library)) = loader.library(item, name) else { continue };
        let Some(exported) = &library.symbols else { continue };
        // Windows takes its own DLLs from its own folder.
        if binary.os == Os::Windows && is_system_library(name, Os::Windows) {
            continue;
        }
        // glibc's loader takes a symbol from any library that has it.
        let is_elsewhere = |symbol| binary.os == Os::Linux && is_anywhere(symbol, all);
        let is_missing = |symbol| !exported.exports(symbol) && !is_elsewhere(symbol);
        if let Some(missing) = describe(imported, is_missing) {
            return Some(format!("imports {missing}, which {} lacks", file.path));
        }
    }
    None
}

/// Checks a Linux file's symbols that have no version, and are named after one of its libraries, as
/// `ggml_init` is after `libggml-base.so`.
fn missing_in_own_family(
    item: &PackageFile,
    binary: &Binary,
    all: &[Option<&Symbols>],
    loader: &Loader,
) -> Option<String> {
    let imported = binary.symbols.as_ref()?.imports.get("")?;
    binary.imports.iter().find_map(|name| {
        let (file, _) = loader.library(item, name)?;
        let family = format!("{}_", stem(name).split(['-', '_']).next()?);
        let is_missing =
            |symbol: &ImportedSymbol| symbol.name.starts_with(&family) && !is_anywhere(symbol, all);
        Some(format!("imports {}, which {} lacks", describe(imported, is_missing)?, file.path))
    })
}

/// Whether some file exports a symbol, or has symbols that are not known.
fn is_anywhere(symbol: &ImportedSymbol, all: &[Option<&Symbols>]) -> bool {
    all.iter().any(|file| file.is_none_or(|symbols| symbols.exports(symbol)))
}

/// Checks a Linux program's symbols that have no version, and so name no library.
///
/// A library may leave such symbols to whatever loads it, but a linker lets no program do that.
fn missing_in_all_libraries(load: &Load, loader: &Loader) -> Option<String> {
    let program = load.root.binary.as_ref().filter(|binary| binary.is_program)?;
    let imported = program.symbols.as_ref()?.imports.get("")?;
    // A program for another C library has no versions, and nothing can be told.
    if program.needed_versions.is_empty() {
        return None;
    }
    let mut loaded = Vec::new();
    for file in &load.files {
        let binary = file.binary.as_ref()?;
        let is_known =
            |name: &String| versions_all_symbols(name) || loader.library(file, name).is_some();
        if !binary.imports.iter().all(is_known) {
            return None;
        }
        loaded.push(binary.symbols.as_ref()?);
    }
    let missing = describe(imported, |symbol| !loaded.iter().any(|file| file.exports(symbol)))?;
    Some(format!("imports {missing}, which none of its libraries has"))
}

/// Names the first missing symbol, and counts the others.
fn describe<'a>(
    imported: &'a [ImportedSymbol],
    is_missing: impl Fn(&'a ImportedSymbol) -> bool,
) -> Option<String> {
    let mut missing = imported.iter().filter(|symbol| is_missing(symbol));
    let first = &missing.next()?.name;
    Some(match missing.count() {
        0 => format!("the symbol `{first}`"),
        more => format!("`{first}` and {more} more symbols"),
    })
}
