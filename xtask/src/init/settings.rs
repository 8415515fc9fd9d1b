//! The defines that every package of a CMake project gets.

use anyhow::Result;

use super::dry_run::{Defines, Facts, System, truth};
use super::explorer::{Explorer, GPU_BACKENDS};
use super::switches::has_word;
use super::variants::{Variant, all_builds};

/// The suffixes of options that build a project's tests, which take long and are not shipped.
const TESTS: [&str; 5] =
    ["BUILD_TESTS", "BUILD_TESTING", "ENABLE_TESTS", "ENABLE_TESTING", "WITH_TESTS"];

/// The suffixes of options that turn on the instruction sets of x86-64-v3.
const V3_FEATURES: [&str; 6] = ["_SSE42", "_AVX", "_AVX2", "_BMI2", "_FMA", "_F16C"];

pub struct Settings {
    pub defines: Defines,
    /// Whether they ask for AVX2, and for nothing beyond x86-64-v3.
    pub needs_avx2: bool,
}

/// Turns off the project's tests and native tuning, and keeps its AVX2 options on.
pub fn choose(explorer: &mut Explorer) -> Result<Settings> {
    let mut defines = Defines::new();
    let defaults = explorer.run(System::LINUX, &GPU_BACKENDS, &defines)?;
    for option in defaults.options.iter().filter(|option| option.is_boolean) {
        // An option such as GGML_NATIVE is on by default, and would tie the package to the
        // builder's CPU.
        let is_native = has_word(&option.name, &["NATIVE"]) && !option.name.contains("NO_");
        let is_for_tests = TESTS.iter().any(|end| option.name.ends_with(end));
        if (is_native || is_for_tests) && truth(&option.value) != Some(false) {
            defines.insert(option.name.clone(), "OFF".into());
        }
    }

    // ggml turns the x86-64-v3 options off in a cross-build unless they are given, so Windows would
    // get a much slower engine.
    let facts = explorer.run(System::LINUX, &GPU_BACKENDS, &defines)?;
    let on: Vec<&str> = switched_on(&facts).collect();
    let needs_avx2 = on.iter().any(|name| name.ends_with("_AVX2"))
        && !on.iter().any(|name| name.contains("AVX512") || name.ends_with("_ALL_VARIANTS"));
    if needs_avx2 {
        for name in on {
            if V3_FEATURES.iter().any(|end| name.ends_with(end)) {
                defines.insert(name.to_owned(), "ON".into());
            }
        }
    }
    Ok(Settings { defines, needs_avx2 })
}

fn switched_on(facts: &Facts) -> impl Iterator<Item = &str> {
    let on = facts
        .options
        .iter()
        .filter(|option| option.is_boolean && truth(&option.value) == Some(true));
    on.map(|option| option.name.as_str())
}

/// Defines that keep every output in the build tree, if the project would put one elsewhere.
///
/// They set the folders of the Release configuration, which override the general ones that projects
/// set.
pub fn keep_in_tree(variants: &[Variant]) -> Defines {
    let mut targets = all_builds(variants).flat_map(|build| build.facts.shippable_targets());
    let mut defines = Defines::new();
    if targets.any(|target| target.folder().is_none()) {
        for role in ["RUNTIME", "LIBRARY"] {
            defines.insert(format!("CMAKE_{role}_OUTPUT_DIRECTORY_RELEASE"), ".".into());
        }
    }
    defines
}
