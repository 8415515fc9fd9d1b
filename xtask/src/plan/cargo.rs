//! Stacks a package's cargo settings, and fills in their placeholders.

use std::collections::BTreeMap;

use fatship_gpu::{arch_lists, join};

use super::cargo_plan::CargoPlan;
use super::cmake::decided_variables;
use super::cmake_plan::CmakePlan;
use super::package::Package;
use crate::matrix::cargo::CargoEngine;
use crate::matrix::{At, Matrix, Variant};
use crate::term::Problem;

/// The help for a build that takes one arch, in a package that has several.
pub fn split_help(package: &Package) -> String {
    format!(
        "give variant `{}` a package for each arch, with `split: true`",
        package.settings_variant
    )
}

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

fn fill(text: &At<String>, package: &Package, problems: &mut Vec<Problem>) -> String {
    let archs = &package.archs;
    let caps = arch_lists::compute_caps(archs);
    if caps.len() > 1 && text.value.contains("{compute_cap}") {
        let message = format!(
            "`{{compute_cap}}` stands for one arch, and variant `{}` has {}",
            package.variant,
            join(archs)
        );
        let help = format!("{}; or write `{{compute_caps}}`", split_help(package));
        problems.push(Problem::new(message).help(help).at(text.span.clone()));
    }
    let caps = caps.join(",");
    package.fill_with(
        &text.value,
        &[
            ("archs", &arch_lists::cmake(archs)),
            ("arch_names", &arch_lists::names(archs)),
            ("arch_flags", &arch_lists::flags(archs)),
            ("compute_cap", &caps),
            ("compute_caps", &caps),
            ("torch_archs", &arch_lists::torch(archs)),
        ],
    )
}
