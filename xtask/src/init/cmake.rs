//! From what a CMake project says of itself to its matrix.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use fatship_gpu::{Arch, Backend, Catalog, Meaning, Platform, Version, join};
use serde::Serialize;
use serde_json::json;

use super::guards::Guard;
use super::outputs::Outputs;
use super::survey::Project;
use super::{Draft, IGNORE, render, scalar};
use crate::engine::cmake::OLDEST_CMAKE;
use crate::plan::conflict;

/// The CUDA toolkits to choose from. The first serves the most cards.
const CUDA: [[u32; 2]; 2] = [[12, 9], [13, 0]];

/// What a GPU backend goes by in CMake projects.
struct Signs {
    backend: Backend,
    /// The last word of its option's name.
    words: &'static [&'static str],
    /// The cards to build for where the project names none.
    cards: &'static str,
    /// Libraries of its SDK, and what comes before each one's name when it is imported.
    libraries: (&'static str, &'static [&'static str]),
}

const BACKENDS: [Signs; 2] = [
    Signs {
        backend: Backend::Hip,
        words: &["HIP", "ROCM"],
        cards: "RX 6000, RX 7000",
        libraries: ("", &["rocblas", "hipblas", "hipblaslt"]),
    },
    Signs {
        backend: Backend::Cuda,
        words: &["CUDA"],
        cards: "RTX 20, RTX 30, RTX 40",
        libraries: ("cuda::", &["cublas", "cufft", "curand", "cusolver", "cusparse"]),
    },
];

/// One backend's part of the matrix. Text is ready for YAML.
#[derive(Default, Serialize)]
struct Variant {
    backend: &'static str,
    /// The options that turn it on.
    #[serde(skip)]
    switches: BTreeSet<String>,
    #[serde(skip)]
    defines: BTreeMap<String, &'static str>,
    settings: Vec<String>,
    toolchain: String,
    archs: String,
    /// Where the archs come from.
    origin: String,
}

pub fn draft(project: &Project, name: &str) -> Result<Draft> {
    let mut notes = Vec::new();
    let mut variants: Vec<Variant> =
        BACKENDS.iter().filter_map(|signs| gpu_variant(project, signs, &mut notes)).collect();
    let switches: BTreeSet<String> = variants.iter().flat_map(|v| v.switches.clone()).collect();
    if variants.is_empty() {
        notes.push("the project enables neither HIP nor CUDA, so it gets a CPU package".into());
    }
    if variants.iter().all(|variant| !variant.switches.is_empty()) {
        variants.push(Variant { backend: Backend::Cpu.name(), ..Variant::default() });
    }

    let outputs: Vec<Outputs> =
        variants.iter().map(|variant| Outputs::of(project, &switches, &variant.switches)).collect();
    let installs = outputs.iter().all(Outputs::are_installed);
    let shipped: Vec<_> =
        outputs.iter().map(|own| if installs { Vec::new() } else { own.files() }).collect();
    let programs: Vec<_> = outputs.iter().map(|own| own.programs(installs)).collect();
    let common = in_all(&shipped);
    for (variant, shipped) in variants.iter_mut().zip(&shipped) {
        for switch in &switches {
            let value = if variant.switches.contains(switch) { "ON" } else { "OFF" };
            variant.defines.insert(switch.clone(), value);
        }
        if !installs && shipped.is_empty() {
            notes.push(format!(
                "for `{}`, found no install rule and no program or shared library in the build tree: name what to ship under `files`",
                variant.backend
            ));
        }
        let files = list(shipped.iter().filter(|file| !common.contains(file)));
        let lines = [("defines", map(&variant.defines)), ("files", files)];
        let lines = lines.into_iter().filter(|(_, value)| !value.is_empty());
        variant.settings = lines.map(|(key, value)| format!("{key}: {value}")).collect();
    }

    notes.push("no package is tested until you fill in `smoke`".into());

    // ggml's is on by default, and would tie the package to the builder's CPU.
    let native = project.options.keys().filter(|option| option.ends_with("_NATIVE"));
    let version = project.version.as_deref().filter(|text| text.parse::<Version>().is_ok());
    let values = json!({
        "name": scalar(name),
        "version": scalar(version.unwrap_or("0.1.0")),
        "cmake": project.oldest_cmake.as_ref().filter(|own| **own > Version::new(&OLDEST_CMAKE)),
        "defines": map(&native.map(|option| (option.clone(), "OFF")).collect()),
        "installs": installs,
        "files": list(common),
        "program": in_all(&programs).first().map(|path| scalar(path)),
        "licence": project.has_licence.as_deref().map(scalar),
        "hip": variants.iter().any(|variant| variant.backend == Backend::Hip.name()),
        "gpu": variants.iter().any(|variant| !variant.toolchain.is_empty()),
        "platform": Platform::host().unwrap_or(Platform::LinuxX86_64),
        "variants": variants,
    });
    let matrix = render(include_str!("../../templates/init/cmake.yaml"), &values)?;
    let selector = match variants.as_slice() {
        [first, _, ..] => format!(" --variant {}", first.backend),
        _ => String::new(),
    };
    Ok(Draft { matrix, files: vec![IGNORE], notes, selector })
}

fn gpu_variant(project: &Project, signs: &Signs, notes: &mut Vec<String>) -> Option<Variant> {
    let backend = signs.backend;
    let uses: Vec<_> = project.uses.iter().filter(|own| own.backend == backend).collect();
    let surest = uses.iter().min_by_key(|own| own.guards.len())?;
    let mut switches: BTreeSet<String> = surest
        .guards
        .iter()
        .filter_map(Guard::switch)
        .filter(|name| project.options.contains_key(*name))
        .cloned()
        .collect();
    if switches.is_empty() && !surest.guards.is_empty() {
        let is_named = |option: &&String| {
            option.rsplit('_').next().is_some_and(|word| signs.words.contains(&word))
        };
        switches.extend(
            project.options.keys().filter(is_named).min_by_key(|option| option.len()).cloned(),
        );
    }

    let lists = || project.arch_lists.iter().filter(|list| list.backend == backend);
    let mut defines: BTreeMap<String, &str> =
        lists().filter_map(|list| Some((list.variable.clone()?, "{archs}"))).collect();
    if !uses.iter().any(|own| own.is_language) {
        defines.insert("CMAKE_CXX_COMPILER".into(), "{compiler}");
    }
    notes.extend(lists().filter(|list| list.is_forced).map(|list| {
        format!(
            "{} sets the {backend} archs whatever CMake is told; to build for others, remove that",
            list.place
        )
    }));

    let (prefix, known) = signs.libraries;
    let libraries =
        join(known.iter().filter(|name| project.imports.contains(&format!("{prefix}{name}"))));
    let libraries =
        if libraries.is_empty() { libraries } else { format!(", libraries: [{libraries}]") };
    let (mut archs, origin) = archs(project, signs, notes);
    let toolchain = if backend == Backend::Cuda {
        let catalog = Catalog::builtin();
        let lacks = |version: &Version| {
            archs.iter().filter(|arch| !catalog.compiles(version, arch)).count()
        };
        let version = CUDA.iter().map(|parts| Version::new(parts)).min_by_key(lacks)?;
        let dropped = join(archs.extract_if(.., |arch| !catalog.compiles(&version, arch)));
        if !dropped.is_empty() {
            notes.push(format!("left out {dropped}, for which CUDA {version} does not compile"));
        }
        if archs.is_empty() {
            archs = parse(signs.cards, backend, "", notes);
        }
        format!("cuda: {{ kind: cuda, version: \"{version}\"{libraries} }} # installs itself")
    } else {
        format!(
            "rocm: {{ kind: rocm{libraries} }} # this machine's; `path` names one, and `wheels` installs one"
        )
    };
    Some(Variant {
        backend: backend.name(),
        switches,
        defines,
        settings: Vec::new(),
        toolchain,
        archs: join(archs),
        origin,
    })
}

/// Every arch that the project lists anywhere, and where that is.
fn archs(project: &Project, signs: &Signs, notes: &mut Vec<String>) -> (Vec<Arch>, String) {
    let (mut all, mut first) = (Vec::<Arch>::new(), None);
    for list in project.arch_lists.iter().filter(|list| list.backend == signs.backend) {
        for arch in parse(&list.text, signs.backend, &list.place, notes) {
            if !all
                .iter()
                .any(|other| *other == arch || conflict(other, &arch) || conflict(&arch, other))
            {
                all.push(arch);
                first.get_or_insert(&list.place);
            }
        }
    }
    all.sort();
    match first {
        // A comment ends with its line, and a file's name need not.
        Some(place) => (all, format!("from {}", place.replace(char::is_control, " "))),
        None => (
            parse(signs.cards, signs.backend, "", notes),
            format!("{}: the project lists none", signs.cards),
        ),
    }
}

/// `native` and `all` depend on the machine, and stand for nothing here.
fn parse(list: &str, backend: Backend, place: &str, notes: &mut Vec<String>) -> Vec<Arch> {
    let (entries, errors) = Catalog::builtin().parse_list(list);
    notes.extend(errors.iter().map(|error| format!("{place}: left out, since {}", error.problem)));
    let archs = entries.into_iter().flat_map(|entry| match entry.meaning {
        Meaning::Archs(archs) => archs,
        Meaning::Native | Meaning::All { .. } => Vec::new(),
    });
    let archs: BTreeSet<Arch> = archs.filter(|arch| arch.vendor().backend() == backend).collect();
    archs.into_iter().collect()
}

fn in_all(lists: &[Vec<String>]) -> Vec<&String> {
    let first = lists.first().into_iter().flatten();
    first.filter(|item| lists.iter().all(|list| list.contains(item))).collect()
}

fn list<'a>(items: impl IntoIterator<Item = &'a String>) -> String {
    let list = join(items.into_iter().map(|item| scalar(item)));
    if list.is_empty() { list } else { format!("[{list}]") }
}

fn map(defines: &BTreeMap<String, &str>) -> String {
    let pairs =
        join(defines.iter().map(|(name, value)| format!("{}: {}", scalar(name), scalar(value))));
    if pairs.is_empty() { pairs } else { format!("{{ {pairs} }}") }
}
