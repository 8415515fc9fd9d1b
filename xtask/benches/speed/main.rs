//! Runs fatship beside its peer, CMake and Ninja with ccache, and prints the ratios.
//!
//! `cargo bench -p fatship --bench speed -- [PART]…`. It needs Linux, and
//! `docs/performance.md` describes the parts.

mod ggml;
mod matrix;
mod measure;
mod project;
mod scale;
mod start;
#[path = "../../tests/it/harness/stores.rs"]
mod stores;

use anyhow::{Result, ensure};

type Part = fn(&std::path::Path) -> Result<()>;

const PARTS: [(&str, Part); 10] = [
    ("ggml", ggml::add_an_arch),
    ("ggml-mmq", ggml::add_to_one_large_source),
    ("ggml-20", ggml::twenty_archs),
    ("ggml-20-small", ggml::twenty_archs_of_small_sources),
    ("ggml-shared", ggml::shared_cache),
    ("ggml-nvcc", ggml::nvcc),
    ("kernels", matrix::kernels),
    ("whole", matrix::whole),
    ("scale", scale::run),
    ("start", start::run),
];

fn main() -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    ensure!(
        asked.iter().all(|name| PARTS.iter().any(|part| part.0 == name)),
        "the parts are {}",
        PARTS.map(|(name, _)| name).join(", ")
    );
    let build = if cfg!(debug_assertions) { "dev" } else { "release" };
    println!("{} cores, fatship's {build} build", measure::cores());
    for (name, run) in
        PARTS.iter().filter(|(name, _)| asked.is_empty() || asked.iter().any(|own| own == name))
    {
        println!("\n{name}");
        run(tempfile::tempdir()?.path())?;
    }
    Ok(())
}
