//! What the released version wrote and offered must keep working. `tests/released/` holds both.

mod files;
mod interface;

use std::path::{Path, PathBuf};

use crate::harness::{Project, run};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(name)
}

/// A copy of one of the projects in `tests/released/`.
fn copy_of(name: &str) -> Project {
    let project = Project::new("");
    std::fs::remove_dir_all(&project.dir).unwrap();
    run("cp", &["-r", fixture(name).to_str().unwrap(), project.dir.to_str().unwrap()]);
    project
}
