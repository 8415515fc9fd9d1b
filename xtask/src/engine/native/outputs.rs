//! The files that a build made: which of them ship, and what device code they have.

use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_fatbin::Unit;
use fatship_gpu::{Arch, Vendor};

use crate::matrix::{Files, Matrix};
use crate::plan::Package;
use crate::term::Problem;
use crate::util::files;

/// A file or folder, and its place in the package.
pub type Output = (String, PathBuf);

/// What each pattern matches in the first of `folders` where it matches anything.
///
/// Each must match something, unless it is optional. `help` is for one that does not.
pub fn matching(
    matrix: &Matrix,
    package: &Package,
    patterns: &[&Files],
    folders: &[&Path],
    help: &str,
) -> Result<Vec<Output>> {
    let mut outputs = Vec::new();
    let mut problems = Vec::new();
    for Files { from, to, optional } in patterns {
        let pattern = package.fill(from).value;
        let mut each =
            folders.iter().map(|folder| matches_in(folder, &pattern, to.as_deref(), package));
        match each.find(|found| !found.as_ref().is_ok_and(Vec::is_empty)) {
            Some(Ok(found)) => outputs.extend(found),
            Some(Err(problem)) => problems.push(problem.at(from.span.clone())),
            None if *optional => {}
            None => {
                let message = format!("`{pattern}` matches nothing that {} built", package.name);
                problems.push(Problem::new(message).help(help).at(from.span.clone()));
            }
        }
    }
    matrix.check(problems)?;
    Ok(outputs)
}

fn matches_in(
    folder: &Path,
    pattern: &str,
    to: Option<&str>,
    package: &Package,
) -> Result<Vec<Output>, Problem> {
    let program = format!("{pattern}{}", package.platform.exe_suffix());
    let pattern = if folder.join(&program).is_file() { &program } else { pattern };
    let with_place = |path: PathBuf| (place(path.strip_prefix(folder).unwrap_or(&path), to), path);
    Ok(files::matching(folder, pattern)?.into_iter().map(with_place).collect())
}

/// The place in the package of a file with this path in the tree.
pub fn place(path: &Path, to: Option<&str>) -> String {
    let place = match to {
        Some(to) => format!("{to}/{}", files::name_of(path)),
        None => path.display().to_string(),
    };
    let parts = place.split(['/', '\\']).filter(|part| !["", "."].contains(part));
    parts.collect::<Vec<_>>().join("/")
}

/// Every unit of device code in these files. A file that cannot be read is the audit's to report.
pub fn units(matrix: &Matrix, outputs: &[Output]) -> Vec<Unit> {
    let mut units = Vec::new();
    for (_, path) in outputs {
        let _ = fatship_fatbin::walk(path, |member| {
            units.extend(member.scan(&matrix.catalog).into_iter().flat_map(|scan| scan.units));
        });
    }
    units
}

/// Whether the archs that were `found` in built files have the code of a planned one.
pub fn has_planned_code(planned: &Arch, found: &[Arch]) -> bool {
    let is_amd = planned.vendor() == Vendor::Amd;
    found.iter().any(|arch| arch == planned || (is_amd && planned.stands_for(arch)))
}
