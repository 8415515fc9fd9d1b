//! What of a CMake project's builds ships: what it installs, or else files of the build tree.

use std::collections::BTreeMap;

use fatship_gpu::{Backend, Os};

use super::dry_run::{Target, TargetKind, is_known};
use super::notes::Notes;
use super::patterns::{self, Owner, Pattern, joined};
use super::variants::{Build, Variant, all_builds};

pub struct Outputs {
    /// Whether `cmake --install` gives the package. `files` is then empty.
    pub is_installed: bool,
    pub files: BTreeMap<Owner, Vec<Pattern>>,
    /// The main program's path in the package.
    pub program: Option<String>,
}

pub fn choose(variants: &[Variant], notes: &mut Notes) -> Outputs {
    let builds: Vec<&Build> = all_builds(variants).collect();
    let is_installed = builds.iter().all(|build| installs_enough(build));
    let program = main_program(&builds, is_installed, notes);
    let mut outputs = Outputs { is_installed, files: BTreeMap::new(), program };
    if !is_installed {
        outputs.files = patterns::by_owner(variants, outputs.program.as_deref(), notes);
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

/// Whether the install rules give a package that starts. It is not enough that a vendored library
/// has a rule.
fn installs_enough(build: &Build) -> bool {
    let facts = &build.facts;
    let built = facts.shippable_targets();
    let installed: Vec<&Target> =
        built.iter().copied().filter(|target| target.has_install_rule()).collect();
    let installed_program =
        installed.iter().copied().find(|target| target.kind == TargetKind::Program);
    let builds_own_program = built.iter().any(|target| {
        target.kind == TargetKind::Program && Some(&target.name) == facts.name.as_ref()
    });
    if installed.is_empty() || (installed_program.is_none() && builds_own_program) {
        // A project with only static libraries has nothing else to install.
        return built.is_empty() && facts.targets.iter().any(Target::has_install_rule);
    }
    // Windows looks for a DLL beside the program, and nowhere else in the package.
    let dll_folder = match build.system.platform.os() {
        Os::Windows => installed_program.and_then(Target::installed_folder),
        _ => None,
    };
    facts.with_linked(installed).iter().all(|target| match target.kind {
        TargetKind::Other => true,
        TargetKind::Shared if dll_folder.is_some() => target.installed_folder() == dll_folder,
        _ => target.installed_folder().is_some(),
    })
}

/// A program that one build makes.
struct Program {
    /// Its path in the package.
    path: String,
    is_certain: bool,
}

fn programs_of(build: &Build, is_installed: bool) -> Vec<Program> {
    let mut programs = Vec::new();
    for target in build.facts.shippable_targets() {
        let folder = if is_installed { target.installed_folder() } else { target.folder() };
        if target.kind == TargetKind::Program
            && let Some(folder) = folder
        {
            let path = joined(&folder, &target.stem());
            programs.push(Program { path, is_certain: target.is_certain });
        }
    }
    programs
}

/// The program that every build has, and that is named most like the project.
fn main_program(builds: &[&Build], is_installed: bool, notes: &mut Notes) -> Option<String> {
    let per_build: Vec<Vec<Program>> =
        builds.iter().map(|build| programs_of(build, is_installed)).collect();
    let mut common: Vec<&str> = Vec::new();
    for Program { path, .. } in per_build.first()? {
        let is_sure_match = |program: &Program| program.is_certain && program.path == *path;
        if is_known(path) && per_build.iter().all(|programs| programs.iter().any(is_sure_match)) {
            common.push(path);
        }
    }
    let project = builds.first()?.facts.name.clone().unwrap_or_default().to_lowercase();
    let best = common.iter().copied().min_by_key(|path| name_rank(path, &project));
    match best {
        Some(path) if common.len() > 1 && name_rank(path, &project) > 0 => notes.add(format!(
            "the project has {} programs; `program` names {path} as the main one",
            common.len()
        )),
        None if per_build.iter().any(|programs| programs.len() > 1) => notes.add(
            "no program is sure to have the same name in every package: name the main one under `program`",
        ),
        _ => {}
    }
    best.map(str::to_owned)
}

/// How well a program's name fits the project's. Rank 0, the best, is the project's own name.
fn name_rank(path: &str, project: &str) -> usize {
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
