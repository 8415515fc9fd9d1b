//! The program in a fatship package. It loads a GPU runtime and its fatbins at run time, and checks
//! and times the kernels. `docs/reference/engine.md` is its manual.

mod actions;
mod backend;
mod bench;
mod cli;
mod error;
mod kernels;
mod manifest;
mod number;
mod output;
mod package;
mod selftest;
mod session;
mod workload;

use std::process::ExitCode;

use cli::Action;
use error::Error;
use output::Output;
use serde_json::json;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let mut out = Output::new(cli::wants_json(&arguments));
    let options = match cli::parse(&arguments) {
        Ok(options) => options,
        Err(error) => return out.finish(&json!({}), Err(Error::Usage(error.to_string()))),
    };
    match options.action {
        Action::Selftest => actions::selftest(out, &options),
        Action::Bench => actions::bench(out, &options),
        Action::ListDevices => actions::list_devices(out, &options),
        Action::Version => actions::version(out),
        Action::Help => {
            out.line(cli::HELP.trim_end());
            out.finish(&json!({ "help": cli::HELP }), Ok(()))
        }
    }
}
