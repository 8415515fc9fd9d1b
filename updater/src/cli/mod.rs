//! The commands that `fatship-update` and `fatship` share.
//!
//! Each returns a [`CommandOutput`] and prints nothing.

mod doctor;
mod installed;
mod options;
mod output;
mod pick;
pub mod product;
mod progress;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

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
        after_help = "Examples:\n  install --root engine --feed https://example.org/engine --key fatship.pub\n  install --root engine\n  install --root engine --file dist/my-build.zip"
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

/// Shows clap's answer, which is the help, the version or a usage error, and gives the exit code.
///
/// The program does the printing: `print` for the answer as it is, and `log` for a usage error in
/// plain text. It fails if the help or the version cannot be written.
pub fn show_usage(
    answer: &clap::Error,
    print: impl FnOnce(&clap::Error) -> io::Result<()>,
    log: impl FnOnce(String),
) -> io::Result<ExitCode> {
    const BAD_USAGE: u8 = 2;
    if !answer.use_stderr() {
        return match print(answer) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => Ok(ExitCode::SUCCESS),
        };
    }
    // clap quotes arguments as they are, and a shell may have put any file's name among them.
    let is_unsafe = |argument: OsString| argument.to_string_lossy().contains(printable::is_unsafe);
    if std::env::args_os().any(is_unsafe) {
        log(printable::lines(answer.render().to_string().trim_end()));
    } else {
        let _ = print(answer);
    }
    Ok(ExitCode::from(BAD_USAGE))
}
