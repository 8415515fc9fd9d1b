//! A GPU variant's archs and toolchain, and how the project is told of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use fatship_gpu::{Arch, Backend, Catalog, Meaning, Version, join};

use super::dry_run::{
    ArchList, Defines, Facts, MAX_BYTES, System, arch_variable_backend, is_known, items,
};
use super::explorer::{Explorer, sample_archs};
use super::notes::Notes;
use super::switches::has_word;
use crate::plan::conflict;
use crate::term::Problem;
use crate::util::files;

/// The CUDA toolkits to choose from. The first serves the most cards.
const CUDA: [[u32; 2]; 2] = [[12, 9], [13, 0]];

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
    /// Where they come from.
    pub origin: String,
    /// The toolkit that compiles them, for CUDA.
    pub cuda: Option<Version>,
    /// The project's own variable for them, if it does not take CMake's.
    pub defines: Defines,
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
    fn of(self, archs: &[Arch]) -> String {
        let numbers = archs.iter().filter_map(|arch| match arch {
            Arch::Nvidia(nvidia) if !nvidia.ptx => Some((nvidia.sm, nvidia.suffix.letter())),
            _ => None,
        });
        let words: Vec<String> = match self {
            Self::Cmake => return crate::plan::cmake::arch_list(archs),
            Self::Number => numbers.map(|(sm, letter)| format!("{sm}{letter}")).collect(),
            Self::Dotted => {
                numbers.map(|(sm, letter)| format!("{}.{}{letter}", sm / 10, sm % 10)).collect()
            }
            Self::Flags => numbers
                .map(|(sm, letter)| {
                    format!("-gencode=arch=compute_{sm}{letter},code=sm_{sm}{letter}")
                })
                .collect(),
        };
        words.join(";")
    }
}

/// The cards to build for where the project names none.
fn default_cards(backend: Backend) -> &'static str {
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
    pass_on(explorer, backend, defines, &mut archs, notes)?;
    Ok(archs)
}

/// Every arch that the project lists, or else the default ones.
fn listed<'a>(
    lists: impl Iterator<Item = &'a ArchList>,
    backend: Backend,
    notes: &mut Notes,
) -> Archs {
    let mut all: Vec<Arch> = Vec::new();
    let mut first = None;
    let mut refused = BTreeSet::new();
    for list in lists {
        let (archs, errors) = parse(&list.text, backend);
        for error in errors.into_iter().filter(|error| refused.insert(error.clone())) {
            notes.add(format!("{}: left out, since {error}", list.place));
        }
        for arch in archs {
            let clashes = |other: &Arch| conflict(other, &arch) || conflict(&arch, other);
            if !all.contains(&arch) && !all.iter().any(clashes) {
                all.push(arch);
                first.get_or_insert(&list.place);
            }
        }
    }
    all.sort();
    let (list, origin) = match first {
        Some(place) => (all, format!("from {place}")),
        None => {
            let cards = default_cards(backend);
            (parse(cards, backend).0, format!("{cards}: the project lists none"))
        }
    };
    Archs { list, origin, cuda: None, defines: Defines::new() }
}

fn choose_cuda(archs: &mut Archs, notes: &mut Notes) {
    let catalog = Catalog::builtin();
    let lacks = |version: &Version| {
        archs.list.iter().filter(|arch| !catalog.compiles(version, arch)).count()
    };
    let Some(version) = CUDA.iter().map(|parts| Version::new(parts)).min_by_key(lacks) else {
        return;
    };
    let dropped = join(archs.list.extract_if(.., |arch| !catalog.compiles(&version, arch)));
    if !dropped.is_empty() {
        notes.add(format!("left out {dropped}, for which CUDA {version} does not compile"));
    }
    if archs.list.is_empty() {
        archs.list = parse(default_cards(Backend::Cuda), Backend::Cuda).0;
        archs.origin = default_cards(Backend::Cuda).into();
    }
    archs.cuda = Some(version);
}

/// Sees whether the project takes the archs that `build` gives, and else finds a variable that it takes.
fn pass_on(
    explorer: &mut Explorer,
    backend: Backend,
    defines: &Defines,
    archs: &mut Archs,
    notes: &mut Notes,
) -> Result<()> {
    let sample = parse(sample_archs(backend), backend).0;
    let facts = explorer.run(System::LINUX, &[backend], defines)?;
    let lists = final_lists(&facts, backend);
    let Some(last) = lists.last().filter(|_| compiled(&facts, backend).as_ref() != Some(&sample))
    else {
        return Ok(());
    };
    let mut run_with = |name: &str, value: String| {
        let mut defines = defines.clone();
        defines.insert(name.to_owned(), value);
        explorer.run(System::LINUX, &[backend], &defines).map(|facts| compiled(&facts, backend))
    };

    let declared = facts.knobs.iter().filter(|knob| !knob.is_switch).map(|knob| &knob.name);
    let names = declared.chain(&facts.undefined).filter(|name| has_word(name, &ARCH_WORDS));
    let names = names.filter(|name| arch_variable_backend(name).is_none()).take(20);
    for name in names {
        if run_with(name, Spelling::Cmake.of(&sample))?.as_ref() == Some(&sample) {
            archs.defines.insert(name.clone(), "{archs}".into());
            return Ok(());
        }
        for spelling in [Spelling::Number, Spelling::Dotted, Spelling::Flags] {
            let taken = run_with(name, spelling.of(&sample))?.unwrap_or_default();
            let machine_code: Vec<Arch> = taken.into_iter().filter(|arch| !arch.is_ptx()).collect();
            let value = spelling.of(&archs.list);
            if machine_code != sample || value.is_empty() {
                continue;
            }
            // The project may add PTX of its own accord.
            if let Some(list) = run_with(name, value.clone())? {
                archs.list = list;
            }
            archs.defines.insert(name.clone(), value);
            notes.add(format!(
                "the project takes its {backend} archs from {name}, in a spelling of its own: when you change `archs` or pass --arch, change that define too"
            ));
            return Ok(());
        }
    }

    let place = &last.place;
    notes.add(match compiled(&facts, backend) {
        Some(_) => format!(
            "{place} sets the {backend} archs whatever CMake is told; to build for others, remove that"
        ),
        None => format!(
            "{place} computes the {backend} archs in a way that `init` cannot follow; if the build has other archs than the plan, pass `{{archs}}` in the project's own variable under `defines`"
        ),
    });
    Ok(())
}

/// The arch lists that no later one has replaced.
fn final_lists(facts: &Facts, backend: Backend) -> Vec<&ArchList> {
    let own = facts.arch_lists.iter().filter(|list| list.backend == backend);
    let by_holder: BTreeMap<&str, &ArchList> = own.map(|list| (&*list.holder, list)).collect();
    by_holder.into_values().collect()
}

/// What those lists come to, if that is known.
fn compiled(facts: &Facts, backend: Backend) -> Option<Vec<Arch>> {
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

/// A list's archs, and its errors. `native` and `all` depend on the machine, and stand for nothing here.
fn parse(list: &str, backend: Backend) -> (Vec<Arch>, Vec<String>) {
    let known: Vec<&str> = items(list).filter(|item| is_known(item)).collect();
    if known.is_empty() {
        return (Vec::new(), Vec::new());
    }
    let (entries, errors) = Catalog::builtin().parse_list(&known.join(";"));
    let archs = entries.into_iter().flat_map(|entry| match entry.meaning {
        Meaning::Archs(archs) => archs,
        Meaning::Native | Meaning::All { .. } => Vec::new(),
    });
    let archs: BTreeSet<Arch> = archs.filter(|arch| arch.vendor().backend() == backend).collect();
    (archs.into_iter().collect(), errors.iter().map(|error| error.problem.to_string()).collect())
}

/// Ollama, for one, has its arch lists nowhere else.
fn presets(root: &Path) -> Result<Vec<ArchList>> {
    const NAME: &str = "CMakePresets.json";
    if !root.join(NAME).is_file() {
        return Ok(Vec::new());
    }
    let text = files::read_text(&root.join(NAME), MAX_BYTES)?;
    let presets: serde_json::Value = serde_json::from_str(&text).map_err(|error| {
        Problem::new(format!("{NAME} is not JSON: {error}"))
            .help("fix it; CMake cannot read it either")
    })?;
    let presets = presets["configurePresets"].as_array().into_iter().flatten();
    let mut lists = Vec::new();
    for (name, value) in presets.filter_map(|preset| preset["cacheVariables"].as_object()).flatten()
    {
        if let Some(backend) = arch_variable_backend(name) {
            let text = value.as_str().or(value["value"].as_str()).unwrap_or_default().to_owned();
            lists.push(ArchList { backend, text, place: NAME.into(), holder: name.clone() });
        }
    }
    Ok(lists)
}
