//! Which cards the inspected device code covers, and which files lack code for a card.

use std::collections::BTreeSet;

use fatship_fatbin::{Coverage, CoverageIndex, Unit};
use fatship_gpu::{Arch, ArchInfo, Catalog, Mismatch, Target, Vendor};
use fatship_packaging::build::is_sdk;

use super::builds;
use super::inspection::Inspection;
use super::sources::{self, Source};
use crate::term::Problem;

/// The units that a card needs code from, across all files, with an index of their coverage.
pub struct CodeCoverage<'a> {
    pub catalog: &'a Catalog,
    pub sources: Vec<Source<'a>>,
    /// Every arch that some file has code for.
    pub archs: Vec<Arch>,
    /// Those of `archs` that some unit lacks, in order.
    pub partial: Vec<Arch>,
    inspection: &'a Inspection,
    index: CoverageIndex<'a>,
    /// For each unit in `index`, the position of its source in `sources`.
    source_of_unit: Vec<usize>,
    /// The sets of sources that are builds for several SDKs.
    builds: Vec<Vec<usize>>,
}

impl<'a> CodeCoverage<'a> {
    pub fn of(inspection: &'a Inspection, catalog: &'a Catalog) -> Result<Self, Problem> {
        let sources = sources::group(inspection)?;
        let archs = fatship_fatbin::archs(inspection.units());
        let partial = partial_archs(&archs, &sources);
        let index = CoverageIndex::new(sources.iter().flat_map(Source::units), catalog);
        let mut source_of_unit = Vec::new();
        for (position, source) in sources.iter().enumerate() {
            source_of_unit.extend(std::iter::repeat_n(position, source.units.len()));
        }
        let builds = builds::sets(&sources);
        Ok(Self { catalog, sources, archs, partial, inspection, index, source_of_unit, builds })
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.sources.iter().flat_map(Source::units)
    }

    /// Which units have code for a device. Of the builds for several SDKs, only the best counts.
    pub fn coverage(&self, target: &Target) -> Coverage {
        if self.builds.is_empty() {
            return self.index.coverage(target);
        }
        let mut unused = BTreeSet::<usize>::new();
        for set in &self.builds {
            let best = set.iter().min_by_key(|&&source| self.shortfall(source, target));
            unused.extend(set.iter().filter(|&source| Some(source) != best));
        }
        let is_used =
            |(position, _): &(usize, &Unit)| !unused.contains(&self.source_of_unit[*position]);
        let (positions, units): (Vec<usize>, Vec<&Unit>) =
            self.units().enumerate().filter(is_used).unzip();
        let mut coverage = CoverageIndex::new(units, self.catalog).coverage(target);
        for unit in &mut coverage.missing {
            *unit = positions[*unit];
        }
        coverage
    }

    /// How far a source is from running on a device. The least is the best.
    fn shortfall(&self, source: usize, target: &Target) -> impl Ord + use<> {
        let coverage =
            CoverageIndex::new(self.sources[source].units(), self.catalog).coverage(target);
        let needed_driver = match coverage.mismatch {
            Some(Mismatch::Driver { needs, .. }) => Some(needs),
            _ => None,
        };
        let worst_fit = coverage.via.last().map(|(fit, image)| (*fit, image.min_api.clone()));
        let is_hopeless = coverage.covered == 0 && needed_driver.is_none();
        (is_hopeless, !coverage.missing.is_empty(), needed_driver, worst_fit)
    }

    /// The sources with units that lack code, each with the number of those units.
    pub fn lacking(&self, coverage: &Coverage) -> Vec<(&Source<'a>, usize)> {
        let source_of = |unit: usize| self.source_of_unit[unit];
        let by_source =
            coverage.missing.chunk_by(|&unit, &next| source_of(unit) == source_of(next));
        by_source.map(|units| (&self.sources[source_of(units[0])], units.len())).collect()
    }

    /// Whether there is code for a device of `arch` in everything that is not optional for it.
    pub fn suffices(&self, arch: &Arch, coverage: &Coverage) -> bool {
        // NVIDIA's libraries keep kernels for single archs, and choose among them.
        let chooses_kernels = |source: &Source, lacking: usize| {
            arch.vendor() == Vendor::Nvidia
                && coverage.mismatch.is_none()
                && is_sdk(&source.label)
                && lacking < source.units().filter(|unit| unit.counts()).count()
        };
        let may_lack_code = |&(source, lacking): &(&Source, usize)| {
            self.inspection.optional_part(&source.label, arch).is_some()
                || (self.inspection.is_package && chooses_kernels(source, lacking))
        };
        coverage.covered > 0 && self.lacking(coverage).iter().all(may_lack_code)
    }

    /// Every chip in the catalog that some unit has code for, on a driver that is new enough.
    pub fn chips(&self) -> Vec<(&'a ArchInfo, Coverage)> {
        let mut chips = Vec::new();
        for info in self.catalog.archs().iter().filter(|info| !info.is_generic()) {
            let coverage = self.coverage(&Target::from(info.name.clone()));
            if coverage.covered > 0 {
                chips.push((info, coverage));
            }
        }
        chips
    }
}

/// Those of `archs` that some unit lacks.
fn partial_archs(archs: &[Arch], sources: &[Source]) -> Vec<Arch> {
    let units = || sources.iter().flat_map(Source::units);
    let in_some_unit = fatship_fatbin::archs(units());
    let lacked_by_some_unit = fatship_fatbin::partial(units());
    // An archive that its binary does not reach has archs that are in no unit at all.
    let is_partial = |arch: &&Arch| {
        in_some_unit.binary_search(arch).is_err() || lacked_by_some_unit.binary_search(arch).is_ok()
    };
    archs.iter().filter(is_partial).cloned().collect()
}
