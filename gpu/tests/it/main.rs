//! The catalog through its public API.

mod card_names;
mod compat;
mod data;
mod spelling;
mod vendors;

fn arch(name: &str) -> fatship_gpu::Arch {
    name.parse().unwrap()
}

fn version(text: &str) -> fatship_gpu::Version {
    text.parse().unwrap()
}
