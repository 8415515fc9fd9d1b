//! Checks a package's CPU floor against its engine's compile commands.

use anyhow::Result;
use fatship_packaging::Cpu;
use fatship_packaging::build::{CpuLevels, read_compile_commands};

use crate::matrix::Matrix;
use crate::plan::Package;
use crate::term;
use crate::term::findings;

/// The level that a CMake build's commands need, from the output of `ninja -t commands`.
///
/// It is an error if the matrix declares a lower one.
pub fn of_ninja(matrix: &Matrix, package: &Package, commands: &str) -> Result<Option<Cpu>> {
    settle(matrix, package, "its CMake build", &CpuLevels::of_command_lines(commands))
}

/// [`of_ninja`] for a `compile_commands.json`, which messages call `name`. It refuses `-march=native` too.
pub fn of_record(
    matrix: &Matrix,
    package: &Package,
    name: &str,
    text: &str,
) -> Result<Option<Cpu>> {
    match read_compile_commands(name, text.as_bytes()) {
        Ok(levels) => settle(matrix, package, name, &levels),
        Err(finding) => findings::refuse(&package.name, &[finding]).map(|()| None),
    }
}

/// The highest level that the commands need. It is an error if the matrix declares a lower one.
fn settle(
    matrix: &Matrix,
    package: &Package,
    name: &str,
    levels: &CpuLevels,
) -> Result<Option<Cpu>> {
    let Some(need) = levels.highest(package.platform, &package.policy.cpu_dispatch) else {
        return Ok(None);
    };
    // The policy's floor will not do here, since it has the default where nothing is declared.
    let variant = matrix.variants.iter().find(|variant| variant.name == package.settings_variant);
    match variant.and_then(|variant| variant.floors.cpu).or(matrix.floors.cpu) {
        Some(declared) => findings::refuse(&package.name, need.above(declared, name).as_slice())?,
        None => term::step(
            "Note",
            format_args!(
                "{} needs an {} CPU, since {} is compiled with {}",
                package.name, need.level, need.source, need.flag
            ),
        ),
    }
    Ok(Some(need.level))
}
