//! A first matrix: for the CMake project in a folder, or else for a sample kernel.

mod archs;
mod cmake;
mod draft;
mod dry_run;
mod explorer;
mod notes;
mod outputs;
mod settings;
mod switches;
mod variants;
mod version;

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::util::yaml::scalar;
use draft::{Draft, IGNORE, product_name, render};

/// A CMake project's own name counts before `name`, unless that is `chosen`.
pub fn draft(dir: &Path, name: &str, chosen: bool) -> Result<Draft> {
    if dir.join(dry_run::LISTS).is_file() {
        return cmake::draft(dir, name, chosen);
    }
    let values =
        json!({ "name": scalar(&product_name(name)), "cargo": dir.join("Cargo.toml").is_file() });
    Ok(Draft {
        matrix: render(include_str!("../../templates/init/kernels.yaml"), &values)?,
        files: vec![("kernels/saxpy.hip", include_str!("../../templates/init/saxpy.hip")), IGNORE],
        notes: Vec::new(),
        selector: " --arch gfx1032".into(),
    })
}
