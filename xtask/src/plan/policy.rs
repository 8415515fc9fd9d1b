//! Which `bundle` rules apply to a package, and what they and `floors` come to.

use fatship_gpu::{Backend, Os, Platform};
use fatship_packaging::{Cpu, Floors, OptionalLibrary, Policy};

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

/// Lists add up. For a single value, the last that is given counts.
pub fn policy(
    matrix: &Matrix,
    variant: &Variant,
    platform: Platform,
    rules: &[&BundleRule],
    components: &[Decision],
) -> Policy {
    let (own, general) = (variant.floors.clone(), matrix.floors.clone());
    let mut policy = Policy::default();
    if platform.os() == Os::Linux {
        // Such a build links against the builder's glibc, unless a floor is declared.
        let has_own_build = matrix.engine_traits().takes_toolchain;
        let default = if has_own_build { None } else { Some(Floors::default_glibc()) };
        policy.floors.glibc = own.glibc.or(general.glibc).or(default);
        policy.floors.glibcxx = own.glibcxx.or(general.glibcxx);
    }
    if matches!(platform, Platform::LinuxX86_64 | Platform::WindowsX86_64) {
        policy.floors.cpu = own.cpu.or(general.cpu).or(Some(Cpu::V1));
        policy.cpu_dispatch = matrix.engine.iter().flat_map(|e| e.cpu_dispatch.clone()).collect();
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
    // A library that only components need is not needed where all of them drop the arch.
    for component in components {
        let alone = |library: &&String| {
            rules.iter().flat_map(|rule| &rule.libraries).all(|named| named.value != **library)
        };
        for library in component.libraries.iter().filter(alone) {
            let users = || components.iter().filter(|other| other.libraries.contains(library));
            let unneeded = component
                .dropped
                .iter()
                .filter(|dropped| users().all(|user| !user.archs.contains(&dropped.arch)));
            policy.optional.extend(unneeded.map(|dropped| OptionalLibrary {
                library: library.clone(),
                arch: dropped.arch.clone(),
                reason: dropped.reason.clone(),
            }));
        }
    }
    // Nor is a library that CMake builds for a component.
    for component in components.iter().filter(|component| component.enabled) {
        for target in &component.component.cmake.targets {
            policy.optional.extend(component.dropped.iter().map(|dropped| OptionalLibrary {
                library: target.value.clone(),
                arch: dropped.arch.clone(),
                reason: dropped.reason.clone(),
            }));
        }
    }
    policy
}
