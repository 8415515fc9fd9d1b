//! The units that a card needs code from, across all files.
//!
//! Mostly these are the files' own units. But where code is kept in a file for each arch, a card
//! needs only its own, so such files count as one unit together.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use fatship_fatbin::{Coverage, CoverageIndex, FoundImage, Unit};
use fatship_gpu::{Arch, ArchInfo, Catalog, Target};

use super::kpack;
use super::scanned::File;
use super::survey::Survey;
use crate::term::Problem;

/// One file, or one set of files for an arch each.
pub struct Source<'a> {
    pub label: String,
    pub files: usize,
    pub units: Vec<Cow<'a, Unit>>,
}

impl Source<'_> {
    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().map(AsRef::as_ref)
    }
}

pub struct Parts<'a> {
    pub catalog: &'a Catalog,
    pub sources: Vec<Source<'a>>,
    pub archs: Vec<Arch>,
    pub partial: Vec<Arch>,
    survey: &'a Survey,
    tally: CoverageIndex<'a>,
    /// The source of each unit in the tally.
    owners: Vec<usize>,
}

impl<'a> Parts<'a> {
    pub fn of(survey: &'a Survey, catalog: &'a Catalog) -> Result<Self, Problem> {
        let joined = kpack::join(&survey.files)?;
        let split: BTreeSet<&str> =
            survey.files.iter().filter_map(|file| Some(&*file.scan.kpack.as_ref()?.name)).collect();
        let (mut sources, mut sets) = (Vec::new(), BTreeMap::new());
        let mut moved = BTreeMap::<&str, BTreeMap<_, Unit>>::new();
        for (file, joined) in survey.files.iter().zip(joined) {
            let optional = survey.optional.contains_key(&file.path);
            let source = |units| Source { label: file.path.clone(), files: 1, units };
            if let Some(scan) = joined {
                sources.push(source(scan.units.into_iter().map(Cow::Owned).collect()));
            } else if kpack::is_archive(file) {
                for unit in &file.scan.units {
                    let key = unit.name.as_deref().unwrap_or_default();
                    let binary = key.rsplit_once('#').map_or(key, |(binary, _)| binary);
                    if !split.contains(binary) {
                        merge(
                            moved
                                .entry(binary)
                                .or_default()
                                .entry(key)
                                .or_insert_with(|| blank(unit)),
                            unit,
                        );
                    }
                }
            } else if let Some(label) = set_label(file).filter(|_| !optional) {
                let units = || file.scan.units.iter().filter(|unit| unit.counts());
                let Some(first) = units().next() else { continue };
                let (files, all) =
                    sets.entry((label, first.vendor)).or_insert((Vec::new(), blank(first)));
                files.push(file);
                units().for_each(|unit| merge(all, unit));
            } else {
                sources.push(source(file.scan.units.iter().map(Cow::Borrowed).collect()));
            }
        }
        sources.extend(sets.into_iter().map(|((label, _), (files, unit))| {
            let (label, units) = match files[..] {
                [only] => (only.path.clone(), only.scan.units.iter().map(Cow::Borrowed).collect()),
                _ => (label, vec![Cow::Owned(unit)]),
            };
            Source { label, files: files.len(), units }
        }));
        sources.extend(moved.into_iter().map(|(binary, units)| {
            let units = units.into_values().map(Cow::Owned).collect();
            Source { label: format!("kpack code of {binary}"), files: 1, units }
        }));

        let units = || sources.iter().flat_map(Source::units);
        let archs = fatship_fatbin::archs(survey.files.iter().flat_map(|file| &file.scan.units));
        // An archive that its binary does not reach has archs that are in no unit at all.
        let (held, lacked) = (fatship_fatbin::archs(units()), fatship_fatbin::partial(units()));
        let is_partial =
            |arch: &&Arch| held.binary_search(arch).is_err() || lacked.binary_search(arch).is_ok();
        let partial = archs.iter().filter(is_partial).cloned().collect();
        let tally = CoverageIndex::new(units(), catalog);
        let owners = sources.iter().enumerate();
        let owners =
            owners.flat_map(|(index, source)| source.units.iter().map(move |_| index)).collect();
        Ok(Self { catalog, sources, archs, partial, survey, tally, owners })
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.sources.iter().flat_map(Source::units)
    }

    pub fn coverage(&self, target: &Target) -> Coverage {
        self.tally.coverage(target)
    }

    /// The sources with units that lack code, each with their number.
    pub fn lacking(&self, coverage: &Coverage) -> Vec<(&Source<'a>, usize)> {
        let runs = coverage.missing.chunk_by(|&a, &b| self.owners[a] == self.owners[b]);
        runs.map(|run| (&self.sources[self.owners[run[0]]], run.len())).collect()
    }

    /// Whether all that a device of `arch` cannot do without has code.
    pub fn suffices(&self, arch: &Arch, coverage: &Coverage) -> bool {
        let spare = |(source, _): &(&Source, _)| self.survey.spare(&source.label, arch).is_some();
        coverage.covered > 0 && self.lacking(coverage).iter().all(spare)
    }

    /// Every chip in the catalog that some unit has code for, on a driver that is new enough.
    pub fn chips(&self) -> Vec<(&'a ArchInfo, Coverage)> {
        let chips = self.catalog.archs().iter().filter(|info| !info.is_generic());
        let chips = chips.map(|info| (info, self.coverage(&info.name.clone().into())));
        chips.filter(|(_, coverage)| coverage.covered > 0).collect()
    }
}

fn blank(like: &Unit) -> Unit {
    let mut unit = like.clone();
    unit.images.clear();
    unit.relink.clear();
    unit
}

fn merge(all: &mut Unit, unit: &Unit) {
    all.images.extend(unit.images.iter().chain(&unit.relink).map(|found| {
        let mut found = FoundImage::clone(found);
        found.kernels = Vec::new();
        found
    }));
}

/// If a file's path names the one chip that it is for: its folder, with that name left open.
fn set_label(file: &File) -> Option<String> {
    let mut chips =
        file.scan.units.iter().filter(|unit| unit.counts()).flat_map(|unit| &unit.images);
    let chip = chips.next()?.arch.base();
    if chips.any(|found| found.arch.base() != chip) {
        return None;
    }
    let (path, name) = (&file.path, chip.to_string());
    // `sm_90a` names sm_90, but `gfx1030` does not name gfx103.
    let named = |name: &String| {
        let ends = |at: usize| !path[at + name.len()..].starts_with(|c: char| c.is_ascii_digit());
        path.match_indices(name).any(|(at, _)| ends(at))
    };
    let name = [name.replace('_', ""), name].into_iter().find(named)?;
    let folder = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    Some(format!("{}*", folder.replace(&name, "*")))
}
