//! Follows a CMake project's scripts as CMake would, but starts no program and writes no file.
//!
//! CMake itself cannot be asked, since the project's compilers may not be installed yet. What only
//! a real run could tell is unknown here, and each fact says whether it is certain.

mod body;
mod builtins;
mod condition;
mod expand;
mod facts;
mod files;
mod flow;
mod folders;
mod functions;
mod gpu;
mod lists;
mod predefined;
mod regex;
mod script;
mod setup;
mod sources;
mod state;
mod strings;
mod system;
mod target;
mod target_commands;
mod values;
mod variables;

use anyhow::Result;

pub use facts::{ArchList, Caveat, CmakeOption, Facts};
pub use folders::CMAKE_LISTS;
pub use gpu::arch_variable_backend;
pub use setup::{Defines, Setup};
pub use sources::{MAX_FILE_BYTES, Sources};
pub use system::System;
pub use target::{Target, TargetKind};
pub use values::{UNKNOWN, is_known, items, truth};

use state::Run;

/// Follows the project from its top CMakeLists.txt, and returns what it found.
pub fn run(sources: &mut Sources, setup: &Setup) -> Result<Facts> {
    let mut run = Run::new(sources, setup);
    run.predefine_variables();
    let top = run.folder.clone();
    run.follow_folder(top)?;
    run.sources.steps += run.steps;
    run.facts.targets = run.targets;
    run.facts.variables = Some(run.variables);
    Ok(run.facts)
}
