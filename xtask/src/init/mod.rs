//! A first matrix: for the CMake project in a folder, or else for a sample kernel.

mod archs;
mod cmake;
mod draft;
mod dry_run;
mod explorer;
mod notes;
mod outputs;
mod patterns;
mod settings;
mod switches;
mod variants;
mod version;
mod warnings;

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::util::yaml::scalar;
use draft::{Draft, GITIGNORE, product_name, render};

/// Drafts the matrix for `dir`. A CMake project's own name replaces `name`, unless the user chose
/// it.
pub fn draft(dir: &Path, name: &str, is_name_chosen: bool) -> Result<Draft> {
    if dir.join(dry_run::CMAKE_LISTS).is_file() {
        return cmake::draft(dir, name, is_name_chosen);
    }
    let values =
        json!({ "name": scalar(&product_name(name)), "cargo": dir.join("Cargo.toml").is_file() });
    Ok(Draft {
        matrix: render(include_str!("../../templates/init/kernels.yaml"), &values)?,
        files: vec![
            ("kernels/saxpy.hip", include_str!("../../templates/init/saxpy.hip")),
            GITIGNORE,
        ],
        notes: Vec::new(),
        selector: " --arch gfx1032".into(),
    })
}
