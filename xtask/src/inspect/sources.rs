//! Groups the files' units by what a card needs code from.
//!
//! A card usually needs code from each unit of each file. But where code is kept in a file for each
//! arch, a card needs only its own file, so such files count as one unit together.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use fatship_fatbin::Unit;
use fatship_gpu::Vendor;

use super::inspection::Inspection;
use super::kpack;
use super::scanned::File;
use crate::term::Problem;

/// One file, or a set of files that are each for one arch.
pub struct Source<'a> {
    /// The file's path, or a description of the set.
    pub label: String,
    pub file_count: usize,
    pub units: Vec<Cow<'a, Unit>>,
}

impl<'a> Source<'a> {
    fn of_file(file: &'a File) -> Self {
        let units = file.scan.units.iter().map(Cow::Borrowed).collect();
        Self { label: file.path.clone(), file_count: 1, units }
    }

    fn of_units(label: String, file_count: usize, units: impl IntoIterator<Item = Unit>) -> Self {
        Self { label, file_count, units: units.into_iter().map(Cow::Owned).collect() }
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().map(AsRef::as_ref)
    }
}

/// The plain files and split binaries, then the sets of files for one arch each, and then the code
/// in kpack archives whose binaries were not read.
pub fn group(inspection: &Inspection) -> Result<Vec<Source<'_>>, Problem> {
    let joined_scans = kpack::join(&inspection.files)?;
    let markers = inspection.files.iter().filter_map(|file| file.scan.kpack.as_ref());
    let split_binaries: BTreeSet<&str> = markers.map(|marker| marker.name.as_str()).collect();

    let mut sources = Vec::new();
    let mut sets = PerArchSets::default();
    let mut orphans = OrphanedCode::default();
    for (file, joined_scan) in inspection.files.iter().zip(joined_scans) {
        if let Some(scan) = joined_scan {
            sources.push(Source::of_units(file.path.clone(), 1, scan.units));
        } else if kpack::is_archive(file) {
            orphans.add(file, &split_binaries);
        } else if !inspection.optional.contains_key(&file.path)
            && let Some(label) = per_arch_label(file)
        {
            sets.add(label, file);
        } else {
            sources.push(Source::of_file(file));
        }
    }
    sources.extend(sets.into_sources());
    sources.extend(orphans.into_sources());
    Ok(sources)
}

/// The files that are each for one arch, in sets by their label and vendor.
#[derive(Default)]
struct PerArchSets<'a> {
    sets: BTreeMap<(String, Option<Vendor>), PerArchSet<'a>>,
}

struct PerArchSet<'a> {
    files: Vec<&'a File>,
    /// One unit with the images of all those files.
    merged: Unit,
}

impl<'a> PerArchSets<'a> {
    fn add(&mut self, label: String, file: &'a File) {
        let Some(first) = counted_units(file).next() else { return };
        let set = self
            .sets
            .entry((label, first.vendor))
            .or_insert_with(|| PerArchSet { files: Vec::new(), merged: without_images(first) });
        set.files.push(file);
        for unit in counted_units(file) {
            add_images(&mut set.merged, unit);
        }
    }

    fn into_sources(self) -> impl Iterator<Item = Source<'a>> {
        self.sets.into_iter().map(|((label, _), set)| match set.files[..] {
            [only] => Source::of_file(only),
            _ => Source::of_units(label, set.files.len(), [set.merged]),
        })
    }
}

/// The code in kpack archives that belongs to none of the split binaries that were read.
#[derive(Default)]
struct OrphanedCode<'a> {
    /// Each binary's units by their keys, with the images from all archives.
    binaries: BTreeMap<&'a str, BTreeMap<&'a str, Unit>>,
}

impl<'a> OrphanedCode<'a> {
    fn add(&mut self, archive: &'a File, split_binaries: &BTreeSet<&str>) {
        for unit in &archive.scan.units {
            let key = unit.name.as_deref().unwrap_or_default();
            let binary = key.rsplit_once('#').map_or(key, |(binary, _)| binary);
            if !split_binaries.contains(binary) {
                let units = self.binaries.entry(binary).or_default();
                let merged = units.entry(key).or_insert_with(|| without_images(unit));
                add_images(merged, unit);
            }
        }
    }

    fn into_sources(self) -> impl Iterator<Item = Source<'a>> {
        self.binaries.into_iter().map(|(binary, units)| {
            Source::of_units(format!("kpack code of {binary}"), 1, units.into_values())
        })
    }
}

/// A file's units that count for coverage.
fn counted_units(file: &File) -> impl Iterator<Item = &Unit> {
    file.scan.units.iter().filter(|unit| unit.counts())
}

fn without_images(unit: &Unit) -> Unit {
    let mut empty = unit.clone();
    empty.images.clear();
    empty.relink.clear();
    empty
}

/// Copies a unit's images into `merged`, without their kernels, which coverage does not need.
fn add_images(merged: &mut Unit, unit: &Unit) {
    for image in unit.images.iter().chain(&unit.relink) {
        let mut image = image.clone();
        image.kernels = Vec::new();
        merged.images.push(image);
    }
}

/// The label of a file's set, if it has code for one chip and its path names that chip.
///
/// The label is the file's folder, with `*` for the chip's name and for the file's name.
fn per_arch_label(file: &File) -> Option<String> {
    let mut images = counted_units(file).flat_map(|unit| &unit.images);
    let chip = images.next()?.arch.base();
    if images.any(|image| image.arch.base() != chip) {
        return None;
    }
    let path = &file.path;
    let chip = chip.to_string();
    let spellings = [chip.replace('_', ""), chip];
    let name = spellings.iter().find(|name| names_chip(path, name))?;
    let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    Some(format!("{}*", folder.replace(name, "*")))
}

/// Whether a path has the chip's name with no digit after it. `sm_90a` names sm_90, but `gfx1030`
/// does not name gfx103.
fn names_chip(path: &str, chip: &str) -> bool {
    path.match_indices(chip).any(|(start, _)| {
        let after = &path[start + chip.len()..];
        !after.starts_with(|c: char| c.is_ascii_digit())
    })
}
