//! `fatship-update setup`, which an install script runs once it has checked this program.

use std::path::PathBuf;

use clap::Args;
use fatship_gpu::printable;
use fatship_packaging::member;
use serde_json::json;

use super::home::Home;
use super::path;
use crate::cli::CommandOutput;
use crate::cli::installed::describe;
use crate::cli::options::Options;
use crate::{Error, Event, FolderProblem, Result};

/// Puts a question to the user, and returns whether they have said yes.
pub type Ask<'a> = &'a mut dyn FnMut(&str) -> bool;

/// The arguments of `setup`.
#[derive(Args)]
#[command(mut_arg("feed", |arg| arg.required(true)))]
pub struct SetupArgs {
    /// The command to leave on PATH
    #[arg(long, value_name = "NAME", value_parser = file_name)]
    command: String,
    /// The folder to install into [default: ~/.local/share/NAME-install, or %LOCALAPPDATA%\Programs\NAME]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Change PATH without asking, if the command is not on it
    #[arg(long)]
    modify_path: bool,
    /// Never change PATH
    #[arg(long, conflicts_with = "modify_path")]
    no_modify_path: bool,
    #[command(flatten)]
    options: Options,
}

fn file_name(name: &str) -> std::result::Result<String, &'static str> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_plain && member::problem(name).is_none() && !name.starts_with('.') {
        Ok(name.to_owned())
    } else {
        Err("use letters, digits, `-`, `_` and `.`")
    }
}

impl SetupArgs {
    /// Installs the engine, and then this program as the command.
    pub fn install(&self, events: &mut dyn FnMut(Event)) -> CommandOutput {
        CommandOutput::from_result(self.try_install(events))
    }

    /// Puts the command on `PATH` after [`Self::install`], and adds to its output how to go on.
    pub fn finish(&self, mut output: CommandOutput, ask: Ask) -> CommandOutput {
        if !output.ok {
            // Advice names options, and the user has typed none so far.
            if output.json["advice"].is_string() {
                output.text += if cfg!(windows) {
                    "\nThe install script takes options like this: & ([scriptblock]::Create((irm ADDRESS))) OPTIONS"
                } else {
                    "\nThe install script takes options like this: curl -fsSL ADDRESS | sh -s -- OPTIONS"
                };
            }
            return output;
        }
        let mut confirm =
            |question: &str| self.modify_path || (!self.no_modify_path && ask(question));
        let added = self.home().and_then(|home| Ok((path::add(&home, &mut confirm)?, home)));
        let (to_do, home) = match added {
            Ok(added) => added,
            Err(error) => return CommandOutput::from_result(Err(error)),
        };
        let command = &home.command;
        let usage = format!(
            "Start it with `{command}`. `{command} self` lists how to update or remove it."
        );
        for line in [usage].iter().chain(&to_do) {
            output.text += &format!("\n{}", printable::line(line));
        }
        output.json["command"] = json!(home.program().to_string_lossy());
        output
    }

    fn home(&self) -> Result<Home> {
        Home::new(&self.command, self.root.as_deref())
    }

    fn try_install(&self, events: &mut dyn FnMut(Event)) -> Result<CommandOutput> {
        let home = self.home()?;
        let root = &home.root;
        if home.is_taken() {
            return Err(Error::Folder { path: home.program(), problem: FolderProblem::NotOurs });
        }
        path::check(&home)?;
        let pc = self.options.pc()?;
        let is_new = !root.path().exists();
        let updater = self.options.updater_keeping_choices(root.path())?;
        let outcome = updater.update(&pc, events).inspect_err(|_| {
            // A part of a download, or the record of a failed test, saves the next try time.
            let has_download = root.has_partial_archive();
            let has_failures = root.state().is_ok_and(|state| !state.failed.is_empty());
            if is_new && !has_download && !has_failures && matches!(root.current(), Ok(None)) {
                let _ = root.uninstall();
            }
        })?;
        home.install_program()?;
        Ok(describe(outcome, &pc, root, false))
    }
}
