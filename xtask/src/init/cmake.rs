//! Writes a CMake project's matrix from what dry runs of it show.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_gpu::{Backend, Platform, Version, join};
use serde_json::{Value, json};

use super::draft::{
    Draft, GITIGNORE, VULKAN_TOOLCHAIN, licence, product_name, render, variant_name,
};
use super::dry_run::{Defines, System, is_known};
use super::explorer::{Explorer, GPU_BACKENDS};
use super::notes::{Notes, one_line};
use super::outputs::{self, Outputs};
use super::patterns::{Owner, Pattern};
use super::variants::{self, Build, Variant, all_builds};
use super::{settings, version, warnings};
use crate::engine::OLDEST_CMAKE;
use crate::matrix::{CUDA_DRIVER, CUDA_LIBRARIES};
use crate::util::yaml::scalar;

/// The libraries that a ROCm toolchain is asked for by name.
const ROCM_LIBRARIES: [&str; 3] = ["rocblas", "hipblas", "hipblaslt"];

/// The project's own name replaces `name`, unless the user chose it.
pub fn draft(root: &Path, name: &str, is_name_chosen: bool) -> Result<Draft> {
    let mut notes = Notes::default();
    let mut explorer = Explorer::new(root);
    let mut settings = settings::choose(&mut explorer)?;
    let project = explorer.run(System::LINUX, &GPU_BACKENDS, &settings.defines)?;
    let mut variants = variants::find(&mut explorer, &settings.defines, &mut notes)?;
    for variant in &mut variants {
        variant.dry_run_builds(&mut explorer, &settings.defines, &mut notes)?;
    }
    // These defines move the outputs, so the builds are run again with them.
    settings.defines.extend(settings::keep_in_tree(&variants));
    for variant in &mut variants {
        variant.dry_run_builds(&mut explorer, &settings.defines, &mut notes)?;
    }
    if variants.iter().all(|variant| variant.backend == Backend::Cpu) {
        notes.add("the project enables none of HIP, CUDA and Vulkan, so it gets a CPU package");
    }
    warnings::note_build_problems(&variants, &mut notes);
    warnings::note_missing_backends(&explorer, &variants, &mut notes);
    let outputs = outputs::choose(&variants, &mut notes);
    let version = version::find(root, &project);
    if version.is_none() {
        notes.add("found no version in the project: set `product.version`, which is 0.1.0 for now");
    }
    notes.add("no package is tested until you fill in `smoke`");

    let name = match &project.name {
        Some(own_name) if !is_name_chosen && is_known(own_name) => own_name,
        _ => name,
    };
    let version = version.map_or("0.1.0".into(), |version| version.to_string());
    let variant_values: Vec<Value> = variants
        .iter()
        .map(|variant| variant_values(variant, &outputs, settings.needs_avx2))
        .collect();
    let values = json!({
        "name": scalar(&product_name(name)),
        "version": scalar(&version),
        "cmake": required_cmake(&variants),
        "defines": yaml_map(&settings.defines),
        "installs": outputs.is_installed,
        "files": files_of(&outputs, Owner::Engine),
        "platforms": platform_values(&variants, &outputs),
        "program": outputs.program.as_deref().map(scalar),
        "avx2": settings.needs_avx2,
        "licence": licence(root).as_deref().map(scalar),
        "hip": variants.iter().any(|variant| variant.backend == Backend::Hip),
        "toolchains": variants.iter().filter_map(toolchain).collect::<Vec<_>>(),
        "variants": variant_values,
    });
    Ok(Draft {
        matrix: render(include_str!("../../templates/init/cmake.yaml"), &values)?,
        files: vec![GITIGNORE],
        notes: notes.into_list(),
        selector: first_build_selector(&variants, settings.needs_avx2),
    })
}

/// The oldest CMake that the project accepts, if that is newer than the one that fatship needs.
fn required_cmake(variants: &[Variant]) -> Option<&Version> {
    let required =
        all_builds(variants).filter_map(|build| build.facts.oldest_cmake.as_ref()).max()?;
    (*required > Version::new(&OLDEST_CMAKE)).then_some(required)
}

/// The template's values for each platform that has `files` of its own.
fn platform_values(variants: &[Variant], outputs: &Outputs) -> Vec<Value> {
    let platforms: BTreeSet<Platform> = variants.iter().flat_map(Variant::platforms).collect();
    let mut values = Vec::new();
    for platform in platforms {
        if let Some(files) = files_of(outputs, Owner::Platform(platform)) {
            values.push(json!({ "name": platform, "files": files }));
        }
    }
    values
}

/// Selects one of several variants.
fn first_build_selector(variants: &[Variant], needs_avx2: bool) -> String {
    match variants.first() {
        Some(first) if variants.len() > 1 => {
            format!(" --variant {}", variant_name(first.backend, needs_avx2))
        }
        _ => String::new(),
    }
}

/// The template's values for one variant. Their text is ready for YAML.
fn variant_values(variant: &Variant, outputs: &Outputs, needs_avx2: bool) -> Value {
    let mut defines = variant.defines.clone();
    if let Some(archs) = &variant.archs {
        defines.extend(archs.defines.clone());
    }
    defines.extend(compiler_defines(variant));
    json!({
        "name": variant_name(variant.backend, needs_avx2),
        "backend": variant.backend,
        "platforms": join(variant.platforms()),
        "archs": variant.archs.as_ref().map(|archs| join(&archs.list)),
        "split": variant.archs.as_ref().is_some_and(|archs| archs.is_split),
        "origin": variant.archs.as_ref().map(|archs| one_line(&archs.origin)),
        "defines": yaml_map(&defines),
        "files": files_of(outputs, Owner::Variant(variant.backend)),
    })
}

/// The defines that name the GPU compiler, for a project that does not reach it through CMake's HIP
/// or CUDA language.
fn compiler_defines(variant: &Variant) -> Defines {
    let Some(Build { facts, .. }) = variant.builds.first() else { return Defines::new() };
    let names: &[&str] = match variant.backend {
        // A target that links hip::device compiles its C++ sources as HIP.
        Backend::Hip
            if !facts.languages.contains(&Backend::Hip)
                || facts.imports.contains("hip::device") =>
        {
            &["CMAKE_CXX_COMPILER"]
        }
        // The old FindCUDA module finds the toolkit from these, and not from CMAKE_CUDA_COMPILER.
        Backend::Cuda
            if facts.imports.contains("cuda") && !facts.languages.contains(&Backend::Cuda) =>
        {
            &["CUDA_NVCC_EXECUTABLE", "CUDA_TOOLKIT_ROOT_DIR_NVCC"]
        }
        _ => &[],
    };
    names.iter().map(|name| ((*name).to_owned(), "{compiler}".to_owned())).collect()
}

/// A variant's line under `toolchains`, if it needs one.
fn toolchain(variant: &Variant) -> Option<String> {
    if variant.backend == Backend::Vulkan {
        return Some(VULKAN_TOOLCHAIN.to_owned());
    }
    let imports = variant.builds.iter().flat_map(|build| &build.facts.imports);
    let imported: BTreeSet<&str> = imports.map(|name| library_name(name)).collect();
    let libraries = |known: &[&str]| {
        let used = join(known.iter().filter(|name| imported.contains(**name)));
        if used.is_empty() { used } else { format!(", libraries: [{used}]") }
    };
    let mut cuda_libraries = CUDA_LIBRARIES.to_vec();
    // The driver's stub comes with any other library.
    if !cuda_libraries.iter().any(|name| imported.contains(name)) {
        cuda_libraries.push(CUDA_DRIVER);
    }
    match &variant.archs.as_ref()?.cuda {
        Some(version) => Some(format!(
            "cuda: {{ kind: cuda, version: \"{version}\"{} }} # installs itself",
            libraries(&cuda_libraries)
        )),
        None => Some(format!(
            "rocm: {{ kind: rocm{} }} # this machine's, or else AMD's release installs itself",
            libraries(&ROCM_LIBRARIES)
        )),
    }
}

/// `cublas` for `cuda::cublas_static` and for `cuda::cublaslt`, which comes with it, and so on.
fn library_name(import: &str) -> &str {
    let name = import.rsplit("::").next().unwrap_or(import);
    match name.trim_start_matches("-l").trim_end_matches("_static") {
        "cublaslt" => "cublas",
        "cuda_driver" | "nvidia-ml" | "nvml" => CUDA_DRIVER,
        name => name,
    }
}

/// The `files` of one part of the matrix, as a YAML list.
fn files_of(outputs: &Outputs, owner: Owner) -> Option<String> {
    let patterns = outputs.files.get(&owner)?;
    Some(format!("[{}]", join(patterns.iter().map(yaml_pattern))))
}

fn yaml_pattern(pattern: &Pattern) -> String {
    let from = scalar(&pattern.from);
    if pattern.to.is_none() && !pattern.is_optional {
        return from;
    }
    let to = pattern.to.as_deref().map(|to| format!(", to: {}", scalar(to))).unwrap_or_default();
    let optional = if pattern.is_optional { ", optional: true" } else { "" };
    format!("{{ from: {from}{to}{optional} }}")
}

/// The defines as a YAML map on one line, or no text if there are none.
fn yaml_map(defines: &Defines) -> String {
    if defines.is_empty() {
        return String::new();
    }
    let pairs = defines.iter().map(|(name, value)| format!("{}: {}", scalar(name), scalar(value)));
    format!("{{ {} }}", join(pairs))
}
