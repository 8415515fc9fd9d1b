//! From what dry runs of a CMake project show to its matrix.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_gpu::{Backend, Platform, Version, join};
use serde_json::{Value, json};

use super::draft::{Draft, IGNORE, product_name, render};
use super::dry_run::{Defines, System, is_known};
use super::explorer::{Explorer, GPU_BACKENDS};
use super::notes::{Notes, one_line};
use super::outputs::{self, Outputs, Owner, Pattern};
use super::variants::{self, Build, Variant};
use super::{settings, version};
use crate::engine::cmake::OLDEST_CMAKE;
use crate::util::files;
use crate::util::yaml::scalar;

/// The SDKs' libraries that a toolchain is asked for by name.
const ROCM_LIBRARIES: [&str; 3] = ["rocblas", "hipblas", "hipblaslt"];
const CUDA_LIBRARIES: [&str; 5] = ["cublas", "cufft", "curand", "cusolver", "cusparse"];

/// The project's own name counts before `name`, unless that is `chosen`.
pub fn draft(root: &Path, name: &str, chosen: bool) -> Result<Draft> {
    let mut notes = Notes::default();
    let mut explorer = Explorer::new(root);
    let mut settings = settings::choose(&mut explorer)?;
    let project = explorer.run(System::LINUX, &GPU_BACKENDS, &settings.defines)?;
    let mut variants = variants::find(&mut explorer, &settings.defines, &mut notes)?;
    for variant in &mut variants {
        variant.survey(&mut explorer, &settings.defines, &mut notes)?;
    }
    settings.defines.extend(settings::keep_in_tree(&variants));
    for variant in &mut variants {
        variant.survey(&mut explorer, &settings.defines, &mut notes)?;
    }
    if variants.iter().all(|variant| variant.backend == Backend::Cpu) {
        notes.add("the project enables none of HIP, CUDA and Vulkan, so it gets a CPU package");
    }
    notes.describe_builds(&variants);
    notes.describe_missing(&explorer, &variants);
    let outputs = outputs::choose(&variants, &mut notes);
    let version = version::find(root, &project);
    if version.is_none() {
        notes.add("found no version in the project: set `product.version`, which is 0.1.0 for now");
    }
    notes.add("no package is tested until you fill in `smoke`");

    let own_name = project.name.as_deref().filter(|name| !chosen && is_known(name));
    let builds = variants.iter().flat_map(|variant| &variant.builds);
    let oldest_cmake = builds.filter_map(|build| build.facts.oldest_cmake.as_ref()).max();
    let platforms: BTreeSet<Platform> = variants.iter().flat_map(Variant::platforms).collect();
    let of_platform = |platform: Platform| {
        let files = files_of(&outputs, Owner::Platform(platform))?;
        Some(json!({ "name": platform, "files": files }))
    };
    let describe = |variant| describe(variant, &outputs, settings.needs_avx2);
    let values = json!({
        "name": scalar(&product_name(own_name.unwrap_or(name))),
        "version": scalar(&version.map_or("0.1.0".into(), |version| version.to_string())),
        "cmake": oldest_cmake.filter(|own| **own > Version::new(&OLDEST_CMAKE)),
        "defines": map(&settings.defines),
        "installs": outputs.is_installed,
        "files": files_of(&outputs, Owner::Engine),
        "platforms": platforms.into_iter().filter_map(of_platform).collect::<Vec<_>>(),
        "program": outputs.program.as_deref().map(scalar),
        "avx2": settings.needs_avx2,
        "licence": licence(root).as_deref().map(scalar),
        "hip": variants.iter().any(|variant| variant.backend == Backend::Hip),
        "vulkan": variants.iter().any(|variant| variant.backend == Backend::Vulkan),
        "toolchains": variants.iter().filter_map(toolchain).collect::<Vec<_>>(),
        "variants": variants.iter().map(describe).collect::<Vec<_>>(),
    });
    let matrix = render(include_str!("../../templates/init/cmake.yaml"), &values)?;

    // The first build must not depend on tools that fatship does not install.
    let first = variants.iter().find(|variant| variant.backend != Backend::Vulkan);
    let selector = match first.filter(|_| variants.len() > 1) {
        Some(first) => format!(" --variant {}", variant_name(first.backend, settings.needs_avx2)),
        None => String::new(),
    };
    Ok(Draft { matrix, files: vec![IGNORE], notes: notes.into_list(), selector })
}

/// It follows the backend in a package's name, and says whom the package is for.
fn variant_name(backend: Backend, needs_avx2: bool) -> &'static str {
    match backend {
        Backend::Hip => "amd",
        Backend::Cuda => "nvidia",
        Backend::Vulkan => "any-gpu",
        _ if needs_avx2 => "avx2",
        _ => "plain",
    }
}

/// A variant for the template. Text is ready for YAML.
fn describe(variant: &Variant, outputs: &Outputs, needs_avx2: bool) -> Value {
    let mut defines = variant.defines.clone();
    defines.extend(variant.archs.iter().flat_map(|archs| archs.defines.clone()));
    defines.extend(compiler_defines(variant));
    json!({
        "name": variant_name(variant.backend, needs_avx2),
        "backend": variant.backend,
        "platforms": join(variant.platforms()),
        "archs": variant.archs.as_ref().map(|archs| join(&archs.list)),
        "origin": variant.archs.as_ref().map(|archs| one_line(&archs.origin)),
        "defines": map(&defines),
        "files": files_of(outputs, Owner::Variant(variant.backend)),
    })
}

/// What a project needs that does not compile with CMake's own language for the backend.
fn compiler_defines(variant: &Variant) -> Defines {
    let Some(Build { facts, .. }) = variant.builds.first() else { return Defines::new() };
    let names: &[&str] = match variant.backend {
        // hip::device makes the C++ sources of whatever links it HIP.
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

fn toolchain(variant: &Variant) -> Option<String> {
    let imports = variant.builds.iter().flat_map(|build| &build.facts.imports);
    let imported: BTreeSet<&str> = imports.map(|name| library_name(name)).collect();
    let libraries = |known: &[&str]| {
        let used = join(known.iter().filter(|name| imported.contains(**name)));
        if used.is_empty() { used } else { format!(", libraries: [{used}]") }
    };
    match &variant.archs.as_ref()?.cuda {
        Some(version) => Some(format!(
            "cuda: {{ kind: cuda, version: \"{version}\"{} }} # installs itself",
            libraries(&CUDA_LIBRARIES)
        )),
        None => Some(format!(
            "rocm: {{ kind: rocm{} }} # this machine's, or else AMD's release installs itself",
            libraries(&ROCM_LIBRARIES)
        )),
    }
}

/// `cublas` for `cuda::cublas_static` and for `cuda::cublaslt`, which comes with it.
fn library_name(import: &str) -> &str {
    let name = import.rsplit("::").next().unwrap_or(import);
    match name.trim_start_matches("-l").trim_end_matches("_static") {
        "cublaslt" => "cublas",
        name => name,
    }
}

fn licence(root: &Path) -> Option<String> {
    let is_licence = |name: &String| {
        ["license", "licence", "copying"].iter().any(|start| name.to_lowercase().starts_with(start))
    };
    let paths = files::children(root).into_iter().filter(|path| path.is_file());
    paths.map(|path| files::name_of(&path)).find(is_licence)
}

fn files_of(outputs: &Outputs, owner: Owner) -> Option<String> {
    Some(format!("[{}]", join(outputs.files.get(&owner)?.iter().map(entry))))
}

fn entry(pattern: &Pattern) -> String {
    let from = scalar(&pattern.from);
    let to = pattern.to.as_deref().map(|to| format!(", to: {}", scalar(to))).unwrap_or_default();
    let optional = if pattern.is_optional { ", optional: true" } else { "" };
    if to.is_empty() && optional.is_empty() {
        from
    } else {
        format!("{{ from: {from}{to}{optional} }}")
    }
}

fn map(defines: &Defines) -> String {
    let pair = |(name, value): (&String, &String)| format!("{}: {}", scalar(name), scalar(value));
    let pairs = join(defines.iter().map(pair));
    if pairs.is_empty() { pairs } else { format!("{{ {pairs} }}") }
}
