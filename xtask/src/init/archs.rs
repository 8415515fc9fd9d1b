//! A GPU variant's archs and toolchain, and how the project is told of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use fatship_gpu::{Arch, Backend, Catalog, Meaning, Version, join};

use super::dry_run::{
    ArchList, Defines, Facts, MAX_FILE_BYTES, System, arch_variable_backend, is_known, items,
};
use super::explorer::{Explorer, sample_archs};
use super::notes::Notes;
use super::switches::has_word;
use crate::plan::conflict;
use crate::term::Problem;
use crate::util::files;

/// The CUDA toolkits to choose from. The first serves the most cards.
pub const CUDA_VERSIONS: [[u32; 2]; 2] = [[12, 9], [13, 0]];

/// Words in the name of a project's own variable for its archs.
const ARCH_WORDS: [&str; 11] = [
    "ARCH",
    "ARCHS",
    "ARCHITECTURE",
    "ARCHITECTURES",
    "CAPABILITY",
    "CAPABILITIES",
    "TARGET",
    "TARGETS",
    "SM",
    "GFX",
    "NVCC",
];

pub struct Archs {
    pub list: Vec<Arch>,
    /// Where they come from, for a comment in the matrix.
    pub origin: String,
    /// The toolkit that compiles them, for CUDA.
    pub cuda: Option<Version>,
    /// The project's own variable for them, if it does not take CMake's.
    pub defines: Defines,
    /// Whether that variable takes only one, so that each arch needs a package of its own.
    pub is_split: bool,
}

/// How a project's own variable wants its archs.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    /// `86-real` or `gfx1032`, which `{archs}` gives.
    Cmake,
    /// `86`.
    Number,
    /// `8.6`.
    Dotted,
    /// `-gencode arch=compute_86,code=sm_86`.
    Flags,
}

impl Spelling {
    /// The archs as a CMake list in this spelling.
    fn spell(self, archs: &[Arch]) -> String {
        match self {
            Self::Cmake => fatship_gpu::arch_lists::cmake(archs),
            Self::Number => nvidia_list(archs, |sm, suffix| format!("{sm}{suffix}")),
            Self::Dotted => {
                nvidia_list(archs, |sm, suffix| format!("{}.{}{suffix}", sm / 10, sm % 10))
            }
            Self::Flags => nvidia_list(archs, |sm, suffix| {
                format!("-gencode=arch=compute_{sm}{suffix},code=sm_{sm}{suffix}")
            }),
        }
    }
}

/// A CMake list of the NVIDIA archs that are not PTX, each spelled from its number and suffix.
fn nvidia_list(archs: &[Arch], spell: fn(u16, &str) -> String) -> String {
    let mut words = Vec::new();
    for arch in archs {
        if let Arch::Nvidia(nvidia) = arch
            && !nvidia.ptx
        {
            words.push(spell(nvidia.sm, nvidia.suffix.letter()));
        }
    }
    words.join(";")
}

/// The cards to build for where the project names none.
pub fn default_cards(backend: Backend) -> &'static str {
    if backend == Backend::Hip { "RX 6000, RX 7000" } else { "RTX 20, RTX 30, RTX 40" }
}

pub fn choose(
    explorer: &mut Explorer,
    backend: Backend,
    defines: &Defines,
    notes: &mut Notes,
) -> Result<Archs> {
    let own = explorer.run_without_archs(System::LINUX, &[backend], defines)?;
    let presets = presets(&explorer.sources.root)?;
    let lists = own.arch_lists.iter().chain(&presets).filter(|list| list.backend == backend);
    let mut archs = listed(lists, backend, notes);
    if backend == Backend::Cuda {
        choose_cuda(&mut archs, notes);
    }
    find_arch_variable(explorer, backend, defines, &mut archs, notes)?;
    Ok(archs)
}

/// Every arch that the project lists, or else the default ones.
fn listed<'a>(
    lists: impl Iterator<Item = &'a ArchList>,
    backend: Backend,
    notes: &mut Notes,
) -> Archs {
    let mut all: Vec<Arch> = Vec::new();
    let mut first_place = None;
    let mut noted_errors = BTreeSet::new();
    for list in lists {
        let (archs, errors) = parse(&list.text, backend);
        for error in errors {
            if noted_errors.insert(error.clone()) {
                notes.add(format!("{}: left out, since {error}", list.place));
            }
        }
        for arch in archs {
            let clashes = |other: &Arch| conflict(other, &arch) || conflict(&arch, other);
            if !all.contains(&arch) && !all.iter().any(clashes) {
                all.push(arch);
                first_place.get_or_insert(&list.place);
            }
        }
    }
    all.sort();
    let (list, origin) = match first_place {
        Some(place) => (all, format!("from {place}")),
        None => {
            let cards = default_cards(backend);
            (parse_builtin(cards, backend), format!("{cards}: the project lists none"))
        }
    };
    Archs { list, origin, cuda: None, defines: Defines::new(), is_split: false }
}

/// Chooses the CUDA version that compiles most of the archs, and drops the others.
fn choose_cuda(archs: &mut Archs, notes: &mut Notes) {
    let catalog = Catalog::builtin();
    let unsupported_count = |version: &Version| {
        archs.list.iter().filter(|arch| !catalog.compiles(version, arch)).count()
    };
    let Some(version) =
        CUDA_VERSIONS.iter().map(|parts| Version::new(parts)).min_by_key(unsupported_count)
    else {
        return;
    };
    let dropped: Vec<Arch> =
        archs.list.extract_if(.., |arch| !catalog.compiles(&version, arch)).collect();
    if !dropped.is_empty() {
        let dropped = join(dropped);
        notes.add(format!("left out {dropped}, for which CUDA {version} does not compile"));
    }
    if archs.list.is_empty() {
        archs.list = parse_builtin(default_cards(Backend::Cuda), Backend::Cuda);
        archs.origin = default_cards(Backend::Cuda).into();
    }
    archs.cuda = Some(version);
}

/// Makes sure that the project compiles for the archs that `build` gives it.
///
/// If it ignores CMake's variable for them, its own variables are tried, each in every spelling.
/// The one that works goes into `archs.defines`. If none does, the user gets a note.
fn find_arch_variable(
    explorer: &mut Explorer,
    backend: Backend,
    defines: &Defines,
    archs: &mut Archs,
    notes: &mut Notes,
) -> Result<()> {
    let sample = parse_builtin(sample_archs(backend), backend);
    let facts = explorer.run(System::LINUX, &[backend], defines)?;
    let Some(last_list) = final_lists(&facts, backend).pop() else { return Ok(()) };
    let by_default = compiled_archs(&facts, backend);
    if by_default.as_ref() == Some(&sample) {
        return Ok(());
    }
    let mut compiled_with = |name: &str, value: String| -> Result<Option<Vec<Arch>>> {
        let mut defines = defines.clone();
        defines.insert(name.to_owned(), value);
        let facts = explorer.run(System::LINUX, &[backend], &defines)?;
        Ok(compiled_archs(&facts, backend))
    };

    for name in likely_arch_variables(&facts) {
        if compiled_with(name, Spelling::Cmake.spell(&sample))?.as_ref() == Some(&sample) {
            archs.defines.insert(name.clone(), "{archs}".into());
            return Ok(());
        }
        for spelling in [Spelling::Number, Spelling::Dotted, Spelling::Flags] {
            let mut machine_code =
                compiled_with(name, spelling.spell(&sample))?.unwrap_or_default();
            machine_code.retain(|arch| !arch.is_ptx());
            let value = spelling.spell(&archs.list);
            if machine_code != sample || value.is_empty() {
                continue;
            }
            // The project may add PTX of its own accord.
            if let Some(list) = compiled_with(name, value.clone())? {
                archs.list = list;
            }
            archs.defines.insert(name.clone(), value);
            notes.add(format!(
                "the project takes its {backend} archs from {name}, in a spelling of its own: when you change `archs` or pass --arch, change that define too"
            ));
            return Ok(());
        }
    }
    for name in likely_arch_variables(&facts) {
        for &(value, for_sample, count) in values_for_one_flag(backend) {
            let mut machine_code = compiled_with(name, for_sample.to_owned())?.unwrap_or_default();
            machine_code.retain(|arch| !arch.is_ptx());
            if machine_code == sample[..count] {
                archs.defines.insert(name.clone(), value.into());
                archs.is_split = count == 1;
                return Ok(());
            }
        }
    }

    let place = &last_list.place;
    notes.add(match by_default {
        Some(_) => format!(
            "{place} sets the {backend} archs whatever CMake is told; to build for others, remove that"
        ),
        None => format!(
            "{place} computes the {backend} archs in a way that `init` cannot follow; if the build has other archs than the plan, pass `{{archs}}` in the project's own variable under `defines`"
        ),
    });
    Ok(())
}

/// What to try in a variable that goes into one compiler flag, as in `-arch=${CUDA_ARCH}`: the value
/// for the matrix, what that gives for the sample archs, and how many of those it holds.
fn values_for_one_flag(backend: Backend) -> &'static [(&'static str, &'static str, usize)] {
    match backend {
        Backend::Hip => &[("{arch_names}", "gfx1032,gfx1101", 2)],
        _ => &[("sm_{compute_cap}", "sm_80", 1), ("{compute_cap}", "80", 1)],
    }
}

/// The project's own variables whose names suggest that they hold its archs.
fn likely_arch_variables(facts: &Facts) -> impl Iterator<Item = &String> {
    const MAX_TRIED: usize = 20;
    let declared =
        facts.options.iter().filter(|option| !option.is_boolean).map(|option| &option.name);
    declared
        .chain(&facts.undefined)
        .filter(|name| has_word(name, &ARCH_WORDS) && arch_variable_backend(name).is_none())
        .take(MAX_TRIED)
}

/// The arch lists that no later one has replaced.
fn final_lists(facts: &Facts, backend: Backend) -> Vec<&ArchList> {
    let mut by_holder = BTreeMap::new();
    for list in facts.arch_lists.iter().filter(|list| list.backend == backend) {
        by_holder.insert(&list.holder, list);
    }
    by_holder.into_values().collect()
}

/// The archs that a run compiles for, if all of its final lists are known and valid.
fn compiled_archs(facts: &Facts, backend: Backend) -> Option<Vec<Arch>> {
    let mut all = BTreeSet::new();
    for list in final_lists(facts, backend) {
        let (archs, errors) = parse(&list.text, backend);
        if !is_known(&list.text) || !errors.is_empty() {
            return None;
        }
        all.extend(archs);
    }
    Some(all.into_iter().collect())
}

/// A list's archs, and its errors. `native` and `all` depend on the machine, so they are skipped.
fn parse(list: &str, backend: Backend) -> (Vec<Arch>, Vec<String>) {
    let known: Vec<&str> = items(list).filter(|item| is_known(item)).collect();
    if known.is_empty() {
        return (Vec::new(), Vec::new());
    }
    let (entries, errors) = Catalog::builtin().parse_list(&known.join(";"));
    let mut archs = BTreeSet::new();
    for entry in entries {
        match entry.meaning {
            Meaning::Archs(named) => archs.extend(named),
            Meaning::Native | Meaning::All { .. } => {}
        }
    }
    let archs = archs.into_iter().filter(|arch| arch.vendor().backend() == backend).collect();
    let errors = errors.iter().map(|error| error.problem.to_string()).collect();
    (archs, errors)
}

/// The archs of one of `init`'s own lists, which have no errors.
pub fn parse_builtin(list: &str, backend: Backend) -> Vec<Arch> {
    let (archs, _errors) = parse(list, backend);
    archs
}

/// The arch lists in CMakePresets.json. Some projects, such as Ollama, have them nowhere else.
fn presets(root: &Path) -> Result<Vec<ArchList>> {
    const NAME: &str = "CMakePresets.json";
    if !root.join(NAME).is_file() {
        return Ok(Vec::new());
    }
    let text = files::read_text(&root.join(NAME), MAX_FILE_BYTES)?;
    let presets: serde_json::Value = serde_json::from_str(&text).map_err(|error| {
        Problem::new(format!("{NAME} is not JSON: {error}"))
            .help("fix it; CMake cannot read it either")
    })?;
    let presets = presets["configurePresets"].as_array().into_iter().flatten();
    let variables = presets.filter_map(|preset| preset["cacheVariables"].as_object()).flatten();
    let mut lists = Vec::new();
    for (name, value) in variables {
        if let Some(backend) = arch_variable_backend(name) {
            let text = value.as_str().or(value["value"].as_str()).unwrap_or_default().to_owned();
            lists.push(ArchList { backend, text, place: NAME.into(), holder: name.clone() });
        }
    }
    Ok(lists)
}
