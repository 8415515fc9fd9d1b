//! A first matrix: for the CMake project or the Rust program in a folder, or else for a sample kernel.

mod archs;
mod cargo;
mod cmake;
mod crate_survey;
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

/// The version that a CMake project states, as far as reading its scripts shows.
pub fn cmake_version(root: &Path) -> Result<Option<fatship_gpu::Version>> {
    let facts =
        explorer::Explorer::new(root).run(dry_run::System::LINUX, &[], &Default::default())?;
    Ok(version::find(root, &facts))
}

/// Drafts the matrix for `dir`. A project's own name replaces `name`, unless the user chose it.
pub fn draft(dir: &Path, name: &str, is_name_chosen: bool) -> Result<Draft> {
    let has_cmake = dir.join(dry_run::CMAKE_LISTS).is_file();
    // Beside a build script, a CMake project is most likely the one that the script builds.
    if dir.join("Cargo.toml").is_file()
        && (!has_cmake || dir.join("build.rs").is_file())
        && let Some(draft) = cargo::draft(dir, is_name_chosen.then_some(name))?
    {
        return Ok(draft);
    }
    if has_cmake {
        return cmake::draft(dir, name, is_name_chosen);
    }
    let values = json!({ "name": scalar(&product_name(name)) });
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
