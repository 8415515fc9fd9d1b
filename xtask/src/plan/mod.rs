//! The plan: a pure function of matrix, catalog and selection.

mod arch_placeholders;
mod cargo;
mod cargo_plan;
mod checks;
mod choice;
pub mod cmake;
mod cmake_plan;
mod components;
mod decision;
mod hipcc;
mod hosts;
mod package;
mod policy;
mod select;
mod split;
pub mod table;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use fatship_gpu::Platform;
use fatship_packaging::Manifest;

pub use arch_placeholders::split_help;
pub use cargo_plan::CargoPlan;
pub use checks::conflict;
pub use choice::Selection;
pub use cmake_plan::CmakePlan;
pub use decision::Decision;
pub use hosts::Skipped;
pub use package::{Package, Plan};

use crate::matrix::Matrix;
use crate::term::Problem;
use choice::Choice;
use components::Decisions;

/// Plans the selected packages. If there is any problem, the plan must not be used.
pub fn plan<'a>(matrix: &'a Matrix, selection: &Selection) -> (Plan<'a>, Vec<Problem>) {
    let mut packages = Vec::new();
    let mut problems = Vec::new();
    for choice in select::choose(matrix, selection, &mut problems) {
        problems.extend(checks::conflicts(&choice.archs));
        problems.extend(checks::only_generic(matrix, &choice));
        let components = components::decide(matrix, &choice, selection, &mut problems);
        problems.extend(checks::toolchain_range(matrix, &choice, &components));
        for &platform in &choice.platforms {
            let package = package(matrix, &choice, platform, &components, &mut problems);
            packages.push(Package { host: selection.host, ..package });
        }
    }
    (Plan { packages }, problems)
}

fn package<'a>(
    matrix: &'a Matrix,
    choice: &Choice<'a>,
    platform: Platform,
    components: &Decisions<'a>,
    problems: &mut Vec<Problem>,
) -> Package<'a> {
    let variant = choice.variant;
    let rules = policy::rules(matrix, variant, platform);
    let mut package = Package {
        name: Manifest::package_name(platform, variant.backend, &choice.name),
        platform,
        backend: variant.backend,
        variant: choice.name.clone(),
        toolchain: choice.toolchain,
        archs: choice.archs.iter().map(|arch| arch.value.clone()).collect(),
        defines: without_repeats(components.iter().flat_map(|decision| decision.defines)),
        libraries: without_repeats(components.iter().flat_map(|decision| decision.libraries)),
        components: components.clone(),
        policy: policy::policy(matrix, variant, platform, &rules, components),
        hosts: Vec::new(),
        host: None,
        unbuildable: hosts::unbuildable(matrix, variant.backend),
        engine_takes_toolchain: matrix.engine_traits().takes_toolchain,
        cargo: None,
        cmake: None,
        advertised: checks::advertised_archs(matrix, choice),
        rules,
        settings_variant: &variant.name,
        placeholder_name: Manifest::package_name(platform, variant.backend, &choice.name_in_matrix),
        declared: variant.floors.or(&matrix.floors),
    };
    if let Some(engine) = matrix.cmake_engine() {
        package.cmake = Some(cmake::plan(matrix, engine, variant, &package, problems));
    }
    if let Some(engine) = matrix.cargo_engine() {
        package.cargo = Some(cargo::plan(matrix, engine, variant, &package, problems));
    }
    package.hosts = hosts::of(matrix, &package);
    package
}

/// The items in their order, without repeats.
fn without_repeats<'a>(items: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(*item)).cloned().collect()
}
