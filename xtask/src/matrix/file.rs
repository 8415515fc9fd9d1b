//! Finds and loads `matrix.yaml`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::root::Matrix;
use crate::term::{Problem, SourceFile};
use crate::util::files;

pub const MAX_BYTES: u64 = 1 << 20;

/// The file that was named, or else the nearest `matrix.yaml` in this folder or above it.
pub fn find(named: Option<&Path>) -> Result<Option<PathBuf>> {
    if let Some(path) = named {
        return Ok(Some(path.to_owned()));
    }
    let here = std::env::current_dir()?;
    for dir in here.ancestors() {
        for name in ["matrix.yaml", "matrix.yml"] {
            let path = dir.join(name);
            if path.is_file() {
                return Ok(Some(path.strip_prefix(&here).unwrap_or(&path).to_owned()));
            }
        }
    }
    Ok(None)
}

/// Reads the matrix. It holds what could be read, and the problems say what could not.
pub fn load(named: Option<&Path>) -> Result<(Matrix, Vec<Problem>)> {
    let Some(path) = find(named)? else {
        let problem = Problem::new("there is no matrix.yaml in this folder or above it");
        return Err(problem
            .help("run fatship in the project's folder, or pass --matrix FILE")
            .into());
    };
    let text = files::read_text(&path, MAX_BYTES)?;
    let dir = dunce::canonicalize(std::path::absolute(&path)?.with_file_name(""))?;
    Ok(Matrix::parse(SourceFile { name: path.display().to_string(), text }, dir)?)
}

/// The matrix for a command that can do without one. One that is there must be right.
pub fn load_if_any(named: Option<&Path>) -> Result<Option<Matrix>> {
    let Some(path) = find(named)? else { return Ok(None) };
    let (matrix, problems) = load(Some(&path))?;
    matrix.check(problems)?;
    Ok(Some(matrix))
}
