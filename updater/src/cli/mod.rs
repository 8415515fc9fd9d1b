//! The commands that `fatship-update` and `fatship` share.
//!
//! Each returns a [`CommandOutput`] and prints nothing.

mod doctor;
mod installed;
mod options;
mod output;
mod pick;
mod progress;

use std::ffi::OsString;

use clap::Subcommand;
use fatship_gpu::printable;

pub use doctor::DoctorArgs;
pub use installed::{InstallArgs, RootArgs};
pub(crate) use options::load_keys;
pub use output::CommandOutput;
pub use pick::PickArgs;
pub use progress::progress_lines;

use crate::Event;

/// The former name of [`CommandOutput`].
#[deprecated(note = "renamed to `CommandOutput`")]
pub type Report = CommandOutput;

/// A command of the updater.
#[derive(Subcommand)]
pub enum Command {
    /// Show which of a feed's packages is for this PC, or why none is
    #[command(
        after_help = "Example:\n  pick --feed https://example.org/engine --key fatship.pub --gpu \"RX 6600\""
    )]
    Pick(PickArgs),
    /// Install or update to the feed's package for this PC, or install one that you built
    #[command(
        after_help = "Examples:\n  install --root engine --feed https://example.org/engine --key fatship.pub\n  install --root engine --file dist/my-build.zip"
    )]
    Install(InstallArgs),
    /// Go back to the previous engine
    #[command(after_help = "Example:\n  rollback --root engine")]
    Rollback(RootArgs),
    /// Show the installed engine; needs no network
    #[command(after_help = "Example:\n  status --root engine")]
    Status(RootArgs),
}

impl Command {
    /// Runs the command.
    pub fn run(&self, events: &mut dyn FnMut(Event)) -> CommandOutput {
        let result = match self {
            Self::Pick(args) => pick::run(args),
            Self::Install(args) => installed::install(args, events),
            Self::Rollback(args) => installed::rollback(args),
            Self::Status(args) => installed::status(args),
        };
        CommandOutput::from_result(result)
    }
}

/// Puts the program's name before each example in its commands' help that does not have it.
///
/// The shared commands' examples have no name, since they belong to two programs.
pub fn name_examples(program: clap::Command) -> clap::Command {
    let program_name = program.get_name().to_owned();
    program.mut_subcommands(|command| {
        let name = command.get_name();
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let unnamed = format!("\n  {name} ");
        let named = format!("\n  {program_name} {name} ");
        command.after_help(examples.replace(&unnamed, &named))
    })
}

/// A usage error as plain text that is safe to print, if one of the program's arguments is not.
///
/// clap quotes arguments as they are, and a shell may have put any file's name among them.
pub fn escaped_usage_error(error: &clap::Error) -> Option<String> {
    let is_unsafe = |argument: OsString| argument.to_string_lossy().contains(printable::is_unsafe);
    if !std::env::args_os().any(is_unsafe) {
        return None;
    }
    Some(printable::lines(error.render().to_string().trim_end()))
}
