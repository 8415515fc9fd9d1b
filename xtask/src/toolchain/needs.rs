//! What the plan asks of each toolchain.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use fatship_gpu::{Arch, Platform, Version};
use fatship_packaging::build::devices;

use super::install::Environments;
use super::install::wheels::{Chips, Sdk};
use crate::matrix::{Matrix, Toolchain, ToolchainKind};
use crate::plan::Package;

/// What the planned packages need of one toolchain.
pub struct Need<'a> {
    pub toolchain: &'a Toolchain,
    pub(super) archs: BTreeSet<&'a Arch>,
    /// The highest `min_toolchain` that the plan took as met.
    pub(super) at_least: Option<&'a Version>,
    /// The packages that take their libraries from it.
    pub(super) packages: Vec<&'a Package<'a>>,
}

impl<'a> Need<'a> {
    fn new(toolchain: &'a Toolchain) -> Self {
        Self { toolchain, archs: BTreeSet::new(), at_least: None, packages: Vec::new() }
    }

    /// The wheels that stand for it, if it is a ROCm that names no install.
    pub fn wheels(
        &self,
        matrix: &Matrix,
        environments: &'a Environments,
    ) -> Option<Result<Sdk<'a>>> {
        let toolchain = self.toolchain;
        if toolchain.kind != ToolchainKind::Rocm || toolchain.path.is_some() {
            return None;
        }
        let host = environments.host?;
        let mut chips = self.windows_chips(matrix);
        chips.insert(host, self.chips(matrix, |package| package.platform == host));
        let (version, index) = match &toolchain.wheels {
            Some(wheels) => (Some(wheels.version.clone()), wheels.index.as_deref()),
            None => (toolchain.version.as_ref().map(Version::to_string), None),
        };
        Some(Sdk::new(version.as_deref(), index, chips, environments))
    }

    /// The Windows wheels that go with an install of this version, if any package takes them.
    pub(super) fn windows_wheels(
        &self,
        version: &Version,
        matrix: &Matrix,
        environments: &'a Environments,
    ) -> Option<Result<Sdk<'a>>> {
        let chips = self.windows_chips(matrix);
        if chips.is_empty() {
            return None;
        }
        let series = format!("{}.{}", version.major(), version.minor());
        let index = self.toolchain.wheels.as_ref().and_then(|wheels| wheels.index.as_deref());
        Some(Sdk::new(Some(&series), index, chips, environments))
    }

    fn windows_chips(&self, matrix: &Matrix) -> Chips {
        if !self.packages.iter().any(|package| package.takes_windows_wheels()) {
            return Chips::new();
        }
        [(Platform::WindowsX86_64, self.chips(matrix, Package::takes_windows_wheels))].into()
    }

    /// The chips of some of its packages. A generic target stands for all its members.
    fn chips(&self, matrix: &Matrix, is_included: impl Fn(&Package<'a>) -> bool) -> BTreeSet<Arch> {
        let packages = self.packages.iter().filter(|package| is_included(package));
        let archs = packages.flat_map(|package| {
            devices(&package.policy.counted(&package.archs, &matrix.catalog), &matrix.catalog)
        });
        archs.map(|arch| arch.base()).collect()
    }
}

/// The toolchains that these packages compile with.
pub fn needs<'a>(packages: impl IntoIterator<Item = &'a Package<'a>>) -> Vec<Need<'a>> {
    let mut needs: BTreeMap<&str, Need> = BTreeMap::new();
    for package in packages {
        for decision in package.with_compiler() {
            let Some(toolchain) = decision.toolchain else { continue };
            let need = needs.entry(&toolchain.name).or_insert(Need::new(toolchain));
            need.archs.extend(&decision.archs);
            for floor in &decision.component.min_toolchain {
                if decision.archs.iter().any(|arch| floor.applies(toolchain, arch)) {
                    need.at_least = need.at_least.max(Some(&floor.version.value));
                }
            }
        }
        if let Some(toolchain) = package.engine_toolchain() {
            let need = needs.entry(&toolchain.name).or_insert(Need::new(toolchain));
            need.archs.extend(&package.archs);
        }
        if let Some(need) = package.sdk().and_then(|sdk| needs.get_mut(sdk.name.as_str())) {
            need.packages.push(package);
        }
    }
    needs.into_values().collect()
}
