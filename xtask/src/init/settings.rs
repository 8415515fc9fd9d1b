//! The defines that every package of a CMake project gets.

use anyhow::Result;

use super::dry_run::{Defines, Facts, System, truth};
use super::explorer::{Explorer, GPU_BACKENDS};
use super::outputs;
use super::switches::has_word;
use super::variants::Variant;

/// How the options end that build a project's tests, which take long and are not for its users.
const TESTS: [&str; 5] =
    ["BUILD_TESTS", "BUILD_TESTING", "ENABLE_TESTS", "ENABLE_TESTING", "WITH_TESTS"];

/// How the options end that turn on the parts of x86-64-v3.
const V3_FEATURES: [&str; 6] = ["_SSE42", "_AVX", "_AVX2", "_BMI2", "_FMA", "_F16C"];

pub struct Settings {
    pub defines: Defines,
    /// Whether they ask for AVX2, and for nothing beyond x86-64-v3.
    pub needs_avx2: bool,
}

pub fn choose(explorer: &mut Explorer) -> Result<Settings> {
    let mut defines = Defines::new();
    let defaults = explorer.run(System::LINUX, &GPU_BACKENDS, &defines)?;
    for knob in defaults.knobs.iter().filter(|knob| knob.is_switch) {
        // ggml's is on by default, and would tie the package to the builder's CPU.
        let is_native = has_word(&knob.name, &["NATIVE"]) && !knob.name.contains("NO_");
        let is_for_tests = TESTS.iter().any(|end| knob.name.ends_with(end));
        if (is_native || is_for_tests) && truth(&knob.value) != Some(false) {
            defines.insert(knob.name.clone(), "OFF".into());
        }
    }

    // ggml turns these off by itself in a cross-build, so Windows would get a much slower engine.
    let facts = explorer.run(System::LINUX, &GPU_BACKENDS, &defines)?;
    let on: Vec<&str> = switched_on(&facts).collect();
    let needs_avx2 = on.iter().any(|name| name.ends_with("_AVX2"))
        && !on.iter().any(|name| name.contains("AVX512") || name.ends_with("_ALL_VARIANTS"));
    if needs_avx2 {
        let features = on.iter().filter(|name| V3_FEATURES.iter().any(|end| name.ends_with(end)));
        defines.extend(features.map(|name| ((*name).to_owned(), "ON".to_owned())));
    }
    Ok(Settings { defines, needs_avx2 })
}

fn switched_on(facts: &Facts) -> impl Iterator<Item = &str> {
    let on = facts.knobs.iter().filter(|knob| knob.is_switch && truth(&knob.value) == Some(true));
    on.map(|knob| knob.name.as_str())
}

/// Defines that keep every output in the build tree, if the project would put one elsewhere.
///
/// The folder for one configuration wins over the general one, which is what projects set.
pub fn keep_in_tree(variants: &[Variant]) -> Defines {
    let mut builds = variants.iter().flat_map(|variant| &variant.builds);
    let strays =
        builds.any(|build| outputs::built(&build.facts).iter().any(|t| t.folder().is_none()));
    let names = ["RUNTIME", "LIBRARY"].map(|role| format!("CMAKE_{role}_OUTPUT_DIRECTORY_RELEASE"));
    names.into_iter().filter(|_| strays).map(|name| (name, ".".to_owned())).collect()
}
