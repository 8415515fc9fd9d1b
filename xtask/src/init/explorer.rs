//! Dry runs of one project, each made once.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use fatship_gpu::{Backend, arch_lists};

use super::dry_run::{self, Defines, Facts, Setup, Sources, System};

/// The work after which no further settings are tried.
const MAX_STEPS: usize = 4_000_000;

/// The backends that `init` writes variants for, in their order.
pub const GPU_BACKENDS: [Backend; 3] = [Backend::Hip, Backend::Cuda, Backend::Vulkan];

/// Makes dry runs of a project with different settings, and remembers the result of each.
pub struct Explorer {
    pub sources: Sources,
    runs: BTreeMap<Setup, Rc<Facts>>,
}

/// The arch list that dry runs are given. No project is likely to have it as its own, so it shows
/// whether the project uses what it is given.
pub fn sample_archs(backend: Backend) -> &'static str {
    if backend == Backend::Hip { "gfx1032;gfx1101" } else { "80-real;89-real" }
}

impl Explorer {
    pub fn new(root: &Path) -> Self {
        Self { sources: Sources::new(root), runs: BTreeMap::new() }
    }

    /// A run as `build` would make it: with an arch list for each backend in `sdks`.
    pub fn run(
        &mut self,
        system: System,
        sdks: &[Backend],
        defines: &Defines,
    ) -> Result<Rc<Facts>> {
        let mut defines = defines.clone();
        for (backend, names) in [
            (Backend::Hip, &arch_lists::HIP_VARIABLES[..]),
            (Backend::Cuda, &arch_lists::CUDA_VARIABLES),
        ] {
            if !sdks.contains(&backend) {
                continue;
            }
            for &name in names {
                defines.insert(name.into(), sample_archs(backend).into());
            }
        }
        self.run_without_archs(system, sdks, &defines)
    }

    /// A run in which the project chooses its own archs.
    pub fn run_without_archs(
        &mut self,
        system: System,
        sdks: &[Backend],
        defines: &Defines,
    ) -> Result<Rc<Facts>> {
        let setup = Setup { system, sdks: sdks.to_vec(), defines: defines.clone() };
        if let Some(facts) = self.runs.get(&setup) {
            return Ok(facts.clone());
        }
        let facts = Rc::new(dry_run::run(&mut self.sources, &setup)?);
        self.runs.insert(setup, facts.clone());
        Ok(facts)
    }

    /// Whether the project has taken so much work that a search should stop.
    pub fn is_over_budget(&self) -> bool {
        self.sources.steps > MAX_STEPS
    }
}
