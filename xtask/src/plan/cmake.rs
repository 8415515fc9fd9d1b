//! Stacks a package's CMake settings, and adds the variables that the plan decides.

use std::collections::BTreeMap;

use fatship_gpu::{Backend, Os, Vendor, arch_lists};

use super::arch_placeholders::fill;
use super::cmake_plan::CmakePlan;
use super::hipcc;
use super::package::Package;
use crate::matrix::cmake::CmakeEngine;
use crate::matrix::{Component, Matrix, Variant};
use crate::term::Problem;

/// The start of a component's variables: `FATSHIP_CK_GEMM`.
pub fn variable_prefix(component: &Component) -> String {
    format!("FATSHIP_{}", component.variable())
}

/// Plans a package's CMake build from the matrix's settings and the components' decisions.
pub fn plan<'a>(
    matrix: &'a Matrix,
    engine: &'a CmakeEngine,
    variant: &'a Variant,
    package: &Package<'a>,
    problems: &mut Vec<Problem>,
) -> CmakePlan<'a> {
    let layers = engine.layers.of(package.backend, package.platform, &variant.cmake);
    let enabled = package.components.iter().filter(|decision| decision.enabled);
    let components: Vec<_> = enabled.map(|decision| &decision.component.cmake).collect();

    let decided = decided_variables(matrix, package);
    let mut defines = BTreeMap::from([("CMAKE_BUILD_TYPE".to_owned(), "Release".to_owned())]);
    for (name, value) in layers.iter().flat_map(|layer| &layer.defines) {
        if decided.contains_key(&name.value) {
            let problem = Problem::new(format!("`{}` is set by the plan", name.value));
            let help = "remove it: a component's switch and arch list come from one decision";
            problems.push(problem.help(help).at(name.span.clone()));
        }
        problems.extend(hipcc::misplaced(&name.value, value, package));
        defines.insert(name.value.clone(), fill(value, package, problems));
    }
    hipcc::expand(&mut defines, package);
    defines.extend(decided);

    problems.extend(backend_problems(variant, package));

    let mut targets: Vec<_> = layers.iter().flat_map(|layer| &layer.targets).collect();
    // Naming a component's targets must not stop the default ones from being built.
    if !targets.is_empty() {
        targets.extend(components.iter().flat_map(|component| &component.targets));
    }
    let component_inputs = components.iter().flat_map(|component| &component.inputs);
    let inputs = layers.iter().flat_map(|layer| &layer.inputs).chain(component_inputs);
    CmakePlan {
        defines,
        targets: targets.into_iter().map(|target| package.fill(target)).collect(),
        files: layers.iter().flat_map(|layer| &layer.files).collect(),
        folder: layers.iter().rev().find_map(|layer| layer.folder.as_ref()),
        inputs: inputs.map(|(name, source)| (name.as_str(), source)).collect(),
    }
}

/// Checks that the package's backend exists on its platform, and has a toolchain if it needs one.
fn backend_problems(variant: &Variant, package: &Package) -> Vec<Problem> {
    let mut problems = Vec::new();
    if package.backend == Backend::Metal && package.platform.os() != Os::Macos {
        let problem = Problem::new(format!("there is no Metal on {}", package.platform));
        problems.push(problem.help("write `platforms: macos-arm64`").at(variant.span.clone()));
    }
    let example_toolchain = match package.backend {
        Backend::Hip => Some("rocm: { kind: rocm }"),
        Backend::Cuda => Some("cuda12: { kind: cuda, version: \"12.9\" }"),
        Backend::Sycl => Some("oneapi: { kind: oneapi, version: \"2025.3\" }"),
        Backend::Metal => Some("xcode: { kind: xcode }"),
        Backend::Vulkan | Backend::Cpu => None,
    };
    if package.toolchain.is_none()
        && let Some(example) = example_toolchain
    {
        let problem = Problem::new(format!("variant `{}` has no toolchain", variant.name));
        let help = format!("add `{example}` under `toolchains`");
        problems.push(problem.help(help).at(variant.span.clone()));
    }
    problems
}

/// The package's arch list, and each component's switches together with its own list.
///
/// A component that is off, or is for another backend, is set to OFF and not left to the project's
/// default, which may be ON.
pub(super) fn decided_variables(matrix: &Matrix, package: &Package) -> BTreeMap<String, String> {
    let names: &[&str] = match package.backend.vendor() {
        Some(Vendor::Amd) => &arch_lists::HIP_VARIABLES,
        Some(Vendor::Nvidia) => &arch_lists::CUDA_VARIABLES,
        None => &[],
    };
    let mut defines: BTreeMap<String, String> =
        names.iter().map(|name| ((*name).to_owned(), arch_lists::cmake(&package.archs))).collect();
    for component in &matrix.components {
        let decision = package.components.iter().find(|decision| decision.name == component.name);
        let archs = decision.map_or(&[][..], |decision| &decision.archs);
        let prefix = variable_prefix(component);
        let lists = [format!("{prefix}_ARCHS")].into_iter().chain(component.cmake.archs.clone());
        defines.extend(lists.map(|name| (name, arch_lists::cmake(archs))));
        for switch in component.defines.iter().chain([&prefix]) {
            let (name, value) = switch.split_once('=').unwrap_or((switch, "ON"));
            // Components may share a switch, which is then on if any of them is.
            let slot = defines.entry(name.to_owned()).or_insert_with(|| "OFF".to_owned());
            if !archs.is_empty() {
                value.clone_into(slot);
            }
        }
    }
    defines
}
