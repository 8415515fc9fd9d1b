//! Prints results and messages, and gives the exit code.

use std::io::{self, BufRead, ErrorKind, IsTerminal, Write, stderr, stdout};
use std::process::ExitCode;

use fatship_gpu::printable;
use fatship_updater::cli::{self, CommandOutput};

/// Parses the arguments, or shows the help or the usage error and gives the exit code for that.
pub fn parse<T: clap::FromArgMatches>(
    command: clap::Command,
    args: impl IntoIterator<Item = std::ffi::OsString>,
) -> Result<T, ExitCode> {
    let matches = command.try_get_matches_from(args);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|answer| {
        let shown = cli::show_usage(&answer, clap::Error::print, log);
        shown.unwrap_or_else(|error| exit_code(false, Err(error)))
    })
}

pub fn show(output: &CommandOutput, as_json: bool) -> ExitCode {
    if !output.ok {
        log(output.text.clone());
    }
    let result = if as_json {
        printable::json(&format!("{:#}\n", output.json))
    } else if output.ok {
        format!("{}\n", output.text)
    } else {
        String::new()
    };
    print_result(output.ok, &result)
}

/// Asks on the terminal, since a script that is piped into a shell has taken the standard input.
///
/// With no terminal, the answer is no.
pub fn ask(question: &str) -> bool {
    let (input, output) =
        if cfg!(windows) { ("CONIN$", "CONOUT$") } else { ("/dev/tty", "/dev/tty") };
    let answer = || {
        let mut terminal = std::fs::File::options().write(true).open(output)?;
        write!(terminal, "{} [y/N] ", printable::line(question))?;
        let mut answer = String::new();
        io::BufReader::new(std::fs::File::open(input)?).read_line(&mut answer)?;
        io::Result::Ok(answer.trim().to_lowercase())
    };
    stderr().is_terminal() && answer().is_ok_and(|answer| answer == "y" || answer == "yes")
}

/// Prints a line on stderr. Errors are ignored, since a closed pipe must not stop an install.
pub fn log(line: String) {
    let _ = writeln!(stderr(), "{}", printable::lines(&line));
}

/// Prints the result, and returns the exit code.
pub fn print_result(ok: bool, result: &str) -> ExitCode {
    exit_code(ok, stdout().write_all(result.as_bytes()))
}

/// The exit code after a write to stdout. A closed pipe is no failure, but a full disk is.
fn exit_code(ok: bool, written: io::Result<()>) -> ExitCode {
    match written.and_then(|()| stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            log(format!("error: cannot write the result: {error}"));
            ExitCode::FAILURE
        }
        _ if ok => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
