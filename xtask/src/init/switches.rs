//! Finds the settings that make a project build for one backend, by trying them in dry runs.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use anyhow::Result;
use fatship_gpu::Backend;

use super::dry_run::{CmakeOption, Defines, Facts, System, truth};
use super::explorer::{Explorer, GPU_BACKENDS};

/// The most settings that are changed at once. A project may need three: `USE_GPU`, `GPU_API`, and
/// turning off the backend that is on by default.
const MAX_CHANGES: usize = 3;
const MAX_TRIES: usize = 200;
/// In a project with no more options than this, trying them all is cheap.
const FEW_OPTIONS: usize = 30;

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

/// The words that stand for a backend, in a variable's name or as its value.
pub fn backend_words(backend: Backend) -> &'static [&'static str] {
    match backend {
        Backend::Hip => &["HIP", "ROCM", "HIPBLAS", "AMD", "AMDGPU"],
        Backend::Cuda => &["CUDA", "CUBLAS", "NVIDIA"],
        Backend::Vulkan => &["VULKAN"],
        Backend::Sycl => &["SYCL", "XPU"],
        Backend::Metal => &["METAL"],
        Backend::Cpu => &["CPU", "NONE", "HOST"],
    }
}

/// A variable's name, and the value to give it.
type Change = (String, String);

/// Settings, and what a dry run with them found.
#[derive(Clone)]
pub struct Attempt {
    /// What was changed from the base.
    pub changes: Defines,
    pub facts: Rc<Facts>,
}

/// What is wrong with an attempt. The fields go from the worst flaw to the mildest, so the attempt
/// that compares as least is the best.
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

/// Which variables a search changes. Each scope includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Scope {
    /// The project's options and cache strings whose names speak of a GPU.
    Declared,
    /// Variables with such names that the project reads without declaring them. They are tried
    /// later, since many are internal.
    Undeclared,
    /// Every option.
    All,
}

/// A search for one backend's settings.
struct Search<'a> {
    explorer: &'a mut Explorer,
    /// The defines that every attempt has, which the search leaves alone.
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
        for scope in [Scope::Declared, Scope::Undeclared, Scope::All] {
            if scope == Scope::All && !self.is_worth_every_option(&best) {
                break;
            }
            self.improve(&mut best, scope)?;
            if self.flaws(&best).has_right_backends() {
                break;
            }
        }
        Ok(best)
    }

    /// Whether to try options whose names do not suggest a GPU. That is slow in a project with
    /// hundreds of them, and in vain if it has no code for the backend.
    fn is_worth_every_option(&self, best: &Attempt) -> bool {
        let name = self.backend.name().to_uppercase();
        let is_mentioned =
            self.explorer.sources.mentions.iter().any(|mention| mention.name == name);
        has_backend(best, self.backend) || is_mentioned || best.facts.options.len() <= FEW_OPTIONS
    }

    fn attempt(&mut self, changes: Defines) -> Result<Attempt> {
        let mut defines = self.base.clone();
        defines.extend(changes.clone());
        let facts = self.explorer.run(System::LINUX, &self.sdks, &defines)?;
        Ok(Attempt { changes, facts })
    }

    /// Tries one change, then two, and so on, but builds only on changes that made a difference.
    fn improve(&mut self, best: &mut Attempt, scope: Scope) -> Result<()> {
        let mut queue = VecDeque::from([self.attempt(Defines::new())?]);
        let mut tried = BTreeSet::new();
        while let Some(parent) = queue.pop_front() {
            for (name, value) in self.next_changes(&parent, scope) {
                let is_done = self.flaws(best) == Flaws::default();
                if is_done || tried.len() >= MAX_TRIES || self.explorer.is_over_budget() {
                    return Ok(());
                }
                let mut changes = parent.changes.clone();
                changes.insert(name, value);
                if !tried.insert(changes.clone()) {
                    continue;
                }
                let child = self.attempt(changes)?;
                if self.flaws(&child) < self.flaws(best) {
                    *best = child.clone();
                }
                if self.is_promising(&child, &parent, best) && child.changes.len() < MAX_CHANGES {
                    queue.push_back(child);
                }
            }
        }
        Ok(())
    }

    fn flaws(&self, attempt: &Attempt) -> Flaws {
        Flaws::of(&attempt.facts, self.backend)
    }

    /// Whether further changes should be tried on top of `child`, which is `parent` with one more.
    fn is_promising(&self, child: &Attempt, parent: &Attempt, best: &Attempt) -> bool {
        let before = self.flaws(parent);
        let after = self.flaws(child);
        if self.flaws(best).has_right_backends() {
            return after < before;
        }
        let reveals_variables = child.facts.options.len() > parent.facts.options.len()
            || !child.facts.undefined.is_subset(&parent.facts.undefined);
        // Turning on another backend leads nowhere, unless a string then chooses among them.
        let is_detour = after.other_backends > before.other_backends
            && after.lacks_backend
            && !child.changes.keys().any(|name| is_general(name));
        (after != before || reveals_variables) && !is_detour
    }

    /// The single changes to try, in the order of the project's declarations: its own options come
    /// before those of a library within it, and are the ones that its users are meant to set.
    fn next_changes(&self, from: &Attempt, scope: Scope) -> Vec<Change> {
        let mut changes = Vec::new();
        for option in &from.facts.options {
            changes.extend(self.changes_of_option(option, scope));
        }
        if scope >= Scope::Undeclared {
            for name in &from.facts.undefined {
                changes.extend(self.changes_of_undeclared(name, scope));
            }
        }
        changes
            .retain(|(name, _)| !from.changes.contains_key(name) && !self.base.contains_key(name));
        changes
    }

    /// Flips a boolean option, or sets a text option to the backend's name.
    fn changes_of_option(&self, option: &CmakeOption, scope: Scope) -> Vec<Change> {
        let name = &option.name;
        let is_in_scope = scope == Scope::All || is_general(name);
        if option.is_boolean {
            let is_on = truth(&option.value) == Some(true);
            if is_in_scope || self.names_backend(name) || (is_on && names_gpu(name)) {
                let flipped = if is_on { "OFF" } else { "ON" };
                return vec![(name.clone(), flipped.to_owned())];
            }
        } else if is_in_scope || names_gpu(&option.value) || has_word(&option.value, &["CPU"]) {
            return self.changes_to_backend_name(name);
        }
        Vec::new()
    }

    /// The type of an undeclared variable is not known, so it is tried as text and as a boolean.
    fn changes_of_undeclared(&self, name: &str, scope: Scope) -> Vec<Change> {
        let mut changes = Vec::new();
        // A bare word such as CUDA in `if(API STREQUAL CUDA)` is a value, and not a variable.
        if !name.contains('_') && names_gpu(name) {
            return changes;
        }
        if is_general(name) || scope == Scope::All {
            changes.extend(self.changes_to_backend_name(name));
        }
        if (self.names_backend(name) || is_general(name)) && !name.ends_with("_FOUND") {
            changes.push((name.to_owned(), "ON".into()));
        }
        changes
    }

    /// Sets a variable to each of the project's own words for the backend, and then to fatship's.
    fn changes_to_backend_name(&self, variable: &str) -> Vec<Change> {
        let mut values = Vec::new();
        for choice in &self.explorer.sources.choices {
            if backend_words(self.backend).contains(&choice.to_uppercase().as_str()) {
                values.push(choice.clone());
            }
        }
        values.push(self.backend.name().to_owned());
        values.push(self.backend.name().to_uppercase());
        values.into_iter().map(|value| (variable.to_owned(), value)).collect()
    }

    fn names_backend(&self, name: &str) -> bool {
        has_word(name, backend_words(self.backend))
    }
}

/// Whether a variable's name suggests that it chooses among backends, as `GPU_API` does.
fn is_general(name: &str) -> bool {
    has_word(name, &GENERAL_WORDS)
}

fn names_gpu(text: &str) -> bool {
    GPU_BACKENDS.iter().any(|backend| has_word(text, backend_words(*backend)))
}

/// Whether one of the parts of a name such as `WITH_CUDA` is among these words.
pub fn has_word(name: &str, words: &[&str]) -> bool {
    name.to_uppercase().split(['_', '-']).any(|part| words.contains(&part))
}
