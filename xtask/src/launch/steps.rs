//! The commands that a compiler's driver says it would run.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::toolchain::kinds::clang::dry_run_commands;
use crate::util::process::{self, Tool};

/// The reason not to split a compile whose steps are not those of a driver that we know.
pub const UNKNOWN_STEPS: &str = "a compiler that works in other steps";

/// A program and its arguments.
pub type Command = Vec<String>;

/// What the driver answered.
pub struct Steps {
    pub commands: Vec<Command>,
    /// The driver's own warnings.
    pub diagnostics: String,
}

/// The argument after a flag.
pub fn value_of<'a>(command: &'a [String], flag: &str) -> Option<&'a String> {
    command.iter().skip_while(|arg| *arg != flag).nth(1)
}

pub fn tool(command: &[String]) -> Tool {
    Tool::new(&command[0]).args(&command[1..])
}

impl Steps {
    /// Asks the driver how it would make `object`. An error says in a few words why it does not tell.
    pub fn ask(driver: Tool, object: &Path) -> Result<Self> {
        let output = driver.arg("-o").arg(object).arg("-###").output()?;
        let text = process::text(&output);
        ensure!(
            output.status.success() && !text.contains("error:"),
            "a command that the compiler refuses"
        );
        let warnings =
            text.lines().filter(|line| line.contains("warning:") && !line.starts_with(" \""));
        let diagnostics = warnings.map(|line| format!("{line}\n")).collect();
        Ok(Self { commands: dry_run_commands(&text), diagnostics })
    }
}
