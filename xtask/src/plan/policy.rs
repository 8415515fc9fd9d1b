//! Which `bundle` rules apply to a package, and what they and `floors` come to.

use fatship_gpu::{Backend, Os, Platform};
use fatship_packaging::{Cpu, Dropped, Floors, OptionalLibrary, Policy};

use super::decision::Decision;
use crate::matrix::{BundleRule, Matrix, Variant};

/// The matrix's rules and then the variant's.
pub fn rules<'a>(
    matrix: &'a Matrix,
    variant: &'a Variant,
    platform: Platform,
) -> Vec<&'a BundleRule> {
    matrix
        .bundle
        .iter()
        .chain(&variant.bundle)
        .filter(|rule| rule.applies(platform, variant.backend))
        .collect()
}

/// What the audit holds a package to. Lists add up, and of single values the last one counts.
pub fn policy(
    matrix: &Matrix,
    variant: &Variant,
    platform: Platform,
    rules: &[&BundleRule],
    components: &[Decision],
) -> Policy {
    let declared = variant.floors.or(&matrix.floors);
    let mut policy = Policy::default();
    if platform.os() == Os::Linux {
        let default = matrix.engine_traits().has_default_glibc_floor.then(Floors::default_glibc);
        policy.floors.glibc = declared.system.glibc.or(default);
        policy.floors.glibcxx = declared.system.glibcxx;
    }
    if platform.os() == Os::Macos {
        policy.min_macos = declared.macos;
    }
    if matches!(platform, Platform::LinuxX86_64 | Platform::WindowsX86_64) {
        policy.floors.cpu = declared.system.cpu.or(Some(Cpu::V1));
        policy.cpu_dispatch =
            matrix.engine.iter().flat_map(|engine| engine.cpu_dispatch.clone()).collect();
    }
    if variant.backend == Backend::Hip {
        policy.hip_runtime = rules.iter().rev().find_map(|rule| rule.hip_runtime);
        policy.exact_code_only = !matrix.generic_code_counts();
    }
    policy.system = rules.iter().flat_map(|rule| &rule.system).cloned().collect();
    let optional = rules.iter().flat_map(|rule| &rule.optional);
    policy.optional = optional
        .filter(|optional| Some(optional.arch.vendor()) == variant.backend.vendor())
        .cloned()
        .collect();
    policy.optional.extend(unneeded_libraries(rules, components));
    policy.optional.extend(unneeded_cmake_targets(components));
    policy
}

/// A library that only components need is optional for an arch that all of them drop.
fn unneeded_libraries(rules: &[&BundleRule], components: &[Decision]) -> Vec<OptionalLibrary> {
    let mut unneeded = Vec::new();
    for component in components {
        for library in component.libraries {
            let mut named_by_rules = rules.iter().flat_map(|rule| &rule.libraries);
            if named_by_rules.any(|named| named.value == *library) {
                continue;
            }
            for dropped in &component.dropped {
                let is_needed = components.iter().any(|other| {
                    other.libraries.contains(library) && other.archs.contains(&dropped.arch)
                });
                if !is_needed {
                    unneeded.push(optional_library(library, dropped));
                }
            }
        }
    }
    unneeded
}

/// A library that CMake builds for a component is optional for each arch that the component drops.
fn unneeded_cmake_targets(components: &[Decision]) -> Vec<OptionalLibrary> {
    let mut unneeded = Vec::new();
    for decision in components.iter().filter(|decision| decision.enabled) {
        for target in &decision.component.cmake.targets {
            for dropped in &decision.dropped {
                unneeded.push(optional_library(&target.value, dropped));
            }
        }
    }
    unneeded
}

fn optional_library(library: &str, dropped: &Dropped) -> OptionalLibrary {
    OptionalLibrary {
        library: library.to_owned(),
        arch: dropped.arch.clone(),
        reason: dropped.reason.clone(),
    }
}
