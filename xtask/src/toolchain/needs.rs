//! What the plan asks of each toolchain.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Arch, Version};

use super::environments::{Environments, Request};
use super::wheels;
use crate::matrix::{Matrix, Toolchain, ToolchainKind};
use crate::plan::Package;

pub struct Need<'a> {
    pub toolchain: &'a Toolchain,
    pub(super) archs: BTreeSet<&'a Arch>,
    /// The highest `min_toolchain` that the plan took as met.
    pub(super) at_least: Option<&'a Version>,
    pub(super) packages: Vec<&'a Package<'a>>,
}

impl<'a> Need<'a> {
    fn new(toolchain: &'a Toolchain) -> Self {
        Self { toolchain, archs: BTreeSet::new(), at_least: None, packages: Vec::new() }
    }

    /// The wheels that stand for it, if it is to come from wheels.
    pub fn wheels(
        &self,
        matrix: &Matrix,
        environments: &'a Environments,
    ) -> Option<wheels::Sdk<'a>> {
        let wheels = self.toolchain.wheels.as_ref().filter(|_| self.toolchain.path.is_none())?;
        let archs: Vec<Arch> = self.archs.iter().copied().cloned().collect();
        Some(wheels::Sdk::new(wheels, &archs, &matrix.catalog, environments))
    }
}

/// Whether there is a locked build for a toolchain.
pub fn installs_itself(toolchain: &Toolchain) -> bool {
    toolchain.path.is_none()
        && (toolchain.wheels.is_some() || Request::compiler(toolchain).is_some())
}

/// The toolchains that these packages compile with.
pub fn needs<'a>(packages: &'a [Package<'a>]) -> Vec<Need<'a>> {
    let mut needs: BTreeMap<&str, Need> = BTreeMap::new();
    for decision in packages.iter().flat_map(Package::with_compiler) {
        let Some(toolchain) = decision.toolchain else { continue };
        let need = needs.entry(&toolchain.name).or_insert(Need::new(toolchain));
        need.archs.extend(&decision.archs);
        let floors = decision.component.min_toolchain.iter();
        let met =
            floors.filter(|floor| decision.archs.iter().any(|arch| floor.applies(toolchain, arch)));
        need.at_least = need.at_least.max(met.map(|floor| &floor.version.value).max());
    }
    for package in packages {
        let Some(toolchain) = package.engine_toolchain() else { continue };
        needs.entry(&toolchain.name).or_insert(Need::new(toolchain)).archs.extend(&package.archs);
    }
    // The bundler looks first in the SDK of a package's first component.
    for package in packages {
        let is_sdk = |toolchain: &&Toolchain| toolchain.kind != ToolchainKind::Llvm;
        let first = package.toolchains().find(is_sdk);
        if let Some(need) = first.and_then(|toolchain| needs.get_mut(toolchain.name.as_str())) {
            need.packages.push(package);
        }
    }
    needs.into_values().collect()
}
