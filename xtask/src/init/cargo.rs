//! Writes a Rust program's matrix from its `Cargo.toml` and its build scripts.

use std::path::Path;

use anyhow::Result;
use cargo_metadata::{Metadata, Package};
use fatship_gpu::{Backend, Version, join};
use serde_json::{Value, json};

use super::archs::{CUDA_VERSIONS, default_cards, parse_builtin};
use super::crate_survey::{FEATURES, Survey};
use super::draft::{
    Draft, GITIGNORE, VULKAN_TOOLCHAIN, licence, product_name, render, variant_name,
};
use super::notes::Notes;
use crate::engine::cargo::workspace::{metadata, programs};
use crate::util::yaml::scalar;

/// Returns `None` if the workspace has no program. `name` is the one that the user chose.
pub fn draft(dir: &Path, name: Option<&str>) -> Result<Option<Draft>> {
    let workspace = metadata(dir).map_err(|problem| problem.help("correct its Cargo.toml"))?;
    let mut notes = Notes::default();
    let Some(package) = choose_package(dir, &workspace, &mut notes) else { return Ok(None) };
    let survey = Survey::new(package, &workspace.packages);
    let backends = backends(&survey, &mut notes);
    let bins = bins(package, &mut notes);
    notes.add("no package is tested until you fill in `smoke`");

    let features = backends.iter().filter_map(|&backend| Some((backend, survey.feature(backend)?)));
    let features =
        features.map(|(backend, feature)| json!({ "backend": backend, "name": feature }));
    let defaults = survey.defaults_without_backends();
    let gpus = backends.iter().filter(|backend| ![Backend::Metal, Backend::Cpu].contains(backend));
    let version = &package.version;
    let version = match version.pre.as_str() {
        "" => format!("{}.{}.{}", version.major, version.minor, version.patch),
        pre => format!("{}.{}.{}-{pre}", version.major, version.minor, version.patch),
    };
    let values = json!({
        "name": scalar(&product_name(name.unwrap_or(&package.name))),
        "version": scalar(&version),
        "package": scalar(&package.name),
        "bin": package.default_run.as_deref().map(scalar),
        "bins": bins,
        "drops_defaults": defaults.is_some(),
        "defaults": join(defaults.iter().flatten().map(|name| scalar(name))),
        "features": features.collect::<Vec<_>>(),
        "licence": licence(dir).as_deref().map(scalar),
        "hip": backends.contains(&Backend::Hip),
        "toolchains": gpus.map(|&backend| toolchain(backend, &survey)).collect::<Vec<_>>(),
        "variants": backends.iter().map(|&backend| variant(backend, &survey)).collect::<Vec<_>>(),
    });
    let first = backends.iter().find(|backend| **backend != Backend::Metal);
    let first = first.filter(|_| backends.len() > 1);
    Ok(Some(Draft {
        matrix: render(include_str!("../../templates/init/cargo.yaml"), &values)?,
        files: vec![GITIGNORE],
        notes: notes.into_list(),
        selector: first
            .map(|&first| format!(" --variant {}", variant_name(first, false)))
            .unwrap_or_default(),
    }))
}

/// The package in this folder if it has a program, and else the workspace's likeliest one.
fn choose_package<'a>(
    dir: &Path,
    workspace: &'a Metadata,
    notes: &mut Notes,
) -> Option<&'a Package> {
    let mut candidates: Vec<&Package> =
        workspace.packages.iter().filter(|package| !programs(package).is_empty()).collect();
    let is_here = |package: &Package| {
        same_file::is_same_file(&package.manifest_path, dir.join("Cargo.toml")).unwrap_or(false)
    };
    if let Some(own) = candidates.iter().find(|package| is_here(package)) {
        return Some(own);
    }
    // An xtask builds the project, and is not what ships.
    candidates.retain(|package| package.name != "xtask");
    candidates.sort_by_key(|package| {
        let mut names = FEATURES.iter().flat_map(|(_, names)| *names);
        let has_backend = names.any(|name| package.features.contains_key(*name));
        let is_called_so = ["-cli", "-server"].iter().position(|end| package.name.ends_with(end));
        (!has_backend, is_called_so.unwrap_or(usize::MAX), package.name.to_string())
    });
    let (chosen, others) = candidates.split_first()?;
    if !others.is_empty() {
        let others = join(others.iter().map(|package| &package.name));
        notes.add(format!(
            "chose the package `{}`; {others} could be its `package` instead, or add programs to `bins`",
            chosen.name
        ));
    }
    Some(chosen)
}

/// Each backend that has a feature, and the CPU; or the backends that it cannot be built without.
fn backends(survey: &Survey, notes: &mut Notes) -> Vec<Backend> {
    let all = FEATURES.map(|(backend, _)| backend);
    let mut backends: Vec<Backend> =
        all.into_iter().filter(|&backend| survey.feature(backend).is_some()).collect();
    if backends.is_empty() {
        backends.extend(all.into_iter().filter(|&backend| survey.always_uses(backend)));
        if !backends.is_empty() {
            notes.add("no feature turns the GPU code off, so there is no CPU package");
            return backends;
        }
        notes.add("found no feature such as `cuda` or `rocm`, and no build script that compiles GPU code, so it gets a CPU package");
    }
    backends.push(Backend::Cpu);
    backends
}

/// The value of `bins`, unless the package has only one program.
fn bins(package: &Package, notes: &mut Notes) -> Option<String> {
    let targets = package.targets.iter().filter(|target| target.is_bin());
    let (mut always, optional): (Vec<_>, Vec<_>) =
        targets.partition(|target| target.required_features.is_empty());
    if always.is_empty() {
        always = optional;
    } else {
        for target in optional {
            let features = join(&target.required_features);
            notes.add(format!(
                "left out the program `{}`, which needs the features {features}",
                target.name
            ));
        }
    }
    (programs(package).len() > 1).then(|| join(always.iter().map(|target| scalar(&target.name))))
}

/// A backend's line under `toolchains`.
fn toolchain(backend: Backend, survey: &Survey) -> String {
    if backend == Backend::Vulkan {
        return VULKAN_TOOLCHAIN.to_owned();
    }
    let libraries = match join(survey.libraries(backend)).as_str() {
        "" => String::new(),
        names => format!(", libraries: [{names}]"),
    };
    if backend == Backend::Cuda {
        let version = Version::new(&CUDA_VERSIONS[0]);
        format!("cuda: {{ kind: cuda, version: \"{version}\"{libraries} }} # installs itself")
    } else {
        format!(
            "rocm: {{ kind: rocm{libraries} }} # this machine's, or else AMD's release installs itself"
        )
    }
}

fn variant(backend: Backend, survey: &Survey) -> Value {
    let cards = backend.vendor().map(|_| default_cards(backend));
    json!({
        "name": variant_name(backend, false),
        "backend": backend,
        "platforms": if backend == Backend::Metal { "macos-arm64" } else { "linux-x86_64, windows-x86_64" },
        "archs": cards.map(|cards| join(parse_builtin(cards, backend))),
        "cards": cards,
        "split": backend == Backend::Cuda && survey.takes_one_arch(),
    })
}
