//! Stacks a package's cargo settings, and fills in their placeholders.

use std::collections::BTreeMap;

use super::arch_placeholders::fill;
use super::cargo_plan::CargoPlan;
use super::cmake::decided_variables;
use super::cmake_plan::CmakePlan;
use super::package::Package;
use crate::matrix::cargo::CargoEngine;
use crate::matrix::{At, Matrix, Variant};
use crate::term::Problem;

/// Lists add up. Of single values and of variables, the last one counts.
pub fn plan<'a>(
    matrix: &'a Matrix,
    engine: &'a CargoEngine,
    variant: &'a Variant,
    package: &Package<'a>,
    problems: &mut Vec<Problem>,
) -> CargoPlan<'a> {
    let layers = engine.layers.of(package.backend, package.platform, &variant.cargo);
    let mut features: Vec<At<String>> = Vec::new();
    for feature in layers.iter().flat_map(|layer| &layer.features) {
        let value = fill(feature, package, problems);
        if features.iter().all(|known| known.value != value) {
            features.push(At { value, span: feature.span.clone() });
        }
    }
    let mut variables = BTreeMap::new();
    for (name, value) in layers.iter().flat_map(|layer| &layer.env) {
        variables.insert(name.as_str(), value);
    }
    let env = variables.into_iter().map(|(name, value)| (name, fill(value, package, problems)));
    let mut cmake = CmakePlan::default();
    if engine.has_own_kernels {
        cmake.defines = decided_variables(matrix, package);
    }
    CargoPlan {
        features,
        default_features: layers
            .iter()
            .rev()
            .find_map(|layer| layer.default_features)
            .unwrap_or(true),
        env: env.collect(),
        bins: layers.iter().flat_map(|layer| &layer.bins).cloned().collect(),
        files: layers.iter().flat_map(|layer| &layer.files).collect(),
        cmake,
    }
}
