//! Runs fatship beside its peer, CMake and Ninja with ccache, and prints the ratios.
//!
//! `cargo bench -p fatship --bench speed -- [ggml] [ggml-11] [kernels] [whole] [scale]`. It needs Linux.

mod ggml;
mod matrix;
mod measure;
mod scale;

use anyhow::{Result, ensure};

type Part = fn(&std::path::Path) -> Result<()>;

const PARTS: [(&str, Part); 5] = [
    ("ggml", ggml::two_archs),
    ("ggml-11", ggml::eleven_archs),
    ("kernels", matrix::kernels),
    ("whole", matrix::whole),
    ("scale", scale::run),
];

fn main() -> Result<()> {
    let asked: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    ensure!(
        asked.iter().all(|name| PARTS.iter().any(|part| part.0 == name)),
        "the parts are ggml, ggml-11, kernels, whole and scale"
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
