//! What of a CMake project's builds ships: what it installs, or else files of the build tree.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Backend, Os, Platform};

use super::dry_run::{Facts, Kind, Target, UNKNOWN, is_known};
use super::notes::Notes;
use super::variants::{Build, Variant};

/// An entry of `files`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    pub from: String,
    pub to: Option<String>,
    pub is_optional: bool,
}

/// The part of the matrix that an entry stands in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Engine,
    Platform(Platform),
    Variant(Backend),
}

pub struct Outputs {
    /// Whether `cmake --install` gives the package. `files` is then empty.
    pub is_installed: bool,
    pub files: BTreeMap<Owner, Vec<Pattern>>,
    /// The main program's path in the package.
    pub program: Option<String>,
}

/// The programs and shared libraries that a build makes.
pub fn built(facts: &Facts) -> Vec<&Target> {
    let wanted = facts.targets.iter().filter(|target| !target.is_excluded);
    let mut built = with_links(facts, wanted.collect());
    built.retain(|target| target.kind != Kind::Other);
    built
}

/// These targets, and all that they link.
fn with_links<'a>(facts: &'a Facts, mut targets: Vec<&'a Target>) -> Vec<&'a Target> {
    let mut seen: BTreeSet<&str> = targets.iter().map(|target| target.name.as_str()).collect();
    let mut next = 0;
    while let Some(target) = targets.get(next).copied() {
        for name in target.links.iter().filter(|name| seen.insert(name)) {
            targets.extend(facts.targets.iter().filter(|linked| linked.name == *name));
        }
        next += 1;
    }
    targets
}

pub fn choose(variants: &[Variant], notes: &mut Notes) -> Outputs {
    let builds = || variants.iter().flat_map(|variant| &variant.builds);
    let is_installed = builds().all(installs_enough);
    let program = main_program(&builds().collect::<Vec<_>>(), is_installed, notes);
    let mut outputs = Outputs { is_installed, files: BTreeMap::new(), program };
    if !is_installed {
        outputs.files = patterns(variants, outputs.program.as_deref(), notes);
        if variants.iter().any(is_hip_for_windows) {
            move_into_bin(&mut outputs);
        }
    }
    outputs
}

fn is_hip_for_windows(variant: &Variant) -> bool {
    variant.backend == Backend::Hip
        && variant.platforms().iter().any(|platform| platform.os() == Os::Windows)
}

/// Moves a main program at the package's root into `bin`, with the files beside it.
///
/// ROCm's DLLs can lie beside a program in `bin`. One at the root would need them on `PATH`.
fn move_into_bin(outputs: &mut Outputs) {
    let Some(program) = outputs.program.as_mut().filter(|path| !path.contains('/')) else {
        return;
    };
    *program = joined("bin", program);
    for pattern in outputs.files.values_mut().flatten() {
        let is_at_root = match &pattern.to {
            Some(folder) => folder == ".",
            None => !pattern.from.contains('/'),
        };
        if is_at_root {
            pattern.to = Some("bin".into());
        }
    }
}

/// Whether the install rules give a package that starts. A vendored library's rule does not.
fn installs_enough(build: &Build) -> bool {
    let facts = &build.facts;
    let all = built(facts);
    let installed: Vec<&Target> = all.iter().copied().filter(|t| t.has_install_rule()).collect();
    let is_program = |target: &&&Target| target.kind == Kind::Program;
    let first_program = installed.iter().find(is_program);
    let has_own_program =
        all.iter().filter(is_program).any(|t| Some(&t.name) == facts.name.as_ref());
    if installed.is_empty() || (first_program.is_none() && has_own_program) {
        return all.is_empty() && facts.targets.iter().any(Target::has_install_rule);
    }
    // Windows looks for a DLL beside the program, and nowhere else in the package.
    let dll_folder = first_program.filter(|_| build.system.platform.os() == Os::Windows);
    let dll_folder = dll_folder.and_then(|program| program.installed_folder());
    with_links(facts, installed.clone()).iter().all(|target| match target.kind {
        Kind::Other => true,
        Kind::Shared if dll_folder.is_some() => target.installed_folder() == dll_folder,
        _ => target.installed_folder().is_some(),
    })
}

/// The program that every build has, and that is named most like the project.
fn main_program(builds: &[&Build], is_installed: bool, notes: &mut Notes) -> Option<String> {
    let place = |target: &Target| {
        let folder = if is_installed { target.installed_folder() } else { target.folder() };
        Some(joined(&folder?, &target.stem())).filter(|_| target.kind == Kind::Program)
    };
    let programs = |build: &Build| -> Vec<(String, bool)> {
        let all = built(&build.facts);
        all.into_iter().filter_map(|target| Some((place(target)?, target.is_certain))).collect()
    };
    let lists: Vec<_> = builds.iter().map(|build| programs(build)).collect();
    let mut common: Vec<&String> = lists.first()?.iter().map(|(path, _)| path).collect();
    common.retain(|path| {
        is_known(path) && lists.iter().all(|list| list.contains(&((*path).clone(), true)))
    });
    let project = builds.first()?.facts.name.clone().unwrap_or_default().to_lowercase();
    let best = common.iter().copied().min_by_key(|path| likeness(path, &project));
    match best {
        Some(path) if common.len() > 1 && likeness(path, &project) > 0 => notes.add(format!(
            "the project has {} programs; `program` names {path} as the main one",
            common.len()
        )),
        None if lists.iter().any(|list| list.len() > 1) => notes.add(
            "no program is sure to have the same name in every package: name the main one under `program`",
        ),
        _ => {}
    }
    best.cloned()
}

/// How well a program's name fits the project's. The least is the best.
fn likeness(path: &str, project: &str) -> usize {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let words: Vec<&str> = name.split(['-', '_']).collect();
    let first_word = project.split(['-', '_', '.', ' ']).next().unwrap_or_default();
    let tests = [
        name == project || name == first_word,
        words.contains(&"cli") && words.contains(&first_word),
        words.contains(&"cli") || name == "main",
        !words.iter().any(|word| ["test", "tests", "bench", "example"].contains(word)),
    ];
    tests.iter().position(|passes| *passes).unwrap_or(tests.len())
}

/// Each pattern in the widest part of the matrix where it is right.
fn patterns(
    variants: &[Variant],
    program: Option<&str>,
    notes: &mut Notes,
) -> BTreeMap<Owner, Vec<Pattern>> {
    let mut builds = Vec::new();
    for variant in variants {
        for build in &variant.builds {
            let patterns = patterns_of(build, program, notes);
            if built(&build.facts).is_empty() {
                notes.add(format!(
                    "for {}, found no install rule and no program or shared library in the build tree: name what to ship under `files`",
 variant.backend
                ));
            }
            builds.push((
                [Owner::Platform(build.system.platform), Owner::Variant(variant.backend)],
                patterns,
            ));
        }
    }

    let mut files: BTreeMap<Owner, Vec<Pattern>> = BTreeMap::new();
    let all = builds.iter().flat_map(|(_, patterns)| patterns);
    let all: BTreeSet<Pattern> = all.map(|p| Pattern { is_optional: false, ..p.clone() }).collect();
    for required in all {
        let optional = Pattern { is_optional: true, ..required.clone() };
        let may_have =
            |patterns: &[Pattern]| patterns.contains(&required) || patterns.contains(&optional);
        let having = || builds.iter().filter(|(_, patterns)| may_have(patterns));
        let is_required_in = |owner: &Owner| {
            let mut within = builds
                .iter()
                .filter(|(owners, _)| *owner == Owner::Engine || owners.contains(owner));
            within.all(|(_, patterns)| patterns.contains(&required))
        };
        let platforms: BTreeSet<Owner> = having().map(|([platform, _], _)| *platform).collect();
        let variants: BTreeSet<Owner> = having().map(|([_, variant], _)| *variant).collect();
        let choices = [BTreeSet::from([Owner::Engine]), platforms.clone(), variants];
        let (owners, pattern) =
            match choices.into_iter().find(|owners| owners.iter().all(is_required_in)) {
                Some(owners) => (owners, &required),
                None => (platforms, &optional),
            };
        for owner in owners {
            files.entry(owner).or_default().push(pattern.clone());
        }
    }
    files
}

fn patterns_of(build: &Build, program: Option<&str>, notes: &mut Notes) -> Vec<Pattern> {
    let targets = built(&build.facts);
    let only_program = targets.iter().find(|target| target.kind == Kind::Program);
    let program_folder = match program {
        Some(path) => Some(path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned()),
        None => only_program.and_then(|target| target.folder()),
    };
    let os = build.system.platform.os();
    let mut patterns = Vec::new();
    for target in &targets {
        let stem = target.stem();
        let folder = target.folder().filter(|_| !stem.starts_with(UNKNOWN));
        let Some(folder) = folder else {
            notes.add(format!(
                "on {}, {} makes a file outside the build tree, or one whose name `init` cannot work out: to ship it, add it under `files` or `bundle.data`",
 build.system, target.place
            ));
            continue;
        };
        let is_dll = target.kind == Kind::Shared && os == Os::Windows;
        let to = program_folder.clone().filter(|beside| is_dll && *beside != folder);
        patterns.push(Pattern {
            from: joined(&escaped(&folder), &file_pattern(target, os)),
            to: to.map(|folder| if folder.is_empty() { ".".into() } else { folder }),
            is_optional: !target.is_certain,
        });
    }
    patterns
}

fn file_pattern(target: &Target, os: Os) -> String {
    let stem = target.stem();
    let is_program = target.kind == Kind::Program;
    let (prefix, suffix) = match os {
        // `build` adds `.exe` only to a name that has no wildcard.
        Os::Windows if is_program && escaped(&stem) != stem => ("", ".exe"),
        _ if is_program => ("", ""),
        // MinGW puts `lib` before the name, and Microsoft's compiler does not.
        Os::Windows => (UNKNOWN, ".dll"),
        Os::Macos if target.kind == Kind::Shared => ("lib", "\0.dylib"),
        _ => ("lib", ".so\0"),
    };
    let prefix = target.property("PREFIX").unwrap_or(prefix.into());
    let suffix = target.property("SUFFIX").unwrap_or(suffix.into());
    escaped(&format!("{prefix}{stem}{suffix}"))
}

/// A pattern for this text, with `*` for what is unknown, and `?` for what a pattern cannot hold.
fn escaped(text: &str) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        if UNKNOWN.contains(c) {
            pattern += if pattern.ends_with('*') { "" } else { "*" };
        } else {
            pattern.push(if "*?[]{}:\\".contains(c) || c.is_control() { '?' } else { c });
        }
    }
    pattern
}

fn joined(folder: &str, file: &str) -> String {
    if folder.is_empty() { file.to_owned() } else { format!("{folder}/{file}") }
}
