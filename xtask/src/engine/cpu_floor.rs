//! Checks a package's CPU floor against its engine's compile commands.

use std::path::Path;

use anyhow::Result;
use fatship_packaging::Cpu;
use fatship_packaging::build::{COMPILE_COMMANDS, CpuLevels, read_compile_commands};

use crate::plan::Package;
use crate::term;
use crate::term::findings;
use crate::util::files;

const MAX_COMPILE_COMMANDS_BYTES: u64 = 256 << 20;

/// The level that a CMake build's commands need, from the output of `ninja -t commands`.
///
/// It is an error if the matrix declares a lower one.
pub fn of_ninja(package: &Package, commands: &str) -> Result<Option<Cpu>> {
    check_levels(package, "its CMake build", &CpuLevels::of_command_lines(commands))
}

/// [`of_ninja`] for a `compile_commands.json`, which messages call `name`. It refuses `-march=native` too.
pub fn of_record(package: &Package, name: &str, record: &Path) -> Result<Option<Cpu>> {
    let text = files::read_text(record, MAX_COMPILE_COMMANDS_BYTES)?;
    match read_compile_commands(name, text.as_bytes()) {
        Ok(levels) => check_levels(package, name, &levels),
        Err(finding) => findings::refuse(&package.name, &[finding]).map(|()| None),
    }
}

/// Says that a package's CPU floor is a guess, if the matrix declares none.
pub fn note_if_unknown(package: &Package) {
    if let Some(default) = package.policy.floors.cpu
        && package.declared.system.cpu.is_none()
    {
        let name = &package.name;
        term::step(
            "Note",
            format_args!(
                "{name} is offered to every {default} CPU, which is unchecked; keep the build's {COMPILE_COMMANDS} beside its folder, or declare `floors.cpu`"
            ),
        );
    }
}

/// The highest level that the commands need. It is an error if the matrix declares a lower one.
fn check_levels(package: &Package, name: &str, levels: &CpuLevels) -> Result<Option<Cpu>> {
    let Some(need) = levels.highest(package.platform, &package.policy.cpu_dispatch) else {
        return Ok(None);
    };
    match package.declared.system.cpu {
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
