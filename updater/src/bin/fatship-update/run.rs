//! Starts the installed engine in place of this program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use fatship_gpu::probe::replace_process;
use fatship_updater::{Root, Start};

use crate::output::log;

/// What a shell reports for a program that cannot be started.
const CANNOT_START: u8 = 126;

#[derive(clap::Args)]
pub struct RunArgs {
    /// The folder that engines are installed in
    #[arg(long, value_name = "DIR")]
    pub root: PathBuf,
    /// The engine's arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub args: Vec<OsString>,
}

/// Returns only if the engine cannot start. `command` is the product's, if this program is that.
pub fn start(root: &Root, args: &[OsString], command: Option<&str>) -> ExitCode {
    let update = command.map_or("install".to_owned(), |command| format!("{command} self update"));
    let problem = match root.start() {
        Ok(Start { mut command, warning, .. }) => {
            if let Some(warning) = warning {
                log(format!(
                    "warning: {warning}; `{update}` takes the package that fits this PC now"
                ));
            }
            let error = replace_process(command.args(args));
            format!("cannot start {}: {error}", command.get_program().display())
        }
        Err(error) => error.problem(),
    };
    log(format!("error: {problem}; run `{update}`"));
    ExitCode::from(CANNOT_START)
}
