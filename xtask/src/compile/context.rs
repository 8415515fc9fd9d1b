//! All that a compile depends on, beside the plan.

use super::sources::Sources;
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
}

impl Context<'_> {
    pub(super) fn compiler(&self, decision: &Decision) -> &Compiler {
        &self.compilers[toolchain_name(decision)]
    }
}

pub(super) fn toolchain_name<'a>(decision: &Decision<'a>) -> &'a str {
    decision.toolchain.map_or("", |toolchain| &toolchain.name)
}
