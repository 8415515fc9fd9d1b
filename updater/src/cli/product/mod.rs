//! The product's own command, which an install script leaves on `PATH`.
//!
//! It is a copy of `fatship-update` at `bin/COMMAND` in the install folder. Under that name it
//! starts the engine, and has the updater's commands behind the word `self`.

mod home;
#[cfg_attr(windows, path = "path_windows.rs")]
#[cfg_attr(not(windows), path = "path_unix.rs")]
mod path;
mod setup;

use std::fs;

use serde_json::json;

pub use home::Home;
pub use setup::{Ask, SetupArgs};

use super::installed::describe;
use super::{CommandOutput, InstallArgs};
use crate::{Error, Event, Result};

/// The result of `self update`.
pub enum Updated {
    /// The command itself was replaced. The new one is to be run with the same arguments.
    Program,
    /// The update is over.
    Done(CommandOutput),
}

impl Home {
    /// Updates the command if the feed has another, and else the engine.
    pub fn update(&self, args: &InstallArgs, events: &mut dyn FnMut(Event)) -> Updated {
        match self.try_update(args, events) {
            Ok(updated) => updated,
            Err(error) => Updated::Done(CommandOutput::from_result(Err(error))),
        }
    }

    fn try_update(&self, args: &InstallArgs, events: &mut dyn FnMut(Event)) -> Result<Updated> {
        if let Some(file) = &args.file {
            let pc = args.options.pc()?;
            let outcome = self.root.install_file(file, &pc, events)?;
            return Ok(Updated::Done(describe(outcome, &pc, &self.root, false)));
        }
        let updater = args.options.updater(self.root.path())?;
        let note = match updater.update_program(&self.program(), events) {
            Ok(true) => return Ok(Updated::Program),
            Ok(false) => None,
            // The old updater can still bring a new engine.
            Err(error @ Error::Selftest { .. }) => Some(error.to_string()),
            Err(error) => return Err(error),
        };
        let pc = args.options.pc()?;
        let mut outcome = updater.update(&pc, events)?;
        outcome.notes.extend(note);
        Ok(Updated::Done(describe(outcome, &pc, &self.root, false)))
    }

    /// Removes the engines, the command and its place on `PATH`.
    pub fn uninstall(&self) -> CommandOutput {
        CommandOutput::from_result(self.try_uninstall())
    }

    fn try_uninstall(&self) -> Result<CommandOutput> {
        self.root.uninstall()?;
        path::remove(self)?;
        self.remove_program()?;
        let dir = self.root.path();
        let _ = fs::remove_dir(dir);
        let mut lines = vec![format!("Uninstalled {}.", self.command)];
        let left = dir.exists().then(|| dir.to_string_lossy());
        if let Some(dir) = &left {
            lines.push(format!("Some files, such as any that you have added, are still in {dir}."));
        }
        Ok(CommandOutput::new(true, lines, json!({ "command": self.command, "left": left })))
    }
}
