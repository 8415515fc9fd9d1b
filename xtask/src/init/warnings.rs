//! The notes about the finished variants: what may stop their builds, and which backends have none.

use std::collections::BTreeSet;

use fatship_gpu::{Backend, Platform};

use super::dry_run::{Caveat, Facts};
use super::explorer::{Explorer, GPU_BACKENDS};
use super::notes::{Notes, excerpt};
use super::switches::{backend_words, has_word};
use super::variants::{Variant, all_builds, can_cross_compile};

/// The backends that `init` writes no variant for.
const OTHER_BACKENDS: [Backend; 2] = [Backend::Sycl, Backend::Metal];

/// Notes what the dry runs of the variants could not follow, and what their builds will need.
pub fn note_build_problems(variants: &[Variant], notes: &mut Notes) {
    let mut noted_searches = BTreeSet::new();
    for variant in variants {
        for build in &variant.builds {
            note_stops(&build.facts, notes);
            for caveat in &build.facts.caveats {
                // The error's text may differ between the runs, so only its place shows a repeat.
                if let Caveat::Search { place, .. } = caveat
                    && !noted_searches.insert(place)
                {
                    continue;
                }
                notes.add(describe(caveat));
            }
        }
        note_host_needs(variant, notes);
    }
}

/// Notes where the project stops with an error, and where the dry run gave up.
fn note_stops(facts: &Facts, notes: &mut Notes) {
    for (place, text) in &facts.errors {
        let text = excerpt(text);
        notes.add(format!("{place} seems to stop the build with \"{text}\"; an option under `defines` may avoid that"));
    }
    if let Some(place) = &facts.gave_up_at {
        notes.add(format!("at {place}, the scripts went on for too long to follow, so the matrix may lack what comes after"));
    }
}

/// Notes what a variant needs of the machine that builds it.
fn note_host_needs(variant: &Variant, notes: &mut Notes) {
    let has_windows = variant.platforms().contains(&Platform::WindowsX86_64);
    if has_windows && !cfg!(windows) && !can_cross_compile(variant.backend) {
        notes.add(format!(
            "the Windows package for {} needs a Windows host; here, `build` skips it with a warning",
            variant.backend
        ));
    }
}

/// Notes the backends that the project seems to support, and that got no variant.
pub fn note_missing_backends(explorer: &Explorer, variants: &[Variant], notes: &mut Notes) {
    for backend in GPU_BACKENDS.into_iter().chain(OTHER_BACKENDS) {
        let has_variant = variants.iter().any(|variant| variant.backend == backend);
        let is_used = all_builds(variants).any(|build| build.facts.backends.contains_key(&backend));
        if has_variant || is_used {
            continue;
        }
        let Some(sign) = sign_of_support(explorer, variants, backend) else { continue };
        let why = if OTHER_BACKENDS.contains(&backend) {
            format!("`init` writes no {backend} variant")
        } else {
            format!("no setting was found that makes it compile for {backend}")
        };
        notes.add(format!(
            "{sign}, but {why}; to ship one, add a variant with `backend: {backend}`"
        ));
    }
    if explorer.is_over_budget() {
        notes
            .add("the project is too large to try all of its options, so a backend may be missing");
    }
}

/// Describes an option or a command of the project that names the backend, if there is one.
fn sign_of_support(explorer: &Explorer, variants: &[Variant], backend: Backend) -> Option<String> {
    for option in all_builds(variants).flat_map(|build| &build.facts.options) {
        let last_word = option.name.rsplit('_').next().unwrap_or_default();
        if option.is_boolean && has_word(last_word, backend_words(backend)) {
            return Some(format!("the project has the option {}", option.name));
        }
    }
    let name = backend.name().to_uppercase();
    let mentions = &explorer.sources.mentions;
    let mention =
        mentions.iter().find(|mention| mention.name.trim_end_matches("TOOLKIT") == name)?;
    Some(format!("{} names {name}", mention.place))
}

fn describe(caveat: &Caveat) -> String {
    match caveat {
        Caveat::MissingFolder { place, folder } => format!(
            "{place} adds {folder}, which has no CMakeLists.txt; if it is a submodule, run `git submodule update --init --recursive`, delete the matrix and run `init` again"
        ),
        Caveat::ComputedFolder { place } => {
            format!("{place} adds a folder that only CMake can work out, so it was not read")
        }
        Caveat::Download { place } => {
            format!("{place} fetches another project during the build, which was not read")
        }
        Caveat::Package { name, place } => format!(
            "{place} requires the package {name}, which fatship does not install; each platform needs a build of it that CMake finds"
        ),
        Caveat::Search { place, error } => format!(
            "{place} stops the build with \"{}\" on a builder that lacks it; install it, or turn its option off under `defines`",
            excerpt(error)
        ),
        Caveat::NativeFlag { place, flag } => format!(
            "{place} may compile with {flag}, which `build` refuses, since the package would need the builder's CPU"
        ),
    }
}
