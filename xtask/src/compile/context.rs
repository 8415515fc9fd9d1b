//! All that a compile depends on, beside the plan.

use fatship_gpu::Arch;

use super::sources::Sources;
use crate::cache::remote::Remote;
use crate::derive;
use crate::matrix::Matrix;
use crate::plan::Decision;
use crate::toolchain::{Compiler, Compilers};
use crate::util::jobs::Limits;

/// What every compile of one build shares.
pub struct Context<'a> {
    pub matrix: &'a Matrix,
    pub sources: &'a Sources,
    pub compilers: &'a Compilers<'a>,
    pub limits: Limits,
    /// Whether to say why each unit is compiled.
    pub explain: bool,
    pub derive: derive::Options,
    pub remote: Option<&'a Remote>,
    /// If any are named, only these archs are compiled, and no package is made.
    pub only_archs: &'a [Arch],
}

impl Context<'_> {
    /// Whether this build compiles an arch's code.
    pub fn compiles(&self, arch: &Arch) -> bool {
        self.only_archs.is_empty() || self.only_archs.contains(&arch.base())
    }

    pub(super) fn compiler(&self, decision: &Decision) -> &Compiler {
        &self.compilers[toolchain_name(decision)]
    }
}

pub(super) fn toolchain_name<'a>(decision: &Decision<'a>) -> &'a str {
    decision.toolchain.map_or("", |toolchain| &toolchain.name)
}
