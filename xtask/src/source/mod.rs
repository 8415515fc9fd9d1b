//! An engine's sources: folders beside the matrix, archives, and git repositories.

mod archive;
mod checkout;
mod pin;
mod slot;

use std::path::PathBuf;

use anyhow::Result;
use fatship_gpu::join;

use crate::matrix::Matrix;
use crate::matrix::source::{Commit, Fetched, Git, Source};
use crate::term::{Problem, Problems, Span};
use crate::toolchain::install::Environments;
use crate::util::files;

pub use pin::is_pinned;

/// The folder that a source stands for, after fetching it if need be.
pub fn folder(matrix: &Matrix, source: &Source, environments: &Environments) -> Result<PathBuf> {
    let offline = environments.offline;
    let base = match &source.fetched {
        Some(Fetched::Archive(own)) => {
            placed(matrix, &own.span, archive::unpacked(matrix, own, offline))?
        }
        Some(Fetched::Git(git)) => {
            let commit = commit(matrix, git, environments, false)?;
            placed(
                matrix,
                &git.span,
                checkout::of(&git.address(&matrix.dir), &commit.hash, offline),
            )?
        }
        None => matrix.dir.clone(),
    };
    let dir = base.join(&source.path.value);
    if !dir.is_dir() {
        let folders = files::children(&base).into_iter().filter(|path| path.is_dir());
        let names = join(folders.map(|path| files::name_of(&path)));
        let problem = Problem::new(format!("there is no folder `{}`", source.path.value))
            .help(format!("the path is relative to {}, which has [{names}]", base.display()));
        return Err(matrix.error([problem.at(source.path.span.clone())]));
    }
    Ok(dunce::canonicalize(dir)?)
}

/// The commit that a git source stands for. It is pinned if it is not, or with `update`, afresh.
pub fn commit<'a>(
    matrix: &Matrix,
    git: &'a Git,
    environments: &Environments,
    update: bool,
) -> Result<&'a Commit> {
    if let Some(known) = git.commit.get() {
        return Ok(known);
    }
    let found = placed(matrix, &git.span, pin::commit(git, &matrix.dir, environments, update))?;
    Ok(git.commit.get_or_init(|| found))
}

/// Makes an error point at the source's place in the matrix.
fn placed<T>(matrix: &Matrix, span: &Span, result: Result<T>) -> Result<T> {
    result.map_err(|error| {
        let problem = error.downcast_ref::<Problem>().cloned();
        let problem = problem.unwrap_or_else(|| Problem::new(Problems::of(&error).to_string()));
        matrix.error([problem.at(span.clone())])
    })
}
