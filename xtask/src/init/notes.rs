//! What the user should check after `init`.

use std::collections::BTreeSet;

use fatship_gpu::{Backend, Platform};

use super::dry_run::{Gap, UNKNOWN};
use super::explorer::{Explorer, GPU_BACKENDS};
use super::switches::{has_word, words};
use super::variants::Variant;

#[derive(Default)]
pub struct Notes(Vec<String>);

impl Notes {
    /// Adds a note once. A project's own text in it cannot reach the terminal as control codes.
    pub fn add(&mut self, note: impl AsRef<str>) {
        let note = one_line(&note.as_ref().replace(UNKNOWN, "…"));
        if !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    pub fn into_list(self) -> Vec<String> {
        self.0
    }

    /// What the dry runs of the variants could not follow, and what their builds will need.
    pub fn describe_builds(&mut self, variants: &[Variant]) {
        let mut searches = BTreeSet::new();
        for variant in variants {
            for build in &variant.builds {
                for (place, text) in &build.facts.errors {
                    let text = excerpt(text);
                    self.add(format!("{place} seems to stop the build with \"{text}\"; an option under `defines` may avoid that"));
                }
                if let Some(place) = &build.facts.gave_up_at {
                    self.add(format!("at {place}, the scripts went on for too long to follow, so the matrix may lack what comes after"));
                }
                for gap in &build.facts.gaps {
                    // An error's text may differ between the runs.
                    if !matches!(gap, Gap::Search { place, .. } if !searches.insert(place)) {
                        self.add(describe(gap));
                    }
                }
            }
            let has_windows = variant.platforms().contains(&Platform::WindowsX86_64);
            if variant.backend == Backend::Vulkan {
                self.add("fatship does not install Vulkan's tools: the vulkan variant needs this machine's own glslc, headers and loader");
            }
            if has_windows
                && !cfg!(windows)
                && [Backend::Cuda, Backend::Vulkan].contains(&variant.backend)
            {
                self.add(format!(
                    "the Windows package for {} needs a Windows host; here, `build` skips it with a warning",
                    variant.backend
                ));
            }
        }
    }

    /// The backends that the project speaks of, and that got no variant.
    pub fn describe_missing(&mut self, explorer: &Explorer, variants: &[Variant]) {
        let lacks = |backend: &Backend| variants.iter().all(|variant| variant.backend != *backend);
        let builds = || variants.iter().flat_map(|variant| &variant.builds);
        let is_used = |backend: &Backend| builds().any(|b| b.facts.backends.contains_key(backend));
        let others = [Backend::Sycl, Backend::Metal];
        for backend in GPU_BACKENDS.iter().chain(&others).filter(|b| lacks(b) && !is_used(b)) {
            let name = backend.name().to_uppercase();
            let mut mentions = explorer.sources.mentions.iter();
            let mention = mentions.find(|m| m.name.trim_end_matches("TOOLKIT") == name);
            let mut knobs = builds().flat_map(|build| &build.facts.knobs);
            let is_its_switch =
                |name: &str| has_word(name.rsplit('_').next().unwrap_or_default(), words(*backend));
            let switch = knobs.find(|knob| knob.is_switch && is_its_switch(&knob.name));
            let sign = match (switch, mention) {
                (Some(knob), _) => format!("the project has the option {}", knob.name),
                (None, Some(mention)) => format!("{} names {name}", mention.place),
                (None, None) => continue,
            };
            let why = if others.contains(backend) {
                format!("`init` writes no {backend} variant")
            } else {
                format!("no setting was found that makes it compile for {backend}")
            };
            self.add(format!(
                "{sign}, but {why}; to ship one, add a variant with `backend: {backend}`"
            ));
        }
        if explorer.is_spent() {
            self.add(
                "the project is too large to try all of its options, so a backend may be missing",
            );
        }
    }
}

fn describe(gap: &Gap) -> String {
    match gap {
        Gap::MissingFolder { place, folder } => format!(
            "{place} adds {folder}, which has no CMakeLists.txt; if it is a submodule, run `git submodule update --init --recursive`, delete the matrix and run `init` again"
        ),
        Gap::ComputedFolder { place } => {
            format!("{place} adds a folder that only CMake can work out, so it was not read")
        }
        Gap::Download { place } => {
            format!("{place} fetches another project during the build, which was not read")
        }
        Gap::Package { name, place } => format!(
            "{place} requires the package {name}, which fatship does not install; each platform needs a build of it that CMake finds"
        ),
        Gap::Search { place, error } => format!(
            "{place} stops the build with \"{}\" on a builder that lacks it; install it, or turn its option off under `defines`",
            excerpt(error)
        ),
        Gap::NativeFlag { place, flag } => format!(
            "{place} may compile with {flag}, which `build` refuses, since the package would need the builder's CPU"
        ),
    }
}

/// The start of a project's own message.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 100;
    text.trim().lines().next().unwrap_or_default().chars().take(LONGEST).collect()
}

/// Text without what would end a line, or change how a terminal shows the rest of it.
pub fn one_line(text: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_unsafe, " ")
}
