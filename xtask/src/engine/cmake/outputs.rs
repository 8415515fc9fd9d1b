//! The files that a build made: which of them ship, and whether they have the planned code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Arch, Vendor, join};

use crate::matrix::Matrix;
use crate::matrix::cmake::Files;
use crate::plan::Package;
use crate::plan::cmake::arch_list;
use crate::term::Problem;
use crate::util::files;

/// A file or folder, and its place in the package.
pub type Output = (String, PathBuf);

/// What the patterns match in the build tree. Each must match something, unless it is optional.
pub fn matching(
    matrix: &Matrix,
    package: &Package,
    patterns: &[&Files],
    build: &Path,
) -> Result<Vec<Output>> {
    let mut outputs = Vec::new();
    let mut problems = Vec::new();
    for Files { from, to, optional } in patterns {
        let pattern = package.fill(from).value;
        let program = format!("{pattern}{}", package.platform.exe_suffix());
        let pattern = if build.join(&program).is_file() { program } else { pattern };
        match files::matching(build, &pattern) {
            Ok(found) if !found.is_empty() => {
                for path in found {
                    let in_tree = path.strip_prefix(build).unwrap_or(&path);
                    outputs.push((place(in_tree, to.as_deref()), path));
                }
            }
            Ok(_) if *optional => {}
            Ok(_) => problems.push(
                Problem::new(format!("`{pattern}` matches nothing that {} built", package.name))
                    .help(format!("see {}; is its target among `targets`?", build.display()))
                    .at(from.span.clone()),
            ),
            Err(problem) => problems.push(problem.at(from.span.clone())),
        }
    }
    matrix.check(problems)?;
    Ok(outputs)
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

/// Refuses a build that was given one arch list and used another.
///
/// The audit would too, but only after gigabytes of libraries are staged, and it cannot say why.
pub fn check_archs(matrix: &Matrix, package: &Package, outputs: &[Output]) -> Result<()> {
    let mut found = BTreeSet::new();
    for (_, path) in outputs {
        // A file that cannot be read is the audit's to report.
        let _ = fatship_fatbin::walk(path, |member| {
            found.extend(member.scan(&matrix.catalog).iter().flat_map(|scan| scan.archs()));
        });
    }
    found.retain(|arch| Some(arch.vendor()) == package.backend.vendor());
    let is_met = |planned: &Arch| {
        package.compiled().any(|fatbins| fatbins.archs.contains(planned))
            || found.contains(planned)
            || (planned.vendor() == Vendor::Amd
                && found.iter().any(|arch| planned.stands_for(arch)))
    };
    let missing: Vec<&Arch> = package.archs.iter().filter(|arch| !is_met(arch)).collect();
    if found.is_empty() || missing.is_empty() {
        return Ok(());
    }
    let unplanned = join(found.iter().filter(|arch| !package.archs.contains(arch)));
    let help = match unplanned.as_str() {
        "" => format!("drop {}, or find where the project filters the list", join(&missing)),
        other => format!(
            "the project changes the list: write {other} in `archs` in place of {}, or pass the list in the project's own variable, as `{{archs}}` under `defines`",
            join(&missing)
        ),
    };
    let message = format!(
        "{} has no code for {}: CMake was given `{}`, and the built files have {}",
        package.name,
        join(&missing),
        arch_list(&package.archs),
        join(&found)
    );
    Err(Problem::new(message).help(help).into())
}
