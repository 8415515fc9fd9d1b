//! Finds the settings that make a project build for one backend, by trying them in dry runs.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use anyhow::Result;
use fatship_gpu::Backend;

use super::dry_run::{Defines, Facts, System, truth};
use super::explorer::{Explorer, GPU_BACKENDS};

/// The most settings that are changed at once, such as `USE_GPU`, `GPU_API` and another's default.
const MAX_CHANGES: usize = 3;
const MAX_TRIES: usize = 200;

/// Words in the name of a variable that may choose any backend.
const GENERAL_WORDS: [&str; 12] = [
    "GPU",
    "BACKEND",
    "BACKENDS",
    "RUNTIME",
    "DEVICE",
    "ACCELERATOR",
    "API",
    "LANG",
    "LANGUAGE",
    "PLATFORM",
    "VENDOR",
    "TARGET",
];

/// What a backend goes by, in a variable's name or as its value.
pub fn words(backend: Backend) -> &'static [&'static str] {
    match backend {
        Backend::Hip => &["HIP", "ROCM", "HIPBLAS", "AMD", "AMDGPU"],
        Backend::Cuda => &["CUDA", "CUBLAS", "NVIDIA"],
        Backend::Vulkan => &["VULKAN"],
        Backend::Sycl => &["SYCL", "XPU"],
        Backend::Metal => &["METAL"],
        Backend::Cpu => &["CPU", "NONE", "HOST"],
    }
}

/// Settings, and what a dry run with them found.
#[derive(Clone)]
pub struct Attempt {
    /// What was changed from the base.
    pub changes: Defines,
    pub facts: Rc<Facts>,
}

/// What is wrong with an attempt. The worst comes first, so that the least is the best.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Flaws {
    lacks_backend: bool,
    other_backends: usize,
    errors: usize,
    is_doubtful: bool,
}

impl Flaws {
    fn of(facts: &Facts, backend: Backend) -> Self {
        let is_certain = facts.backends.get(&backend);
        Self {
            lacks_backend: backend != Backend::Cpu && is_certain.is_none(),
            other_backends: facts.backends.keys().filter(|other| **other != backend).count(),
            errors: facts.errors.len(),
            is_doubtful: is_certain == Some(&false),
        }
    }

    fn has_right_backends(&self) -> bool {
        !self.lacks_backend && self.other_backends == 0
    }
}

/// Which variables a search changes. Each takes in those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    /// The project's options and cache strings whose names speak of a GPU.
    Declared,
    /// Such variables that it only reads. Many are its own, which users are not meant to set.
    Undeclared,
    /// Every option.
    All,
}

struct Search<'a> {
    explorer: &'a mut Explorer,
    base: &'a Defines,
    backend: Backend,
    sdks: Vec<Backend>,
}

/// The best settings for a backend, or `None` if none reach it.
///
/// A builder may have every SDK, so the settings should choose the backend even then. A project
/// that takes whatever it finds has no such settings, and is tried with the backend's SDK alone.
pub fn find(explorer: &mut Explorer, base: &Defines, backend: Backend) -> Result<Option<Attempt>> {
    let mut search = Search { explorer, base, backend, sdks: GPU_BACKENDS.to_vec() };
    let mut best = search.run()?;
    if !Flaws::of(&best.facts, backend).has_right_backends() && has_backend(&best, backend) {
        search.sdks = vec![backend];
        best = search.run()?;
    }
    let is_usable = match backend {
        Backend::Cpu => best.facts.backends.is_empty(),
        _ => has_backend(&best, backend),
    };
    Ok(is_usable.then_some(best))
}

fn has_backend(attempt: &Attempt, backend: Backend) -> bool {
    !Flaws::of(&attempt.facts, backend).lacks_backend
}

impl Search<'_> {
    fn run(&mut self) -> Result<Attempt> {
        let mut best = self.attempt(Defines::new())?;
        for reach in [Reach::Declared, Reach::Undeclared, Reach::All] {
            if reach == Reach::All && !self.is_worth_every_option(&best) {
                break;
            }
            self.improve(&mut best, reach)?;
            if Flaws::of(&best.facts, self.backend).has_right_backends() {
                break;
            }
        }
        Ok(best)
    }

    /// A large project has hundreds of options, and most projects lack one of the backends.
    fn is_worth_every_option(&self, best: &Attempt) -> bool {
        let name = self.backend.name().to_uppercase();
        let is_mentioned = self.explorer.sources.mentions.iter().any(|m| m.name == name);
        has_backend(best, self.backend) || is_mentioned || best.facts.knobs.len() <= 30
    }

    fn attempt(&mut self, changes: Defines) -> Result<Attempt> {
        let mut defines = self.base.clone();
        defines.extend(changes.clone());
        let facts = self.explorer.run(System::LINUX, &self.sdks, &defines)?;
        Ok(Attempt { changes, facts })
    }

    /// Tries one change, then two, and so on, but builds only on changes that made a difference.
    fn improve(&mut self, best: &mut Attempt, reach: Reach) -> Result<()> {
        let mut queue = VecDeque::from([self.attempt(Defines::new())?]);
        let mut tried = BTreeSet::new();
        while let Some(parent) = queue.pop_front() {
            for (name, value) in self.moves(&parent, reach) {
                let is_done = Flaws::of(&best.facts, self.backend) == Flaws::default();
                if is_done || tried.len() >= MAX_TRIES || self.explorer.is_spent() {
                    return Ok(());
                }
                let mut changes = parent.changes.clone();
                changes.insert(name, value);
                if !tried.insert(changes.clone()) {
                    continue;
                }
                let child = self.attempt(changes)?;
                let flaws = Flaws::of(&child.facts, self.backend);
                if flaws < Flaws::of(&best.facts, self.backend) {
                    *best = child.clone();
                }
                let before = Flaws::of(&parent.facts, self.backend);
                let offers_more = child.facts.knobs.len() > parent.facts.knobs.len()
                    || !child.facts.undefined.is_subset(&parent.facts.undefined);
                // Turning on another backend leads nowhere, unless a string then chooses among them.
                let is_detour = flaws.other_backends > before.other_backends
                    && flaws.lacks_backend
                    && !child.changes.keys().any(|name| has_word(name, &GENERAL_WORDS));
                let is_promising = match Flaws::of(&best.facts, self.backend).has_right_backends() {
                    true => flaws < before,
                    false => (flaws != before || offers_more) && !is_detour,
                };
                if is_promising && child.changes.len() < MAX_CHANGES {
                    queue.push_back(child);
                }
            }
        }
        Ok(())
    }

    /// The single changes to try, in the order of the project's declarations: its own options come
    /// before those of a library within it, and are the ones that its users are meant to set.
    fn moves(&self, from: &Attempt, reach: Reach) -> Vec<(String, String)> {
        let mut moves = Vec::new();
        let add_choices = |moves: &mut Vec<(String, String)>, name: &String| {
            let choices = self.explorer.sources.choices.iter();
            let own = choices.filter(|word| words(self.backend).contains(&&*word.to_uppercase()));
            moves.extend(own.map(|word| (name.clone(), word.clone())));
            moves.push((name.clone(), self.backend.name().to_owned()));
            moves.push((name.clone(), self.backend.name().to_uppercase()));
        };
        let names_own = |name: &str| has_word(name, words(self.backend));
        let is_general = |name: &str| has_word(name, &GENERAL_WORDS);
        for knob in &from.facts.knobs {
            if !knob.is_switch {
                let holds_backend = names_gpu(&knob.value) || has_word(&knob.value, &["CPU"]);
                if holds_backend || is_general(&knob.name) || reach == Reach::All {
                    add_choices(&mut moves, &knob.name);
                }
                continue;
            }
            let is_on = truth(&knob.value) == Some(true);
            let is_likely =
                names_own(&knob.name) || is_general(&knob.name) || (is_on && names_gpu(&knob.name));
            if is_likely || reach == Reach::All {
                moves.push((knob.name.clone(), if is_on { "OFF" } else { "ON" }.to_owned()));
            }
        }
        if reach >= Reach::Undeclared {
            let is_variable = |name: &&String| name.contains('_') || !names_gpu(name);
            for name in from.facts.undefined.iter().filter(is_variable) {
                if is_general(name) || reach == Reach::All {
                    add_choices(&mut moves, name);
                }
                if (names_own(name) || is_general(name)) && !name.ends_with("_FOUND") {
                    moves.push((name.clone(), "ON".into()));
                }
            }
        }
        moves.retain(|(name, _)| !from.changes.contains_key(name) && !self.base.contains_key(name));
        moves
    }
}

fn names_gpu(text: &str) -> bool {
    GPU_BACKENDS.iter().any(|backend| has_word(text, words(*backend)))
}

/// Whether one of the parts of a name such as `WITH_CUDA` is among these words.
pub fn has_word(name: &str, words: &[&str]) -> bool {
    name.to_uppercase().split(['_', '-']).any(|part| words.contains(&part))
}
