//! The settings of a package's cargo build that are known before any compiler is found.

use std::collections::BTreeMap;

use serde::Serialize;

use super::cmake_plan::{CmakePlan, values};
use crate::matrix::{At, Files};

#[derive(Serialize)]
pub struct CargoPlan<'a> {
    #[serde(serialize_with = "values")]
    pub features: Vec<At<String>>,
    pub default_features: bool,
    /// The matrix's variables. `{compiler}`, `{sdk}` and `{matrix}` are still to be filled in.
    pub env: BTreeMap<&'a str, String>,
    /// The programs that the matrix names under `bins`.
    #[serde(serialize_with = "values")]
    pub bins: Vec<At<String>>,
    #[serde(skip)]
    pub files: Vec<&'a Files>,
    /// What a CMake build that a build script starts is given.
    #[serde(skip)]
    pub cmake: CmakePlan<'a>,
}
