//! The catalog through its public API.

mod compat;
mod data;
mod spelling;

fn arch(name: &str) -> fatship_gpu::Arch {
    name.parse().unwrap()
}

fn version(text: &str) -> fatship_gpu::Version {
    text.parse().unwrap()
}
