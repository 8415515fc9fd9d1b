//! The command line.

use std::ffi::OsString;

use fatship_gpu::{Backend, nearest};
use lexopt::prelude::*;

pub const HELP: &str = "\
Runs, checks and times the GPU kernels of the package it is in.

Usage: fatship-engine ACTION [--json] [--backend hip|cuda|cpu] [--device N]

Actions:
  --selftest      Check every kernel against an f64 reference
  --bench         Time every kernel
  --list-devices  Show the GPUs, the runtime, and which GPU would be used
  --version       Show the engine's and the package's version
  --help          Show this text

Options:
  --json          Write one JSON document on stdout, also on failure
  --backend NAME  Use this backend, not the package's; cpu checks the kernels' logic without a GPU
  --device N      Use this device of --list-devices, not the best one

Examples:
  fatship-engine --selftest                 Check the kernels on the best GPU
  fatship-engine --bench --device 1 --json  Time them on device 1, for a script

Exit status: 0 done, 1 failed or refused, 2 bad usage.
";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Selftest,
    Bench,
    ListDevices,
    Version,
    Help,
}

const ACTIONS: [(&str, Action); 5] = [
    ("selftest", Action::Selftest),
    ("bench", Action::Bench),
    ("list-devices", Action::ListDevices),
    ("version", Action::Version),
    ("help", Action::Help),
];

#[derive(Debug)]
pub struct Options {
    pub action: Action,
    pub backend: Option<Backend>,
    pub device: Option<usize>,
}

/// Whether JSON is asked for. This is separate from [`parse`], because a usage error is reported in
/// JSON too.
pub fn wants_json(arguments: &[OsString]) -> bool {
    arguments.iter().any(|argument| argument == "--json")
}

pub fn parse(arguments: &[OsString]) -> Result<Options, lexopt::Error> {
    let mut parser = lexopt::Parser::from_args(arguments);
    let mut actions = Vec::new();
    let mut backend = None;
    let mut device = None;
    while let Some(argument) = parser.next()? {
        match argument {
            Long("json") => {}
            Long("backend") => {
                let name = parser.value()?.string()?;
                let known = [Backend::Hip, Backend::Cuda, Backend::Cpu];
                let found = name.parse().ok().filter(|backend| known.contains(backend));
                backend =
                    Some(found.ok_or(format!("--backend takes hip, cuda or cpu, not `{name}`"))?);
            }
            Long("device") => {
                let text = parser.value()?.string()?;
                device = Some(
                    text.parse().map_err(|_| format!("--device takes a number, not `{text}`"))?,
                );
            }
            Short('h') => actions.push(Action::Help),
            Short('V') => actions.push(Action::Version),
            Long(word) => actions.push(action(word)?),
            _ => return Err(argument.unexpected()),
        }
    }
    actions.dedup();
    let action = match actions[..] {
        _ if actions.contains(&Action::Help) => Action::Help,
        [action] => action,
        _ => return Err("give one of --selftest, --bench, --list-devices and --version".into()),
    };
    Ok(Options { action, backend, device })
}

fn action(word: &str) -> Result<Action, String> {
    let found = ACTIONS.iter().find(|(name, _)| *name == word);
    found.map(|&(_, action)| action).ok_or_else(|| {
        let names = ACTIONS.iter().map(|&(name, _)| name).chain(["json", "backend", "device"]);
        let near =
            nearest(word, names).map_or(String::new(), |name| format!(" (did you mean --{name}?)"));
        format!("unknown option --{word}{near}")
    })
}
