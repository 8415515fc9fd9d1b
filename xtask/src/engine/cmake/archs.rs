//! Checks that the files which a build made have the planned code.

use anyhow::Result;
use fatship_gpu::{Arch, arch_lists, join};

use crate::engine::native::outputs::{self, Output};
use crate::matrix::Matrix;
use crate::plan::Package;
use crate::term::Problem;

/// Refuses a build that was given one arch list and used another.
///
/// The audit would too, but only after gigabytes of libraries are staged, and it cannot say why.
pub fn check(matrix: &Matrix, package: &Package, built: &[Output]) -> Result<()> {
    let mut found = fatship_fatbin::archs(&outputs::units(matrix, built));
    found.retain(|arch| Some(arch.vendor()) == package.backend.vendor());
    let is_met = |planned: &Arch| {
        package.has_fatbins_for(planned) || outputs::has_planned_code(planned, &found)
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
        arch_lists::cmake(&package.archs),
        join(&found)
    );
    Err(Problem::new(message).help(help).into())
}
